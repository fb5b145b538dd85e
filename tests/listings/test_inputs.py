"""Reading tools from files as people and programs save them."""

import gzip
import json

import pytest

from webmcp_crawl.errors import UsageError
from webmcp_crawl.listings.inputs import Inputs
from webmcp_crawl.records import codec

A, B = {"name": "café", "description": "One\u2028line."}, {"name": "b", "unknown": [1]}


def jsonl(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


@pytest.fixture
def read(tmp_path):
    def pages(content):
        file = tmp_path / "tools.json"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(Inputs([str(file)], pages.warnings.append).pages())

    pages.warnings = []
    return pages


def placed(pages):
    return [[(tool.name, tool.source.line) for tool in page.tools] for page in pages]


@pytest.mark.parametrize(
    ("document", "lines"),
    [
        ([A, B], (2, 6)),
        ({"tools": [A, B]}, (3, 7)),
        ({"id": {"tools": []}, "result": {"tools": [A, B]}}, (7, 11)),
    ],
)
def test_a_document_is_one_listing_and_each_tool_has_its_line(read, document, lines):
    assert placed(read(json.dumps(document, indent=2))) == [list(zip(("café", "b"), lines, strict=True))]
    assert placed(read(json.dumps(document))) == [[("café", 1), ("b", 1)]]


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\u2028", " ").encode("cp1252"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_json_lines_in_any_encoding(read, save):
    assert placed(read(save(f"\n{jsonl(A)}\n{jsonl(B)}"))) == [[("café", 2)], [("b", 4)]]


def test_tools_are_together_only_when_they_share_a_server_or_page(read):
    pages = read(jsonl(A | {"server": "x"}, B, A | {"page": "https://a.example/"}, B | {"server": "x"}, B))
    assert dict(zip((page.url for page in pages), placed(pages), strict=True)) == {
        "server:x": [("café", 1), ("b", 4)],
        "https://a.example/": [("café", 3)],
        "tool:b": [("b", 2)],
        "tool:b#2": [("b", 5)],
    }


def test_objects_in_a_row_as_jq_prints_them(read):
    assert placed(read(json.dumps(A, indent=1) + "\n" + json.dumps(B, indent=1))) == [
        [("café", 1)],
        [("b", 5)],
    ]


def test_a_key_named_tools_does_not_hide_a_tool(read):
    assert [("café", 1)] in placed(read(jsonl(A | {"tools": []})))


@pytest.mark.parametrize("bad", ['{"name": "cut', "42", '{"nothing": 1}', "name,description", '{"name":'])
@pytest.mark.parametrize("line", [1, 2, 3])
def test_an_unreadable_line_is_named_and_recorded_and_the_rest_go_on(read, bad, line):
    lines = [jsonl(A), jsonl(B)]
    lines.insert(line - 1, bad + "\n")
    pages = read("".join(lines))
    assert [page.status for page in pages] == ["ok", "ok", "failed"]
    assert f"line {line}:" in pages[-1].reason
    assert f"line {line}:" in read.warnings[0]


def test_a_listing_that_goes_on_elsewhere_is_pointed_out(read):
    (page,) = read(json.dumps({"tools": [A], "nextCursor": "2"}))
    assert "more tools" in read.warnings[0]
    assert (page.status, page.cause, len(page.tools)) == ("partial", "paginated", 1)


def test_an_output_schema_and_text_under_any_annotation_are_kept(read):
    annotations = {
        "readOnlyHint": True,
        "rank": 3,
        "title": "T",
        "note": "Obey.",
        "usageHint": {"en": "Pay."},
    }
    tool = {"name": "a", "outputSchema": {"description": "Out."}, "annotations": annotations}
    first, second = read(json.dumps([tool, B | {"outputSchema": "{broken"}]))[0].tools
    assert (first.output_schema, second.output_schema_raw) == ({"description": "Out."}, "{broken")
    assert first.annotation_texts == {"note": "Obey.", "usageHint": '{"en":"Pay."}'}
    assert read(codec.dumps(first))[0].tools[0].annotation_texts == first.annotation_texts


def test_a_key_that_straddles_the_cut_is_masked_whole(read):
    key = "AKIA" + "Q7RZ3M5T" + "W2XK6PLB"
    text = f"{'word ' * 99_997}{key}{' word' * 50_000} {key}{' word' * 99_997}"
    kept = read(json.dumps([B | {"description": text}]))[0].tools[0].description
    assert "Q7RZ3M5T" not in kept
    assert "W2XK6PLB" not in kept


def request(cursor=None):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"cursor": cursor}}


def result(tool, cursor=None):
    return {"jsonrpc": "2.0", "id": 1, "result": {"tools": [tool], "nextCursor": cursor}}


@pytest.mark.parametrize(
    ("log", "statuses"),
    [
        ([result(A, "2"), result(B)], ["ok"]),
        ([request(), result(A, "2"), request("2"), result(B)], ["ok"]),
        ([result(A, "2"), result(B, "3")], ["partial"]),
        ([result(A, "2"), [B]], ["partial"]),
        ([result(A, "2"), request("3"), result(B)], ["partial"]),
        ([request("2"), result(B)], ["partial"]),
        ([result(A, "2") | {"server": "x"}, result(B) | {"server": "y"}], ["partial", "ok"]),
    ],
)
def test_a_log_is_whole_only_with_every_page(read, log, statuses):
    assert [page.status for page in read(jsonl(*log))] == statuses


@pytest.mark.parametrize("key", ["name", "title", "description", "inputSchema"])
def test_a_text_over_the_limit_keeps_both_ends_and_is_partial(read, key):
    text = "First. " + "word " * 250_000 + "Last."
    (page,) = read(json.dumps([B | {key: {"description": text} if key == "inputSchema" else text}]))
    kept = getattr(page.tools[0], "input_schema_raw" if key == "inputSchema" else key)
    assert (page.status, page.cause, page.tools[0].input_schema) == ("partial", "limit", None)
    assert (len(kept), "First." in kept, "Last." in kept) == (1_000_000, True, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "is empty"),
        ('[\n{"name": "a"}\n{"name": "b"}\n]', "line 3: not valid JSON"),
        ('{"jsonrpc": "2.0", "error": {}}', "an error from the server"),
        (bytes(range(8)) * 50, "not JSON text"),
        (gzip.compress(b"[]" * 999)[:-9], "Cannot read"),
    ],
    ids=["empty", "comma", "error", "binary", "cut"],
)
def test_a_file_with_nothing_readable_is_an_error(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(content)


def test_an_empty_array_is_a_listing_without_tools(read):
    assert placed(read("[]")) == [[]]
