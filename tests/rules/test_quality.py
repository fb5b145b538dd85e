"""The quality and coverage rules."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.support.linting import FRAME, TEXT, TOP, found, page, severities, tool
from webmcp_crawl.records.page import Event, FormIssue


@pytest.mark.parametrize(("over", "count"), [(0, 0), (1, 4)])
def test_size_budgets_are_exact(over, count):
    parameter = {"p" * (30 + over): TEXT | {"description": "d" * (150 + over)}}
    findings = found("size-budget", tool("n" * (30 + over), "d" * (500 + over), parameter))
    assert len({finding.path for finding in findings}) == count


@pytest.mark.parametrize(
    ("schema", "path"),
    [
        ({"type": "object", "properties": {"n": {"type": "int"}}}, "inputSchema.properties.n.type"),
        ({"type": "object", "properties": {"n": "string"}}, "inputSchema.properties.n"),
        ({"type": "object", "properties": []}, "inputSchema.properties"),
        ({"type": "object", "required": "n"}, "inputSchema.required"),
        ({"anyOf": [{}, {"minLength": -1}]}, "inputSchema.anyOf[1].minLength"),
        ({"type": "string"}, "inputSchema.type"),
        ({"$ref": "https://schemas.invalid/a.json"}, "inputSchema.$ref"),
        ({}, None),
        ({"type": "object", "properties": {"type": {"type": ["string", "null"], "x-order": 1}}}, None),
        (
            {"properties": {"n": {"pattern": r"^\p{L}+$"}, "m": {"$ref": "#/$defs/m"}}, "$defs": {"m": True}},
            None,
        ),
        ({"properties": {"n": {"items": [TEXT], "minimum": 0, "exclusiveMinimum": True}}}, None),
    ],
)
def test_invalid_schema(schema, path):
    assert [f.path for f in found("invalid-schema", tool(input_schema=schema))] == ([path] if path else [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"type": ', "not valid JSON"),
        ("[1]", "not a JSON object"),
        ('{"a":' * 400 + "1" + "}" * 400, "too deeply"),
    ],
    ids=["malformed", "array", "deep"],
)
def test_an_unusable_schema_says_why(text, cause):
    (finding,) = found("invalid-schema", tool(input_schema_raw=text))
    assert (finding.severity, cause in finding.message) == ("medium", True)


def test_a_fault_is_found_a_hundred_properties_down():
    schema = {"type": "int"}
    for _ in range(100):
        schema = {"type": "object", "properties": {"a": schema}}
    (finding,) = found("invalid-schema", tool(input_schema=schema))
    assert finding.path == "inputSchema" + ".properties.a" * 100 + ".type"


KEYWORDS = "type properties required enum anyOf not minimum minLength title uniqueItems $defs multipleOf"
FRAGMENTS = st.recursive(
    st.sampled_from(["string", "int", "a", 0, -1, 1.5, True, None]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS.split()), inner, max_size=2)
    ),
    max_leaves=5,
)


@given(FRAGMENTS)
def test_the_quick_walk_agrees_with_jsonschema(fragment):
    schema = {"properties": {"p": fragment}}
    valid = Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(schema)
    assert bool(found("invalid-schema", tool(input_schema=schema))) != valid


def test_a_rejected_repeat_of_a_registered_tool_is_only_a_note():
    def rejected(name):
        error = "InvalidStateError: Duplicate tool name"
        return Event(
            ms=1, type="rejected", frame="top", tool=name, description=tool().description, error=error
        )

    findings = found("rejected-registration", page(tool(), events=(rejected("a b"), rejected("open_help"))))
    assert [(f.tool, f.severity) for f in findings] == [("a b", "low"), ("open_help", "info")]


def test_incomplete_form_explains_each_audit():
    issues = (FormIssue(kind="FormModelContextMissingToolName", frame="top"), FormIssue(kind="Newer"))
    first, second = found("incomplete-form", page(form_issues=issues))
    assert "no toolname" in first.message
    assert "Newer" in second.message


def test_deprecated_api():
    assert severities("deprecated-api", tool(deprecated_api="navigator.modelContext")) == "low"
    assert severities("deprecated-api", tool(provider="polyfill")) == ""


@pytest.mark.parametrize("obstacle", ["secure_context", "tools_allowed", "origin_isolated"])
def test_an_obstacle_matters_only_to_a_frame_that_wants_tools(obstacle):
    frame = replace(FRAME, **{obstacle: False})
    assert severities("unavailable-to-agents", page(frames=(TOP, replace(frame, uses_api=True)))) == "low"
    assert severities("unavailable-to-agents", page(frames=(TOP, frame))) == ""


@pytest.mark.parametrize(("token", "expected"), [("expired", "low"), ("valid", ""), ("missing", "")])
def test_origin_trial(token, expected):
    assert severities("unavailable-to-agents", page(tool(), origin_trial=token)) == expected


@pytest.mark.parametrize("status", ["partial", "blocked", "skipped", "failed"])
def test_only_an_ok_page_goes_without_not_inspected(status):
    (finding,) = found("not-inspected", page(status=status, reason="the cause"))
    assert (finding.severity, "the cause" in finding.message) == ("medium", True)
    assert not found("not-inspected", page())


def test_capture_tampered():
    assert severities("capture-tampered", page(status="partial", tampering=("they differ on pay",))) == "high"
    assert severities("capture-tampered", page(status="partial")) == ""


@pytest.mark.parametrize(("error", "expected"), [(None, ""), ("SecurityError: not isolated", "low")])
def test_the_browser_says_whether_isolation_is_needed(error, expected):
    frame = replace(TOP, origin_isolated=False, uses_api=True)
    listed = Event(ms=1, type="listed", frame="top", provider="native", error=error)
    assert severities("unavailable-to-agents", page(frames=(frame,), events=(listed,))) == expected
    assert severities("unavailable-to-agents", page(tool(), frames=(frame,))) == ""


def test_an_app_that_did_not_start_is_not_told_to_wait_longer():
    (finding,) = found("not-inspected", page(status="partial", cause="script", reason="/main.js: HTTP 404"))
    assert "/main.js" in finding.message
    assert "base path" in finding.fix
    assert "--timeout" not in finding.fix
