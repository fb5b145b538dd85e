"""The steps that a scan can take on an open page: call a tool, press a control, load an address."""

import asyncio
import contextlib
import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from playwright.async_api import Error as BrowserError
from playwright.async_api import Page as BrowserPage

from webmcp_crawl.capture.calls import CallResult
from webmcp_crawl.capture.page_capture import PageCapture
from webmcp_crawl.capture.scripts import script
from webmcp_crawl.code.unreached import unreached
from webmcp_crawl.drive.arguments import check_arguments
from webmcp_crawl.drive.barrier import WriteBarrier
from webmcp_crawl.drive.calling import describe_call, invoke
from webmcp_crawl.drive.controls import Control
from webmcp_crawl.drive.ledger import Ledger
from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.drive.samples import Samples
from webmcp_crawl.drive.scope import is_within
from webmcp_crawl.normalize import normalize_record
from webmcp_crawl.records.call import DrivenCall
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.parties import home
from webmcp_crawl.text.origins import origin_of

# All in seconds. After a step the page gets a while to become idle, and longer after a load.
_AFTER_STEP = 3.0
_AFTER_LOAD = 8.0
# A tool can answer first and send afterwards.
_LINGER = 0.2
# A tool that has removed itself may still answer. One whose document has gone never does.
_AFTER_REMOVAL = 1.5
_LONGEST_STEP = 300


@dataclass(frozen=True, slots=True)
class CodeLeads:
    """What a page's code says that there is to find."""

    unreached: tuple[Tool, ...] = ()
    routes: tuple[str, ...] = ()
    # Whether it can register more than that.
    incomplete: bool = False


@dataclass(frozen=True, slots=True)
class OpenPage:
    tab: BrowserPage
    capture: PageCapture
    barrier: WriteBarrier
    # Reads the code of the documents that are shown now, given a snapshot.
    read_code: Callable[[Page], Awaitable[CodeLeads]]


class DrivenPage:
    def __init__(self, opened: OpenPage, page: Page, redactor: Redactor, call_seconds: float) -> None:
        self.tab, self._capture, self._barrier = opened.tab, opened.capture, opened.barrier
        self._read_code, self._redactor, self._call_seconds = opened.read_code, redactor, call_seconds
        self._ledger, self.samples = Ledger(page, redactor), Samples()
        self.start, self.seen = self.tab.url, page
        # The steps since the page was loaded, in words.
        self.steps: list[str] = []
        # The site's own tools that are registered now, by their version in the capture.
        self.tools: dict[int, Tool] = {}
        self._storage: Any = None
        self._code_read: set[str] = set()
        self._leads = CodeLeads()
        self._barrier.on_held = self._ledger.held
        self._take_stock()

    @property
    def is_lost(self) -> bool:
        return self._capture.is_over

    async def leads(self) -> CodeLeads:
        """A step may have brought code that was not read before, or a tool whose handler was not."""
        code = self._capture.code()
        urls = {resource.url.partition("?")[0] for resources in code.values() for resource in resources}
        shown = urls | {tool.name for tool in self.tools.values()}
        if is_within(self.tab.url, self.start) and not self.is_lost and not shown <= self._code_read:
            self._code_read |= shown
            self._ledger.read_frames.update(document.id for document in code)
            # The record needs this reading even if the budget runs out over it.
            found = await asyncio.shield(self._read_code(replace(self.seen, status="ok")))
            self._leads = replace(found, routes=tuple(dict.fromkeys((*self._leads.routes, *found.routes))))
        return replace(self._leads, unreached=tuple(unreached(self._leads.unreached, self.seen.tools)))

    async def call(self, version: int, arguments: dict[str, Any]) -> DrivenCall:
        tool = self.tools[version]
        await self._before_acting()
        self._took(f"Call {tool.name}({json.dumps(arguments, ensure_ascii=False) if arguments else ''})")
        began = time.monotonic()
        with self._barrier.watching() as requests:
            result = await self._answer(version, arguments)
            milliseconds = round((time.monotonic() - began) * 1000)
            try:
                await asyncio.sleep(_LINGER)
                await self._settle(_AFTER_STEP)
                await self._learn_secrets()
            finally:  # The budget may run out here, and what the tool returned is still to be judged.
                call = await describe_call(tool, version, arguments, result, milliseconds, requests)
                check = await check_arguments(tool, arguments)
                self._ledger.called(replace(call, valid_input=not (check.problems or check.unchecked)))
        self.samples.learn(call.result)
        return call

    async def press(self, control: Control) -> None:
        await self._before_acting()
        # The element may be gone, or go while it is pressed.
        with contextlib.suppress(BrowserError, TypeError, ValueError):
            self._took(await control.press(self.samples))
        await self._settle(_AFTER_STEP)

    async def load(self, url: str) -> None:
        """Start again at `url`, with the storage that the page had before the first step."""
        await self._before_acting()
        with contextlib.suppress(BrowserError):
            await self.tab.evaluate(script("drive/storage"), self._storage)
        self.steps = []
        self._took(f"Open {url.removeprefix(origin_of(self.start))}")
        if url == self.start:
            self.steps = []
        # Going to an address that differs only in its fragment would load nothing.
        for address in ("about:blank", url):
            with contextlib.suppress(BrowserError):
                await self.tab.goto(address, wait_until="commit")
        await self._settle(_AFTER_LOAD)

    def record(self) -> Page:
        self._take_stock()
        return self._ledger.record(self.seen)

    async def _answer(self, version: int, arguments: dict[str, Any]) -> CallResult:
        tool, seconds = self.tools[version], self._call_seconds
        calling = asyncio.ensure_future(
            invoke(self.tab, self._capture, tool, version, arguments, seconds, submit=True)
        )
        try:
            while not calling.done() and self._capture.tools()[version].active:
                await asyncio.wait([calling], timeout=_LINGER)
            await asyncio.wait([calling], timeout=_AFTER_REMOVAL)
            return calling.result() if calling.done() else CallResult("cancelled")
        finally:
            calling.cancel()

    async def _before_acting(self) -> None:
        if self._storage is None:
            self._storage = await self._learn_secrets()
        await self._barrier.hold(self.tab)

    async def _learn_secrets(self) -> Any:
        """Returns the page's storage, if it can be read."""
        with contextlib.suppress(BrowserError, TypeError, ValueError):
            cookies = await self.tab.context.cookies()
            self._redactor.learn((cookie.get("value", "") for cookie in cookies), kind="cookies")
            storage = await self.tab.evaluate(script("drive/storage"))
            for _, entries in storage:
                self._redactor.learn_entries({str(key): str(value) for key, value in entries}, "storage")
            return storage
        return None

    def _took(self, step: str) -> None:
        self.steps.append(self._redactor.shorten(step, _LONGEST_STEP))
        self._ledger.acted(step)

    async def _settle(self, seconds: float) -> None:
        await self._capture.settle(seconds, wait=0)
        self._take_stock()

    def _take_stock(self) -> None:
        self.seen = seen = self._capture.seen(self.seen.url)
        self._ledger.reached(seen, self.steps)
        self.tools = {
            version: normalize_record(tool)
            for version, tool in enumerate(seen.tools)
            if tool.active and is_within(home(seen, tool), self.start)
        }
