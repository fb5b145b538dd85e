"""Sloppy and hostile tools to storable records."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmcp_crawl.normalize import normalize_page, normalize_tool
from webmcp_crawl.records import codec
from webmcp_crawl.records.page import Event, Page
from webmcp_crawl.records.tool import Source, Tool
from webmcp_crawl.text import deep_json

KEY = "AKIA" + "Q7RZ3M5T" + "W2XK6PLB"


def stored(*tools, **facts):
    page = normalize_page(Page(url="https://shop.example/", status="ok", tools=tools, **facts))
    assert normalize_page(page) == page == codec.loads(Page, codec.dumps(page))
    return page


def nested(depth):
    schema = {"description": "at the bottom"}
    for _ in range(depth):
        schema = {"type": "object", "properties": {"a": schema}}
    return schema


@pytest.mark.parametrize(
    ("given_schema", "schema", "raw"),
    [
        ({"type": "object"}, {"type": "object"}, None),
        ('{"type": "object"}', {"type": "object"}, None),
        ('{"type": ', None, '{"type": '),
        (["a", 1], None, '["a",1]'),
        (None, None, None),
        ({"n": [10**30, 10**400, float("nan")]}, {"n": [1e30, None, None]}, None),
        ('{"n": ' + "9" * 5000 + "}", {"n": None}, None),
        ({"a\ud800": 1, "a" + chr(0xD801): 2}, {"a\ufffd": 1, "a\ufffd~1": 2}, None),
    ],
    ids=["object", "string", "malformed", "array", "absent", "numbers", "digits", "surrogates"],
)
def test_schemas(given_schema, schema, raw):
    (tool,) = stored(normalize_tool({"name": "t", "inputSchema": given_schema})).tools
    assert (tool.input_schema, tool.input_schema_raw) == (schema, raw)


def test_a_deep_schema_stays_an_object_while_it_can_and_then_keeps_its_text():
    shallow, deep = stored(*(Tool(name="t", input_schema=nested(depth)) for depth in (100, 2000))).tools
    assert shallow.input_schema == nested(100)
    assert deep.input_schema is None
    assert deep.input_schema_raw.count("properties") == 2000
    assert "at the bottom" in deep.input_schema_raw


def test_a_cyclic_schema_is_cut():
    schema = {"title": "loop"}
    schema["not"] = schema
    assert normalize_tool({"inputSchema": schema}).input_schema_raw == '{"title":"loop","not":null}'


def test_missing_and_mistyped_fields_lose_no_text():
    tool = normalize_tool({"description": {"en": "Pays."}, "title": "A", "annotations": {"title": "B"}})
    assert (tool.name, tool.title, tool.description, tool.annotations) == (
        "(unnamed)",
        "A\nB",
        '{"en":"Pays."}',
        {},
    )


def test_both_spellings_of_annotations_become_the_specs():
    hints = {"readOnly": True, "untrustedContent": False, "consequentialHint": 1, "autosubmit": True}
    assert stored(Tool(name="t", annotations=hints)).tools[0].annotations == {
        "readOnlyHint": True,
        "untrustedContentHint": False,
        "consequentialHint": True,
        "autosubmit": True,
    }


def test_secrets_are_masked_in_every_string():
    source = Source(url=f"https://shop.example/a.js?key={KEY}")
    tools = (
        Tool(name=KEY, input_schema={KEY: [KEY]}, source=source, stack=(source,), exposed_to=(KEY,)),
        Tool(name="raw", input_schema_raw=f'{{"a": "{KEY}'),
        Tool(name="escaped", input_schema_raw=json.dumps({"a": KEY}).replace("AKIA", r"\u0041KIA")),
    )
    page = stored(*tools, reason=KEY, events=(Event(ms=0, type="rejected", frame="1", description=KEY),))
    assert KEY[4:].encode() not in codec.dumps(page)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=10,
)


@given(st.dictionaries(st.sampled_from(["name", "title", "description", "inputSchema", "annotations"]), JSON))
def test_anything_can_be_stored(raw):
    tool = normalize_tool(raw)
    assert stored(tool).tools == (tool,)


@given(JSON, st.sampled_from([None, 1]))
def test_json_beyond_the_recursion_limit_reads_and_writes_as_usual(value, indent):
    text = json.dumps(value, indent=indent)
    deep = deep_json.loads("[" * 1100 + text + "]" * 1100)
    assert json.loads(deep_json.dumps(deep, str)[1100:-1100]) == json.loads(text)


@pytest.mark.parametrize("middle", ["1,", "{1:2}", '{"a" 1}', "1 2", "[", "{]"])
def test_deep_json_is_still_strict(middle):
    with pytest.raises(json.JSONDecodeError):
        deep_json.loads("[" * 1100 + middle + "]" * 1100)
