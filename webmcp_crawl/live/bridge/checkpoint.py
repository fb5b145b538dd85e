"""Holding every document request until the perimeter has decided on it.

Playwright's routes are not asked about a redirect's later hops, and a pop-up makes its first request before
any session can attach to it. Interception on the browser's own session sees both.
"""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as BrowserError

from webmcp_crawl.live.bridge.perimeter import Barrier, Perimeter
from webmcp_crawl.live.session import LiveSession

# How long the notice of a frame's request may trail the request itself.
_NOTICE_SECONDS = 0.3


class Checkpoint:
    _browser: CDPSession

    def __init__(
        self, session: LiveSession, perimeter: Perimeter, on_block: Callable[[str, Barrier], None]
    ) -> None:
        self._session, self._perimeter, self._on_block = session, perimeter, on_block

    async def open(self) -> None:
        self._browser = await self._session.browser.new_browser_cdp_session()
        self._browser.on("Fetch.requestPaused", self._paused)
        await self._browser.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})

    async def _paused(self, event: dict[str, Any]) -> None:
        url, request = event["request"]["url"], {"requestId": event["requestId"]}
        with contextlib.suppress(BrowserError):
            window = await self._window(event["frameId"])
            is_users = window is not None and not self._owns_window(window)
            barrier = None if is_users else await self._perimeter.admit(url)
            if barrier is None or (window is None and not await self._owns_frame_request(url)):
                await self._browser.send("Fetch.continueRequest", request)
                return
            self._on_block(url, barrier)
            # Unlike other failures, this one leaves the present document in place.
            await self._browser.send("Fetch.failRequest", request | {"errorReason": "Aborted"})
            if window and not any(tab.target_id == window["targetId"] for tab in self._session.tabs):
                await self._browser.send("Target.closeTarget", {"targetId": window["targetId"]})

    async def _window(self, frame_id: str) -> dict[str, Any] | None:
        """The tab or pop-up of which this is the top frame."""
        with contextlib.suppress(BrowserError):
            info: dict[str, Any] = (await self._browser.send("Target.getTargetInfo", {"targetId": frame_id}))[
                "targetInfo"
            ]
            return info if info["type"] == "page" else None
        return None

    def _owns_window(self, window: dict[str, Any]) -> bool:
        ours = {tab.target_id for tab in self._session.tabs}
        return self._session.setup.cdp is None or bool(ours & {window["targetId"], window.get("openerId")})

    async def _owns_frame_request(self, url: str) -> bool:
        if self._session.setup.cdp is None:
            return True
        await asyncio.sleep(_NOTICE_SECONDS)
        exchanges = (each for tab in self._session.tabs for each in tab.traffic.exchanges)
        return any(each.url.partition("#")[0] == url and each.outcome == "pending" for each in exchanges)
