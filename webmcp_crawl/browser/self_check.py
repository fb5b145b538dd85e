"""Proof that a browser reports WebMCP tools.

A browser without the feature answers every CDP call and reports nothing, so every site would look clean.
"""

import asyncio
from dataclasses import dataclass
from importlib.resources import files

from playwright.async_api import Browser, BrowserContext, Error, Route

from webmcp_crawl.browser.sharing import pipe_of
from webmcp_crawl.capture.page_capture import PageCapture
from webmcp_crawl.capture.sessions import ProtocolError

_SECONDS = 60.0
_URL = "https://top.invalid/"


@dataclass(frozen=True, slots=True)
class SelfCheck:
    """Which of the test page's tools the capture saw."""

    script: bool
    form: bool
    cross_site_frame: bool
    error: str | None = None

    @property
    def top_frame(self) -> bool:
        return self.script and self.form

    @property
    def passed(self) -> bool:
        return self.top_frame and self.cross_site_frame and not self.error

    @property
    def failure(self) -> str:
        if self.error:
            return f"it could not inspect a test page ({self.error})"
        if not self.script:
            return "it did not report the WebMCP tools of a test page"
        missed = "the tool in a cross-site frame" if self.form else "the form"
        return f"it did not report {missed} of a test page"


async def self_check(browser: Browser) -> SelfCheck:
    try:
        async with asyncio.timeout(_SECONDS), await browser.new_context() as context:
            return await _inspect(context)
    except (Error, ProtocolError, TimeoutError) as error:
        return SelfCheck(False, False, False, str(error).partition("\n")[0] or f"no answer in {_SECONDS:g} s")


async def _inspect(context: BrowserContext) -> SelfCheck:
    async def answer(route: Route) -> None:
        """The page is answered from here, so the check needs no server, port or network."""
        body = files(__package__).joinpath("self_check.html").read_bytes()
        await route.fulfill(body=body, content_type="text/html")

    await context.route("**", answer)
    tab = await context.new_page()
    capture = await PageCapture.attach(tab, line=pipe_of(tab))
    try:
        await tab.goto(_URL, timeout=_SECONDS * 1000)
        await capture.settle(_SECONDS, wait=0)
        page = await capture.snapshot(_URL, seconds=_SECONDS)
    finally:
        capture.stop()
    # The collector's stand-in also takes tools where the browser has no WebMCP, so only native ones count.
    seen = {tool.name for tool in page.tools if tool.provider == "native"}
    names = ("self_check_top", "self_check_form", "self_check_frame")
    script, form, frame = (name in seen for name in names)
    return SelfCheck(script, form, frame, page.reason if seen else None)
