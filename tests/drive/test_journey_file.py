"""What a journey's file may look like. The page is a stand-in, since only the loading is at stake."""

import asyncio
import contextlib
from types import SimpleNamespace

import pytest

from tests.support.members import journey
from webmcp_crawl.drive.journey_file import load_journey
from webmcp_crawl.errors import UsageError


class Clicks(list):
    context = None

    async def click(self, what):
        self.append(what)

    async def title(self):
        return "title"

    @contextlib.asynccontextmanager
    async def expect_popup(self):
        async def popup():
            return self

        yield SimpleNamespace(value=popup())


ASYNC_RECORDING = """\
import asyncio
from playwright.async_api import Playwright, async_playwright, expect

async def run(playwright: Playwright) -> None:
    browser = await playwright.chromium.launch(headless=False)
    context = await browser.new_context()
    page = await context.new_page()
    await page.click("a")
    await page.click("title")
    await context.close()
    await browser.close()

async def main() -> None:
    async with async_playwright() as playwright:
        await run(playwright)

asyncio.run(main())
"""
POPUP = """\
async def journey(page):
    with page.expect_popup() as page1_info:
        page.click("a")
    page1 = page1_info.value
"""


@pytest.mark.parametrize(
    "text",
    [
        ASYNC_RECORDING,
        POPUP + "    page1.click(page.title())",
        POPUP + "    page1.click(await page.title())",
        "def test_example(page):\n    page.click('a')\n    page.click(page.title())",
        "def go(page):\n    page.click('a')\n    page.click('title')\ndef journey(page):\n    go(page)",
        "import asyncio\nasync def journey(p):\n    await asyncio.gather(p.click('a'), p.click('title'))",
    ],
)
def test_every_line_runs_with_or_without_await(tmp_path, text):
    asyncio.run(load_journey(journey(tmp_path, text)).run(page := Clicks()))
    assert page == ["a", "title"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "Cannot read --journey"),
        ("async def journey(page)", r"SyntaxError.*line 1"),
        ("import nowhere", "No module named 'nowhere'"),
        ("raise SystemExit(0)", "does not load"),
        ("async def login(page): pass", "defines no function `journey`"),
        ("async def journey(): pass", "must take the page"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        load_journey(journey(tmp_path, text) if text else tmp_path / "absent.py")
