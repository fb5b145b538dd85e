"""No process of the browser may outgrow its limit."""

import asyncio
import contextlib

import pytest

from tests.support.browsers import executable
from tests.support.command import NO_OUTSIDE_NAMES
from tests.support.processes import is_alive
from webmcp_crawl.browser import provider
from webmcp_crawl.browser.launch import Launch, open_browser

LIMIT = 400 * 10**6
# Each takes 600 MB and then stops, with or without a limit.
BUFFERS = "() => { setTimeout(() => { window.kept = new Uint8Array(6e8).fill(1) }, 1000) }"
BLOBS = """() => {
  const part = new Uint8Array(2e7).fill(1), kept = window.kept = []
  setInterval(() => kept.length < 30 && kept.push(new Blob([part])), 100)
}"""


@pytest.fixture(autouse=True)
def _low_limit(monkeypatch):
    monkeypatch.setattr(provider, "PROCESS_MEMORY", LIMIT)


@contextlib.asynccontextmanager
async def watched_page():
    launch = Launch(executable("shell"), (NO_OUTSIDE_NAMES,), crawling=True)
    async with asyncio.timeout(90), open_browser(launch) as (browser, _):
        running, page = provider.Running(browser), await browser.new_page()
        await running.check_processes()
        running.watch()
        try:
            yield running, page
        finally:
            await running.close()


def test_a_renderer_is_ended_while_the_browser_gives_no_answer():
    async def run():
        async with watched_page() as (running, page):
            crashed = asyncio.Event()
            page.on("crash", lambda _: crashed.set())
            await page.evaluate(BUFFERS)
            others = [each for each in running._processes if each != running._process]
            running._process.suspend()
            try:
                # Well before a silent browser is given up.
                async with asyncio.timeout(15):
                    while all(map(is_alive, others)):
                        await asyncio.sleep(0.1)
            finally:
                running._process.resume()
            await crashed.wait()
            return running.browser.is_connected()

    assert asyncio.run(run())


def test_the_browser_is_ended_when_a_page_fills_its_own_process():
    async def run():
        async with watched_page() as (running, page):
            await page.evaluate(BLOBS)
            await asyncio.wait_for(running.dead.wait(), 30)
            return running.browser.is_connected()

    assert not asyncio.run(run())
