"""--header, --storage-state and --journey in the live commands."""

import json

import pytest

from tests.live.agent import bridge
from tests.support.command import OFFLINE, lines, run
from tests.support.members import COOKIE, STORED, journey, leaked, members
from webmcp_crawl.config.model import Config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.live.logins import SiteLogin
from webmcp_crawl.live.session import Setup, read_target

KEY = "key-6a0f3e58b2"


@pytest.fixture
def site():
    with members() as web:
        yield web


def test_call_sends_a_state_and_a_header_to_the_listed_site_alone(site, tmp_path):
    url = site.route("/members/in", "<script>sessionStorage.tab = 1; location = './'</script>")
    state = {
        "cookies": [{"name": "sid", "value": COOKIE, "url": site.origin(name)} for name in ("site", "other")],
        "origins": [
            {"origin": site.origin(), "localStorage": [{"name": "device", "value": STORED["device"]}]}
        ],
    }
    (file := tmp_path / "state.json").write_text(json.dumps(state))
    done = run("call", url, "get_session", "--storage-state", file, "--header", f"X-Key: {KEY}", *OFFLINE)
    assert done.stdout == "You are [redacted] [redacted], [redacted], 1.\n", done.stderr
    sent = {(seen.host, seen.headers.get("x-key"), "cookie" in seen.headers) for seen in site.seen}
    assert sent == {("site.localhost", KEY, True), ("other.localhost", None, False)}


def test_watch_shows_a_journey_without_its_secrets(site, tmp_path):
    flags = "--journey", journey(tmp_path), "--duration", 1, "--json", "--out", tmp_path / "run"
    done = run("watch", site.url("members/"), *flags, *OFFLINE)
    entries = list(map(json.loads, done.stdout.splitlines()))
    assert [each["tool"] for each in entries if each["type"] == "registered"] == [
        "get_greeting",
        "get_session",
    ]
    assert done.returncode == 0
    assert not leaked(done.stdout, done.stderr, folder=tmp_path / "run")


def test_the_bridge_signs_in_once_for_all_tabs(site, tmp_path):
    flags = "--journey", journey(tmp_path), "--header", f"X-Key: {KEY}"
    with bridge(tmp_path, site.url("members/"), site.url("members/other"), *flags) as agent:
        said = [agent.do(name) for name in ("tab-1_get_greeting", "tab-2_get_session")]
        assert all("[redacted]" in text for text in said)
        assert not leaked(
            *said, str(agent.tools()), agent.do("snapshot", tab=1), agent.audit_file.read_text()
        )
    assert {seen.headers.get("x-key") for seen in site.seen if seen.host == "site.localhost"} == {KEY}


def evaluate(site, folder, *flags):
    case = {"messages": [], "expectedCall": [{"functionName": "get_greeting"}]}
    (folder / "cases.json").write_text(json.dumps(case))
    return run(
        "eval",
        folder / "cases.json",
        "--url",
        site.url("members/"),
        "--out",
        folder / "run",
        *flags,
        *OFFLINE,
    )


def test_eval_takes_the_journey_in_every_run(site, tmp_path):
    done = evaluate(site, tmp_path, "--journey", journey(tmp_path), "--runs", 2)
    assert done.returncode == 0, done.stdout
    assert not leaked(done.stdout, done.stderr, folder=tmp_path / "run")


def test_a_sign_in_form_is_no_verdict_on_a_case(site, tmp_path):
    done = evaluate(site, tmp_path)
    assert (done.returncode, "only a sign-in form" in done.stdout) == (3, True)
    assert [(page["status"], page["cause"]) for page in lines(tmp_path / "run/pages.jsonl")] == [
        ("blocked", "login")
    ]


def test_no_tool_is_called_after_a_journey_that_failed(site, tmp_path):
    file = journey(tmp_path, "def journey(page):\n    assert page.title() == 'Shop'")
    done = run("call", site.url("live/calls.html"), "echo", "--journey", file, *OFFLINE)
    assert (done.returncode, done.stdout) == (3, "")
    assert "login.py, line 2, `assert page.title() == 'Shop'`: AssertionError" in done.stderr


@pytest.mark.parametrize(
    ("urls", "cdp", "advice"),
    [
        ([], None, "need the URL"),
        (["a.example", "b.example"], None, "takes one site"),
        (["a.example"], "http://127.0.0.1:1", "leave out --cdp"),
    ],
)
def test_a_login_that_has_no_place_is_refused(tmp_path, urls, cdp, advice):
    with pytest.raises(UsageError, match=advice):
        Setup(
            Config(), cdp=cdp, login=SiteLogin.read(list(map(read_target, urls)), (), None, journey(tmp_path))
        )
