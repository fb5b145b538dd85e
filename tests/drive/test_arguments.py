import asyncio

import pytest

from webmcp_crawl.drive.arguments import check_arguments, parse_arguments
from webmcp_crawl.records.tool import Tool


def check(properties, arguments, **schema):
    tool = Tool(name="t", input_schema={"type": "object", "properties": properties, **schema})
    return asyncio.run(check_arguments(tool, arguments))


@pytest.mark.parametrize(
    ("field", "arguments", "problem"),
    [
        ({"type": "integer"}, {"n": "2"}, 'n: expected integer, got "2"'),
        ({"type": "integer"}, {}, "n: missing; expected integer"),
        ({"type": "string", "enum": ["s", "m"]}, {"n": "l"}, 'n: expected string, one of "s", "m", got "l"'),
        ({"anyOf": [{"const": "s"}, {"const": "m"}]}, {"n": "l"}, 'n: expected "s" or "m", got "l"'),
        ({"items": {"type": "number"}}, {"n": [1, None]}, "n.1: expected number, got null"),
        ({"minimum": 1}, {"n": 0}, "n: 0 is less than the minimum of 1"),
    ],
)
def test_a_problem_names_the_field_and_what_it_should_hold(field, arguments, problem):
    assert check({"n": field}, arguments, required=["n"]).problems == (problem,)


def test_local_references_and_javascript_patterns_are_applied():
    defs = {"$defs": {"word": {"type": "string", "pattern": r"^(?<w>\p{L}+)$"}}}
    word = {"$ref": "#/$defs/word"}
    result = check({"a": word, "b": word}, {"a": "Bücher", "b": "42"}, **defs)
    assert [problem[:2] for problem in result.problems] == ["b:"]
    assert result.unchecked is None


def test_a_remote_reference_is_never_fetched_and_the_rest_is_checked(web):
    url = web.route("/live-remote.json", '{"type": "integer"}').replace("site.localhost", "127.0.0.1")
    result = check({"a": {"$ref": url}, "b": {"type": "integer"}}, {"a": "x", "b": "x"})
    assert result.problems == ('b: expected integer, got "x"',)
    assert "$ref" in result.unchecked
    assert not [seen for seen in web.seen if "live-remote" in seen.path]


DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)} | {"d40": {}}


@pytest.mark.parametrize(
    "schema",
    [
        {"patternProperties": {"^(a+)+$": {}}},
        {"$defs": DOUBLING, "$ref": "#/$defs/d0"},
    ],
)
def test_a_schema_that_would_run_for_ever_is_given_up_on(schema, monkeypatch):
    monkeypatch.setattr("webmcp_crawl.drive.arguments.CHECK_SECONDS", 0.3)
    assert "takes more than" in check({}, {"a" * 60 + "!": 1}, **schema).unchecked


def test_a_cycle_or_a_malformed_keyword_is_not_a_pass():
    assert check({}, {}, **{"$ref": "#"}).unchecked
    result = check({"a": {"required": True}, "b": {"type": "string"}}, {"a": {}, "b": 1})
    assert result.problems == ("b: expected string, got 1",)
    assert "required" in result.unchecked


@pytest.mark.parametrize("text", ["[1]", "{a: 1}", '{"a": NaN}', "[" * 100_000])
def test_arguments_must_be_a_json_object(text):
    with pytest.raises(ValueError, match=r"JSON|deeply"):
        parse_arguments(text)
