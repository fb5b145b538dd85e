"""The capture shares the browser's pipe with Playwright, and that changes nothing for a page."""

import asyncio
import shlex
import tempfile
from pathlib import Path

import pytest

from tests.support.browsers import BUILDS, executable
from tests.support.command import NO_OUTSIDE_NAMES, scan
from tests.support.crawl import Scanned, registers, tools
from tests.support.web import Web
from webmcp_crawl.browser.launch import Launch, open_browser
from webmcp_crawl.browser.sharing import pipe_of
from webmcp_crawl.capture.page_capture import PageCapture

# Each kind of realm asks for `/from/KIND`, and says who it takes its browser to be.
REALMS = """<iframe src="//other.localhost:{{port}}/frame"></iframe><script src="/ask.js?page"></script>
<script>
new Worker('/ask.js?worker'); new SharedWorker('/ask.js?shared')
navigator.serviceWorker.register('/ask.js?service')
</script>"""
KINDS = ("page", "frame", "worker", "shared", "service")


def in_browser(work, build="shell", **launch):
    async def run():
        settings = Launch(executable(build), (NO_OUTSIDE_NAMES,), crawling=True, **launch)
        async with asyncio.timeout(120), open_browser(settings) as (browser, _):
            return await work(browser)

    return asyncio.run(run())


async def captured(page, url):
    capture = await PageCapture.attach(page, line=pipe_of(page))
    await capture.navigate(url)
    await capture.settle(30, wait=0)
    return await capture.snapshot(url, seconds=30)


def test_playwright_hears_of_requests_only_where_it_intercepts_them(web):
    async def work(browser):
        page, heard = await browser.new_page(), []
        page.on("request", lambda request: heard.append(request.url))
        record = await captured(page, web.url("capture/frames/leaf.html?one"))
        await page.route("**/made-up", lambda route: route.fulfill(body="answered"))
        return record, await page.evaluate("fetch('/made-up').then(answer => answer.text())"), heard

    record, text, heard = in_browser(work)
    assert (record.status, [tool.name for tool in record.tools]) == ("ok", ["one"])
    assert (text, heard) == ("answered", [web.url("made-up")])


def test_each_side_gets_its_own_messages_whole_and_a_closed_page_leaves_nothing():
    async def work(browser):
        page = await browser.new_page()
        receivers = pipe_of(page)._receivers
        before = set(receivers)
        record = await captured(page, web.url("top"))
        # Megabytes of characters that a read may cut in two, and then the end of a message for the capture.
        texts = ["é€\0" * 500_000 + f'","sessionId":"{session}"}}' for session in set(receivers) - before]
        echoed = await page.evaluate("texts => texts", texts)
        await page.context.close()
        while set(receivers) != before:
            await asyncio.sleep(0.02)
        return record, texts, echoed

    with Web() as web:
        web.route("/top", '<iframe allow="tools" src="//other.localhost:{{port}}/frame"></iframe>')
        web.route("/frame", registers("framed", "é€" * 200_000))
        record, texts, echoed = in_browser(work, "full")
    assert [(tool.name, tool.description == "é€" * 200_000) for tool in record.tools] == [("framed", True)]
    assert (len(texts), echoed == texts) == (2, True)


@pytest.mark.parametrize("build", BUILDS)
def test_every_realm_sends_the_same_requests_either_way(build):
    def script(handler):
        code = f"fetch('/from/{handler.path.partition('?')[2]}?' + navigator.userAgent)"
        handler.answer(code, headers={"Content-Type": "text/javascript"})

    async def work(browser):
        web.seen.clear()
        page = await browser.new_page(user_agent="Mozilla/5.0 Crawler")
        await captured(page, web.url("realms"))
        while sum(seen.path.startswith("/from/") for seen in web.seen) < len(KINDS):
            await asyncio.sleep(0.02)
        return bool(pipe_of(page)), {
            seen.path: seen.headers for seen in web.seen if "favicon" not in seen.path
        }

    with Web() as web:
        web.route("/realms", REALMS), web.route("/ask.js", script)
        web.route("/frame", '<script src="/ask.js?frame"></script>')
        (shared, ours), (driven, playwrights) = in_browser(work, build), in_browser(work, build, popups=True)
    assert (shared, driven) == (True, False)
    assert ours == playwrights
    assert ours["/realms"]["user-agent"] == "Mozilla/5.0 Crawler"


def test_a_browser_of_any_name_is_started_and_nothing_is_left_behind(web, tmp_path, monkeypatch):
    (browser := tmp_path / "it's a $(browser)").write_text(
        f'#!/bin/sh\nexec {shlex.quote(str(executable("shell")))} "$@"\n'
    )
    browser.chmod(0o755)
    with tempfile.TemporaryDirectory() as temporary:
        monkeypatch.setenv("TMPDIR", temporary)
        run = Scanned(tmp_path / "run", [web.url("capture/frames/leaf.html?one")], "--browser", browser)
        assert list(Path(temporary).iterdir()) == []
    assert set(tools(run.ok("?one"))) == {"one"}


def test_a_temporary_folder_that_cannot_hold_a_socket_costs_no_tool(web, tmp_path, monkeypatch):
    (temporary := tmp_path / ("long" * 30)).mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    run = Scanned(tmp_path / "run", [web.url("capture/frames/leaf.html?one")])
    assert set(tools(run.ok("?one"))) == {"one"}


def test_a_file_that_cannot_be_run_is_named_with_the_cause(tmp_path):
    (browser := tmp_path / "browser").write_bytes(b"\x7fELF")
    browser.chmod(0o755)
    done = scan("http://site.localhost/", "--browser", browser, "--out", tmp_path / "run")
    assert done.returncode == 2
    assert f"{browser} did not start: Exec format error" in " ".join(done.stderr.split())
