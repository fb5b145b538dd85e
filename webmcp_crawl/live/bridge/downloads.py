"""Files that a page sends: saved under a grant, and otherwise cancelled."""

import contextlib
import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from playwright.async_api import Download
from playwright.async_api import Error as BrowserError

from webmcp_crawl.drive.tab import Tab
from webmcp_crawl.live.bridge.policy import Permission, Policy, grant_advice
from webmcp_crawl.live.session import LiveSession
from webmcp_crawl.text.masking import mask

# Takes an action, its outcome, the URL, a sentence for the agent, and any page text to go with it.
Reporter = Callable[[str, str, str, str, str | None], None]


class DownloadGuard:
    def __init__(self, session: LiveSession, policy: Policy, report: Reporter) -> None:
        self._session, self._policy, self._report = session, policy, report

    async def watch(self, tab: Tab) -> None:
        if self._session.setup.cdp is None:
            tab.page.on("download", self._started)
            return
        # The user's browser keeps its own download settings, so Playwright hears nothing of them.
        page = await self._session.context.new_cdp_session(tab.page)
        browser = await self._session.browser.new_browser_cdp_session()

        async def begun(event: dict[str, Any]) -> None:
            if self._is_granted(tab.page.url, event["url"]):
                self._report("download", "allowed", event["url"], "The browser saved a download.", None)
                return
            with contextlib.suppress(BrowserError):
                await browser.send("Browser.cancelDownload", {"guid": event["guid"]})

        page.on("Page.downloadWillBegin", begun)
        await page.send("Page.enable")

    def _is_granted(self, page_url: str, url: str) -> bool:
        asker = page_url if page_url.startswith("http") else url
        if not (granted := self._policy.gives(Permission.DOWNLOAD, asker)):
            advice = grant_advice(Permission.DOWNLOAD, asker)
            self._report("download", "denied", url, f"A download was denied. {advice}", None)
        return granted

    async def _started(self, download: Download) -> None:
        with contextlib.suppress(BrowserError, OSError):
            if not self._is_granted(download.page.url, download.url) or self._policy.files is None:
                await download.cancel()
                return
            path = _claim(self._policy.files, download.suggested_filename)
            self._report(
                "download", "allowed", download.url, "A download was saved.", f"Saved as: {path.name}"
            )
            await download.save_as(path)


def _claim(folder: Path, suggested: str) -> Path:
    """A new, visible file directly in `folder`, whatever name the page suggests."""
    name = re.sub(r"[^A-Za-z0-9._-]", "_", mask(suggested))[-100:].lstrip(".-") or "download"
    for number in itertools.count():
        path = folder / (f"{number}-{name}" if number else name)
        with contextlib.suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    return path
