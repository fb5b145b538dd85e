import json
from xml.etree import ElementTree

import pytest

from webmcp_crawl.errors import UsageError
from webmcp_crawl.live.evals.cases import read_cases
from webmcp_crawl.live.evals.constraints import NoExample, example, matches
from webmcp_crawl.live.evals.junit import junit_xml
from webmcp_crawl.live.evals.results import Attempt, CaseResult
from webmcp_crawl.live.evals.trajectory import MadeCall, mismatch

ASK = [{"role": "user", "type": "message", "content": "Find Bücher"}]


def call(name, **more):
    return {"functionName": name, **more}


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        (tmp_path / "cases.json").write_bytes(text.encode(encoding))
        return read_cases(tmp_path / "cases.json")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_array_one_case_and_json_lines_read_alike(read, encoding):
    case = {"messages": ASK, "expectedCall": [call("search")]}
    (expected,) = read([case], encoding)
    assert expected.name == "1. Find Bücher"
    assert read(case | {"expectedCall": call("search")}, encoding) == [expected]
    assert [each.expected for each in read(f"{json.dumps(case)}\r\n" * 2, encoding)] == [
        expected.expected
    ] * 2


def test_earlier_calls_become_chat_messages(read):
    history = [
        {"role": "model", "type": "functioncall", "name": "search", "arguments": {"q": "tea"}},
        {"role": "user", "type": "functionresponse", "name": "search", "response": {"hits": 1}},
    ]
    (case,) = read({"messages": ASK + history, "expectedCall": None})
    _, asked, answered = case.messages
    assert asked["tool_calls"][0]["function"] == {"name": "search", "arguments": '{"q": "tea"}'}
    assert answered == {
        "role": "tool",
        "tool_call_id": asked["tool_calls"][0]["id"],
        "content": '{"hits": 1}',
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no case"),
        ("[{]", "line 1 column 3"),
        ("[NaN]", "NaN is not a JSON number"),
        ([{"messages": ASK, "expectedCalls": []}], "case 1: it has no expectedCall"),
        ([{"messages": ["hi"], "expectedCall": []}], "message 1"),
        ([{"messages": ASK, "expectedCall": [call("a", argument={})]}], "Did you mean 'arguments'"),
        ([{"messages": ASK, "expectedCall": [call("a", arguments={"q": {"$patern": "x"}})]}], "\\$pattern"),
        (
            [{"messages": ASK, "expectedCall": [call("a", arguments={"q": {"$pattern": "("}})]}],
            "not a regular",
        ),
        ([{"messages": ASK, "expectedCall": [call("a", arguments={"q": {"$gt": "1"}})]}], "needs a number"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("expected", "good", "bad"),
    [
        (1, 1.0, True),
        ({"a": [1]}, {"a": [1]}, {"a": [1], "b": 2}),
        ({"$gt": 1, "$lte": 2}, 2, 1),
        ({"$contains": "York"}, "New York", ["York"]),
        ({"$pattern": r"^\d{4}$"}, "2026", 2026),
        ({"$type": "object"}, {}, []),
        ({"a": {"$any": True}}, {"a": None}, {}),
    ],
)
def test_constraints(expected, good, bad):
    assert matches(expected, good)
    assert not matches(expected, bad)


def test_a_value_is_found_for_a_constraint_where_one_can_be():
    schema = {"properties": {"day": {"examples": ["soon", "2026-01-02"]}, "size": {"enum": ["s", "m"]}}}
    wanted = {"day": {"$pattern": "^2026"}, "n": {"$gt": 2, "$lt": 5}, "size": {"$any": True}}
    assert example(wanted, schema) == {"day": "2026-01-02", "n": 3, "size": "s"}
    with pytest.raises(NoExample):
        example(wanted, {})


NESTED = [
    call("a"),
    {"unordered": [call("b"), {"ordered": [call("c"), call("d")]}]},
    call("e", optional=True),
    call("f"),
]


@pytest.mark.parametrize(
    ("made", "problem"),
    [
        ("abcdf", None),
        ("acdbef", None),
        ("acbdf", "call 3: expected d(…), got b({})"),
        ("abcd", "call 5: expected e(…) or f(…), got no call"),
        ("abcdff", "call 6: expected no call, got f({})"),
        ("b", "call 1: expected a(…), got b({})"),
    ],
)
def test_ordered_unordered_and_optional_calls(read, made, problem):
    (case,) = read({"messages": ASK, "expectedCall": NESTED})
    assert mismatch(case.expected, [MadeCall(name, {}) for name in made]) == problem


def test_a_loose_expectation_does_not_use_up_the_call_that_a_strict_one_needs(read):
    (case,) = read(
        {"messages": ASK, "expectedCall": [{"unordered": [call("a"), call("a", arguments={"n": 1})]}]}
    )
    assert mismatch(case.expected, [MadeCall("a", {"n": 1}), MadeCall("a", {"n": 2})]) is None


def test_junit_is_well_formed_whatever_the_page_said():
    hostile = "]]></failure>\x00\ud800\uffff"
    flaky = (Attempt("passed"), Attempt("failed", hostile))
    results = [CaseResult(hostile, flaky, 1), CaseResult("b", flaky, 1, pass_rate=0.5)]
    suite = ElementTree.fromstring(junit_xml("cases", results)).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert suite.find("testcase/failure").get("message").startswith("run 2: ]]></failure>\\u0000")
