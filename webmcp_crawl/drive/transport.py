"""Confirms an open transport as another site would use it: frames the page, and asks for its tools."""

import asyncio
import contextlib
from dataclasses import replace

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page as Tab

from webmcp_crawl.capture.reach import with_transports
from webmcp_crawl.capture.scripts import script
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.transport import ANY

# A secure context, and another site to every page. The browser is given its document, so nothing is asked.
_HOST = "framing.webmcp-crawl.localhost"
_SECONDS = 6.0
_MOST_DOCUMENTS = 3


async def confirm_transports(tab: Tab, page: Page) -> Page:
    """The record with what each document that speaks the protocol lists to a stranger. No tool is called."""
    transports = list(page.transports)
    for index, transport in enumerate(transports[:_MOST_DOCUMENTS]):
        frame = page.frame(transport.frame)
        if frame and frame.url.startswith("http") and ANY in (transport.frame_ancestors or (ANY,)):
            with contextlib.suppress(PlaywrightError, TimeoutError):
                transports[index] = replace(transport, listed=await _list_framed(tab, frame.url))
    return with_transports(page, transports)


async def _list_framed(tab: Tab, url: str) -> tuple[str, ...]:
    own = f"{url.partition(':')[0]}://{_HOST}/"
    framer = await tab.context.new_page()
    try:
        async with asyncio.timeout(_SECONDS + 4):
            await framer.route(own, lambda route: route.fulfill(content_type="text/html", body="<body>"))
            await framer.goto(own)
            return tuple(await framer.evaluate(script("drive/list_framed"), [url, _SECONDS * 1000]))
    finally:
        await framer.close()
