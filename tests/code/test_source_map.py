import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmcp_crawl.code.source_map import SourceMap, map_reference

# Line 1: column 1 is a.js 1:1, column 5 is b.js 17:3, column 9 is unmapped. Line 3: column 3 is a.js 16:3.
PLAIN = {"version": 3, "sources": ["a.js", "b.js"], "mappings": "AAAA,ICgBE,I;;EDDA"}


def found(data, line, column, prefix=b""):
    result = SourceMap.parse(prefix + json.dumps(data).encode()).lookup(line, column)
    return result and (result[0].name, *result[1:])


@pytest.mark.parametrize(
    ("line", "column", "expected"),
    [
        (1, 1, ("a.js", 1, 1)),
        (1, 4, ("a.js", 1, 1)),
        (1, 5, ("b.js", 17, 3)),
        (1, 9, None),
        (2, 1, None),
        (3, 1, None),
        (3, 99, ("a.js", 16, 3)),
        (4, 1, None),
        (0, 1, None),
    ],
)
def test_lookup(line, column, expected):
    assert found(PLAIN, line, column) == expected


def test_an_index_map_a_source_root_and_a_guard_line():
    second = PLAIN | {"sourceRoot": "lib/"}
    sections = [
        {"offset": {"line": 0, "column": 0}, "map": PLAIN},
        {"offset": {"line": 5, "column": 10}, "map": second},
    ]
    assert found({"sections": sections}, 1, 5, b")]}'\n") == ("b.js", 17, 3)
    assert found({"sections": sections}, 6, 15) == ("lib/b.js", 17, 3)
    assert found({"sections": sections}, 8, 3) == ("lib/a.js", 16, 3)


@pytest.mark.parametrize("content", [b"", b"<html>", b"[]", b"{}", b"[" * 100_000, b"\xff\xfe\x00"], ids=len)
def test_what_is_no_map_is_refused(content):
    assert SourceMap.parse(content) is None


@given(
    st.text("ACDgh/+9,;!", max_size=60),
    st.sampled_from([["a"], [], [None, 3], "ab", None]),
    st.integers(-1, 3),
)
def test_a_broken_map_never_raises_or_gives_a_position_below_one(mappings, sources, line):
    parsed = SourceMap.parse(json.dumps({"sources": sources, "mappings": mappings}).encode())
    result = parsed and parsed.lookup(line, 50)
    assert result is None or min(result[1:]) >= 1


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("a()\n//# sourceMappingURL=a.js.map\n", "a.js.map"),
        ("a();/*# sourceMappingURL=a.map*/", "a.map"),
        ("//# sourceMappingURL=old.map\n//# sourceMappingURL=new.map\n//# debugId=1", "new.map"),
        ("<script>a()\n//# sourceMappingURL=a.map\n</script>", None),
        ("a()", None),
    ],
)
def test_the_closing_comment_names_the_map(script, expected):
    assert map_reference(script) == expected
