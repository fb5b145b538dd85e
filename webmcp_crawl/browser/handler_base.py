"""Every private name of scrapy-playwright and of Scrapy's HTTP handler that the crawler relies on.

Check these when either package is upgraded:

- overridden: `_launch` and `_close`;
- called: `_create_page`, `_increment_request_stats` and `_increment_response_stats`;
- assigned: `_contextFactory`.
"""

from typing import Any

from playwright.async_api import Browser, BrowserContext, Page
from scrapy import Request
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

from webmcp_crawl.browser.provider import ChromiumProvider
from webmcp_crawl.network.tls import TrustedRoots


class HandlerBase(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    browser_provider: ChromiumProvider

    def trust_only(self, roots: TrustedRoots) -> None:
        """Scrapy has deprecated its setting for this, and offers no other way to add a root."""
        self._contextFactory = roots

    async def launch_browser(self) -> Browser:
        """Start the browser in which pages are opened from now on."""
        await self._launch()
        # scrapy-playwright makes contexts in `self.browser`, which must not change while it makes one.
        async with self.context_launch_lock:
            self.browser: Browser = await self.browser_provider.launch_browser()
        self.stats.inc_value("playwright/browser_count")
        return self.browser

    async def open_page(self, context: str, options: dict[str, Any]) -> Page:
        """A blank page in a new context of this name."""
        meta = {"playwright_context": context, "playwright_context_kwargs": options}
        page: Page = await self._create_page(Request("about:blank", meta=meta), self.crawler.spider)
        # The stock counters would bring each subresource into Python.
        page.remove_listener("request", self._increment_request_stats)
        page.remove_listener("response", self._increment_response_stats)
        return page

    def take_context(self, name: str) -> BrowserContext | None:
        """The context of this name, for the caller to close; None if it was taken or never made."""
        wrapper = self.context_wrappers.pop(name, None)
        return wrapper.context if wrapper else None

    async def _launch(self) -> None:
        """The stock method runs when the engine starts, and would replace the provider of the self-check."""
        if not hasattr(self, "browser_provider"):
            await super()._launch()

    async def _close(self) -> None:
        """The stock method also closes the last browser, and would wait for ever if its driver has died."""
        if hasattr(self, "browser_provider"):
            await self.browser_provider.close()
