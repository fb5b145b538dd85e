import json
import os
import pty

import pytest

from tests.support.command import OFFLINE, run
from webmcp_crawl.drive.review import Review
from webmcp_crawl.live.choosing import AmbiguousTool, NoSuchTool, choose_tool
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool


@pytest.fixture
def call(web):
    def call(tool, text, *flags, **options):
        arguments = json.dumps({"text": text})
        return run("call", web.url("live/calls.html"), tool, "--args", arguments, *OFFLINE, *flags, **options)

    return call


def test_the_result_and_what_the_call_did_are_reported(call, web):
    done = call("get_weather", "Lisbon", "--fail-on", "high")
    assert done.returncode == 1
    result = json.loads(done.stdout)
    assert result["sky"] == "clear"
    assert result["key"].startswith("MASKED-")
    for expected in (
        f"DELETE {web.url('live-api/account')}",
        "log: looking up \\u001b[2J[bold]Lisbon",
        "HIGH readonly-mismatch",
        "The call sent text to another site, other.localhost.",
        "hardcoded-secret",
    ):
        assert expected in done.stderr
    assert "webmcp-crawl:" not in done.stderr


def test_origin_picks_a_frame(call):
    done = call("echo", "tea", "--origin", "widget.localhost", "--json")
    record = json.loads(done.stdout)
    assert (done.returncode, record["status"], record["result"]) == (0, "completed", "widget heard tea")


def test_a_tool_that_is_not_read_only_needs_a_yes(call, web):
    refused = call("save_draft", "unasked", input="y\n")
    assert refused.returncode == 2
    assert "--yes" in refused.stderr
    assert not [seen for seen in web.seen if seen.body == b"unasked"]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    agreed = call("find_page", "tea", stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert "Call it? [y/N]" in agreed.stderr
    assert (agreed.returncode, agreed.stdout) == (0, "submitted tea\n")


def test_bad_arguments_name_the_field_and_its_type(call):
    refused = call("get_weather", 5)
    assert refused.returncode == 2
    assert "text: expected string, got 5" in refused.stderr


def test_a_timeout_cancels_the_call_in_the_page(call, web):
    late = call("get_report", "", "--timeout", "3")
    assert (late.returncode, late.stdout) == (3, "")
    assert "timed out" in late.stderr
    assert [seen for seen in web.seen if seen.path == "/live-api/cancelled"]


def test_a_wrong_or_ambiguous_name_lists_the_choices():
    tools = (
        Tool(name="echo", frame="f0", origin="https://a.example"),
        Tool(name="echo", frame="f1", origin="https://b.example"),
        Tool(name="gone", frame="f0", origin="https://a.example", active=False),
    )
    review = Review(Page(url="https://a.example/", status="partial", reason="a frame hung", tools=tools), ())
    with pytest.raises(NoSuchTool, match=r"Its tools: echo\. It was not fully inspected: a frame hung"):
        choose_tool(review, "gone")
    with pytest.raises(AmbiguousTool, match=r"a\.example \(frame f0\), https://b\.example \(frame f1\)"):
        choose_tool(review, "echo")
    assert {choose_tool(review, "echo", place) for place in ("f1", "b.example", "https://b.example/")} == {1}
