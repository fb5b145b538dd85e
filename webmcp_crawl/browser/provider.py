"""The browsers of a crawl: checked, watched, retired and replaced."""

import asyncio
import contextlib
import time
from dataclasses import dataclass, field
from typing import Any

import psutil
from playwright.async_api import Browser, CDPSession, Playwright, async_playwright

from webmcp_crawl.browser.launch import Launch, Started, start_browser, start_checked

# The JavaScript heap has a limit of its own. This catches buffers, images and decompressed documents in a
# renderer, and blobs and unsent messages in the browser's own process.
PROCESS_MEMORY = 2 * 1024**3
_WATCH_EVERY = 0.5
_ANSWER_SECONDS = 20.0
_NETWORK_PROCESS = "network.mojom.NetworkService"


@dataclass(slots=True, eq=False)
class Running:
    """One browser process."""

    browser: Browser
    pages_served: int = 0
    pages_open: int = 0
    # Seconds for which the browser's answers were late, as when one page floods the line that all share.
    stalled: float = 0.0
    dead: asyncio.Event = field(default_factory=asyncio.Event)
    _process: psutil.Process | None = None
    _processes: list[psutil.Process] = field(default_factory=list)
    _session: CDPSession | None = None
    _network_process: int | None = None
    _watch: asyncio.Task[None] | None = None

    def watch(self) -> None:
        self.browser.on("disconnected", lambda _: self.dead.set())
        self._watch = asyncio.ensure_future(self._keep_watch())

    async def check_pulse(self) -> None:
        """After a failure: a dead driver sends no word that its browser has gone."""
        try:
            session = await asyncio.wait_for(self.browser.new_browser_cdp_session(), _ANSWER_SECONDS)
            await session.detach()
        except Exception:
            self.kill()

    async def check_processes(self) -> None:
        """Learn the browser's processes, and end it if its network process has died.

        Chromium replaces that process without a word, and every page loses the requests that it had open.
        """
        self._session = self._session or await self.browser.new_browser_cdp_session()
        info = await asyncio.wait_for(self._session.send("SystemInfo.getProcessInfo"), _ANSWER_SECONDS)
        network = next((each["id"] for each in info["processInfo"] if each["type"] == _NETWORK_PROCESS), None)
        if self._network_process not in (None, network):
            self.kill()
        self._network_process, self._processes = network, []
        for each in info["processInfo"]:
            with contextlib.suppress(psutil.Error):
                self._processes.append(process := psutil.Process(each["id"]))
                if each["type"] == "browser" and not self._process and _is_ours(process):
                    self._process = process

    async def close(self) -> None:
        if not self.dead.is_set():
            with contextlib.suppress(Exception):
                await asyncio.wait_for(self.browser.close(), 10)
        self.kill()

    def kill(self) -> None:
        self.dead.set()
        if self._watch:
            self._watch.cancel()
        with contextlib.suppress(psutil.Error):
            if self._process:
                self._process.kill()

    async def _keep_watch(self) -> None:
        try:
            # Apart, since a page that floods the browser holds up its answers while its memory grows.
            async with asyncio.TaskGroup() as group:
                group.create_task(self._keep_asking())
                group.create_task(self._keep_memory_limit())
        except Exception:  # A hung browser, or a dead driver: Playwright raises a bare Exception for that.
            self.kill()

    async def _keep_asking(self) -> None:
        while not self.dead.is_set():
            asked = time.monotonic()
            await self.check_processes()
            await asyncio.sleep(_WATCH_EVERY)
            self.stalled += max(0.0, time.monotonic() - asked - 1.5 * _WATCH_EVERY)

    async def _keep_memory_limit(self) -> None:
        while not self.dead.is_set():
            for process in self._processes:
                with contextlib.suppress(psutil.Error):
                    if process.memory_info().rss > PROCESS_MEMORY and _is_ours(process):
                        process.kill()
            await asyncio.sleep(_WATCH_EVERY)


def _is_ours(process: psutil.Process) -> bool:
    """A browser behind a wrapper, as in a container, reports ids that mean other processes here."""
    return psutil.Process() in process.parents()


class ChromiumProvider:
    """A scrapy-playwright browser provider. Its first browser has to pass the self-check."""

    def __init__(self, config: Any) -> None:
        self._launch: Launch = config.launch_options["launch"]
        self._playwright: Playwright | None = None
        self._first: Started | None = None

    @property
    def unsandboxed(self) -> str | None:
        """Why Chromium's sandbox is off, if it is."""
        return self._first.unsandboxed if self._first else None

    async def start(self) -> None:
        """The driver starts with the first browser, where its failure has someone to be reported to."""

    async def launch_browser(self) -> Browser:
        self._playwright = self._playwright or await async_playwright().start()
        if self._first is None:
            self._first = await start_checked(self._playwright, self._launch)
            return self._first.browser
        try:
            return (await start_browser(self._playwright, self._launch, self._first.executable)).browser
        except Exception:
            # The driver may be what died.
            await self.close()
            self._playwright = await async_playwright().start()
            return (await start_browser(self._playwright, self._launch, self._first.executable)).browser

    async def close(self) -> None:
        playwright, self._playwright = self._playwright, None
        if playwright:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(playwright.stop(), 10)
