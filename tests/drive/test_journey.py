"""`scan --journey`."""

import pytest

from tests.support.crawl import Scanned, registers, tools
from tests.support.members import PASSWORD, journey, leaked, members


@pytest.fixture(scope="module")
def site():
    with members() as web:
        yield web


@pytest.fixture(scope="module")
def run(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("journey")
    urls = [site.url("members/"), site.url("members/other")]
    return Scanned(folder / "run", urls, "--journey", journey(folder), "--probe")


def test_a_recording_signs_in_and_its_writes_pass(run, site):
    seen = tools(run.ok("members/"))
    assert {name: tool["reached_by"] for name, tool in seen.items()} == {
        "get_greeting": ["Run the journey login.py"],
        "get_session": ["Run the journey login.py"],
    }
    assert [each.body for each in site.seen if each.method == "POST"] == [PASSWORD.encode()]


def test_cookies_and_both_storages_carry_over(run):
    (tool,) = run.ok("members/other")["tools"]
    assert tool["description"] == "Shows the session: REDACTED, REDACTED, REDACTED."


def test_the_password_and_the_session_stay_out_of_the_run(run):
    page = run.ok("members/")
    assert tools(page)["get_greeting"]["description"] == "Greets Ada, who typed REDACTED."
    assert {call["tool"] for call in page["calls"]} == {"get_greeting", "get_session"}
    assert not leaked(run.result.stdout, run.result.stderr, folder=run.folder)


def test_a_failure_names_its_line_and_keeps_what_was_seen(site, tmp_path):
    text = f"""async def journey(page):
    await page.goto("/on-the-way")
    await page.get_by_label("Passwort").fill("{PASSWORD}", timeout=200)"""
    site.route("/on-the-way", registers("get_hours"))
    run = Scanned(tmp_path / "run", [site.url("members/")], "--journey", journey(tmp_path, text))
    (page,) = run.records
    assert (page["status"], page["cause"], list(tools(page))) == ("partial", "journey", ["get_hours"])
    assert 'login.py, line 3, `await page.get_by_label("Passwort").fill(…)`: TimeoutError' in page["reason"]
    assert not leaked(run.result.stdout, run.result.stderr, folder=run.folder)


def test_a_login_in_a_pop_up_and_the_way_back_to_the_page_that_was_asked_for(site, tmp_path):
    def reports(handler):
        if "pass=" in handler.headers.get("Cookie", ""):
            return handler.answer(registers("list_reports"))
        return handler.answer("", 302, {"Location": "/login"})

    site.route("/login", '<a href="/provider" target="_blank">Use my account</a>', status=401)
    site.route("/provider", "<button onclick='document.cookie = \"pass=7f20c1d9e4\"'>Allow</button>")
    text = """async def journey(page):
    with page.expect_popup() as page1_info:
        page.get_by_text("Use my account").click()
    page1 = page1_info.value
    page1.get_by_role("button", name="Allow").click()
    page1.close()"""
    run = Scanned(tmp_path / "run", [site.route("/reports", reports)], "--journey", journey(tmp_path, text))
    assert list(tools(run.ok("/reports"))) == ["list_reports"]
