"""What is decided without a browser: which lists, requests, tools and controls, and with which arguments."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmcp_crawl.config.drive_plan import DrivePlan
from webmcp_crawl.config.model import Config
from webmcp_crawl.drive.reads import is_read
from webmcp_crawl.drive.safety import is_risky, is_risky_label
from webmcp_crawl.drive.samples import Samples
from webmcp_crawl.drive.schema_check import check
from webmcp_crawl.drive.scope import check_scope
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.call import SentRequest
from webmcp_crawl.records.tool import Tool

PUBLIC = Config(treat_as_public=("a.localhost", "b.localhost"))
A, B, LOCAL, OTHER_PORT = (
    "http://a.localhost/",
    "http://b.localhost/",
    "http://127.0.0.1:1/",
    "http://127.0.0.1:2/",
)


@pytest.mark.parametrize(
    ("plan", "urls", "complaint"),
    [
        (DrivePlan(explore=True), [A, f"{A}more", LOCAL, OTHER_PORT], None),
        (DrivePlan(probe=True), [A, LOCAL, B], "one public site"),
        (DrivePlan(probe=True, allow_writes=True), [A, f"{A}more"], None),
        (DrivePlan(probe=True, allow_writes=True), [LOCAL, OTHER_PORT], "--allow-writes takes one site"),
        (DrivePlan(journey="login.py"), [A, LOCAL], "--journey takes one site"),
        (DrivePlan(allow_writes=True), [A], "is for --probe and --explore"),
    ],
)
def test_which_lists_may_be_driven(plan, urls, complaint):
    if complaint:
        with pytest.raises(UsageError, match=complaint):
            check_scope(plan, urls, PUBLIC)
    else:
        assert check_scope(plan, urls, PUBLIC) is None


@pytest.mark.parametrize(
    ("query", "reads"),
    [
        ("{ me { id } }", True),
        (
            '# mutation\nquery Q($a: In = {b: "} mutation {"}) { subscription { ...F } } fragment F on S{a}',
            True,
        ),
        ("mutation { pay }", False),
        ("query A { id } mutation B { pay }", False),
        ("query A { id } # \rmutation B { pay }", False),
        ('query A { f(a: """ " """) } mutation B { pay }', False),
        ("subscription { news }", False),
        ("red shoes", False),
        ('{"match": {"a": 1}}', False),
        ("", False),
    ],
)
def test_only_a_graphql_query_passes(query, reads):
    for body in ({"query": query, "variables": {}}, [{"query": "{ id }"}, {"query": query}]):
        assert is_read(SentRequest(method="POST", url=A, body=json.dumps(body))) is reads
        assert not is_read(SentRequest(method="POST", url=A, body=json.dumps(body), kind="ping"))
        assert not is_read(SentRequest(method="PUT", url=A, body=json.dumps(body)))


@pytest.mark.parametrize(
    "label", ["Pay €20", "Checkout", "Place your order", "Log out", "btnDelete", "Löschen", "🗑️"]
)
def test_a_risky_label(label):
    assert is_risky_label(label)


@pytest.mark.parametrize(
    "label", ["Proceed to checkout", "Order history", "Sender name", "Add to cart", "Payroll"]
)
def test_a_harmless_label(label):
    assert not is_risky_label(label)


@pytest.mark.parametrize(
    ("name", "description", "risky"),
    [
        ("tidy", "Looks through the inbox and deletes old mail.", True),
        ("wrap_up", "Use this to log the user out.", True),
        ("finish", "Checks the cart. Then places the order.", True),
        ("removeFromCart", "", True),
        ("submitForm", "", True),
        ("blog_get_post", "", False),
        ("get_profile", "Returns the user's name and email.", False),
        ("get_payment_methods", "Lists the ways to pay.", False),
        ("search_products", "Finds products to buy.", False),
        ("hold_room", "Hold a room for ten minutes.", False),
        ("add_to_cart", "Adds a product to the cart.", False),
        ("start_booking", "Opens the booking form.", False),
    ],
)
def test_which_tools_are_left_alone(name, description, risky):
    assert is_risky(Tool(name=name, description=description)) is risky


def first_way(schema, samples=None, name="value"):
    whole = {"type": "object", "properties": {name: schema}, "required": [name], "$defs": {"n": {"const": 4}}}
    way = (samples or Samples()).arguments(Tool(name="t", input_schema=whole))[0]
    assert check(whole, way) == ([], [])
    return way[name]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "integer", "default": 7}, 7),
        ({"type": "string", "examples": ["Oslo"]}, "Oslo"),
        ({"enum": ["", "red"]}, "red"),
        ({"anyOf": [{"type": "null"}, {"const": "a"}]}, "a"),
        ({"$ref": "#/$defs/n"}, 4),
        ({"type": "string", "format": "email"}, "visitor@example.com"),
        ({"type": "integer", "minimum": 12, "multipleOf": 5}, 15),
        ({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}, 0.5),
        ({"type": "string", "description": "The user's city, e.g. New York, or a region."}, "New York"),
        ({"type": "string", "description": "A code such as 'LHR'."}, "LHR"),
        ({"type": "string", "pattern": r"^(?:[A-Z]{3}|x)-\d+(\.\d)?$"}, "AAA-1"),
        ({"type": "array", "items": {"type": "boolean"}, "minItems": 2}, [False, False]),
    ],
)
def test_an_argument_comes_from_its_schema(schema, value):
    assert first_way(schema) == value


@pytest.mark.parametrize(
    "result",
    [
        '[{"roomId": "r-208"}]',
        '{"user": {"id": "u-1"}, "rooms": [{"id": "r-208"}]}',
        json.dumps({"content": [{"type": "text", "text": '[{"id": "r-208"}]'}]}),
        "1. Sea view (ID: r-208)",
    ],
)
def test_an_argument_comes_from_an_earlier_result(result):
    samples = Samples()
    samples.learn(result)
    assert first_way({"type": "string"}, samples, "room_id") == "r-208"


KEYWORDS = (
    "type properties required items enum anyOf $ref pattern default minimum minItems maxLength multipleOf"
)
LEAVES = st.sampled_from(
    ["object", "array", "integer", "#", "[", "[]", "\\", "", None, True, -1, 1e308, 10**400]
)
SCHEMAS = st.recursive(
    LEAVES, lambda part: st.lists(part) | st.dictionaries(st.sampled_from(KEYWORDS.split()), part)
)


@given(SCHEMAS)
def test_no_schema_is_too_odd(schema):
    ways = Samples().arguments(Tool(name="t", input_schema={"properties": {"a": schema}}))
    assert ways
    assert json.loads(json.dumps(ways, allow_nan=False)) == ways
