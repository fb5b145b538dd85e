"""The bridge's open tabs, and the tools that they offer."""

import asyncio
import contextlib
import itertools
from collections import deque

from playwright.async_api import Error as BrowserError
from playwright.async_api import Page as BrowserPage

from webmcp_crawl.capture.sessions import ProtocolError
from webmcp_crawl.drive.tab import Tab
from webmcp_crawl.live.bridge.audit import AuditLog
from webmcp_crawl.live.bridge.checkpoint import Checkpoint
from webmcp_crawl.live.bridge.consent import Denial, Refusal
from webmcp_crawl.live.bridge.downloads import DownloadGuard
from webmcp_crawl.live.bridge.guarded_tab import GuardedTab, Offer, ToolDecisions
from webmcp_crawl.live.bridge.perimeter import Barrier, Perimeter
from webmcp_crawl.live.bridge.policy import Policy
from webmcp_crawl.live.bridge.screening import Screening
from webmcp_crawl.live.bridge.switches import State, Switches
from webmcp_crawl.live.session import LiveSession
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.text.origins import origin_of

_MOST_TABS = 20
_ELEMENT_SECONDS = 10
# A polyfill's own list can change with no event.
_POLL_SECONDS = 2.0
_BURST_SECONDS = 0.1


class Tabs:
    def __init__(self, session: LiveSession, policy: Policy, perimeter: Perimeter, audit: AuditLog) -> None:
        self.session, self.policy, self.perimeter, self.audit = session, policy, perimeter, audit
        self.seconds = session.setup.config.timeout
        self.screening = Screening(session.redactor, policy.max_output)
        self.switches = Switches(policy)
        self.open: dict[int, GuardedTab] = {}
        # What happened beside the agent's own actions, for the next answer: our words, and any of the page's.
        self.notices: deque[tuple[str, str | None]] = deque(maxlen=10)
        self._ids = itertools.count(1)
        self._changed = asyncio.Event()
        self._observed: list[Finding] = []
        self._logged: set[object] = set()
        self.downloads = DownloadGuard(session, policy, self._report)

    async def start(self) -> None:
        await Checkpoint(self.session, self.perimeter, self._blocked).open()

    async def new(self, number: int | None = None) -> GuardedTab:
        """A blank tab. With `number`, it takes the place of that one."""
        if len(self.open) >= _MOST_TABS and number is None:
            raise Refusal(f"{_MOST_TABS} tabs are open. Close one first.")
        return await self._enlist(await self.session.new_tab(), number)

    def guard(self, tab: Tab, number: int = 0, *, late: bool = False) -> GuardedTab:
        """Put a tab behind the firewall, without listing it."""
        return GuardedTab(
            number, tab, self.screening.quarantine, self.policy.max_output, self._observed, late
        )

    def get(self, number: int | None) -> GuardedTab:
        if number is None and len(self.open) == 1:
            (number,) = self.open
        if number not in self.open:
            choices = ", ".join(map(str, self.open))
            raise Refusal(f"Give `tab` as one of: {choices}." if choices else "No tab is open. Use open_tab.")
        return self.open[number]

    def inside(self, number: int | None) -> GuardedTab:
        """A tab that the agent may read and act in."""
        guarded = self.get(number)
        if not self.is_inside(guarded):
            raise Denial(
                f"Denied: tab {guarded.id} shows a site that is not allowed. Navigate away or close it."
            )
        return guarded

    def is_inside(self, guarded: GuardedTab) -> bool:
        frames = guarded.tab.page.frames
        return all(self.perimeter.may_show(frame.url, top=frame.parent_frame is None) for frame in frames)

    def state(self, guarded: GuardedTab) -> State:
        top = guarded.tab.capture.top
        url = guarded.url if guarded.late or top is None else top.url
        return self.switches.state(url, guarded.document) if self.is_inside(guarded) else "off"

    async def judge(self, guarded: GuardedTab) -> ToolDecisions:
        verdict = await guarded.judge()
        for entry in verdict.withheld.values():
            if (guarded.tab.target_id, entry) not in self._logged:
                self._logged.add((guarded.tab.target_id, entry))
                tool = verdict.review.page.tools[entry.version]
                details = {"tab": guarded.id, "origin": tool.origin, "tool": tool.name[:128]}
                with contextlib.suppress(OSError):
                    self.audit.write("withhold", "denied", **details, reasons=entry.reasons)
        return verdict

    async def judge_all(self) -> dict[GuardedTab, ToolDecisions]:
        tabs = list(self.open.values())
        return dict(zip(tabs, await asyncio.gather(*map(self.judge, tabs)), strict=True))

    async def offers(self) -> dict[str, Offer]:
        """The tools that the agent may see, as the pages are now."""
        verdicts = await self.judge_all()
        on = (
            verdict
            for each, verdict in verdicts.items()
            if each.id in self.open and self.state(each) != "off"
        )
        return {name: offer for verdict in on for name, offer in verdict.offers.items()}

    def notify(self, *_: object) -> None:
        self._changed.set()

    async def wait(self) -> None:
        """Until the offers may have changed."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._changed.wait(), _POLL_SECONDS)
            await asyncio.sleep(_BURST_SECONDS)
        self._changed.clear()

    async def _enlist(self, tab: Tab, number: int | None = None, *, late: bool = False) -> GuardedTab:
        number = number or next(self._ids)
        guarded = self.open[number] = self.guard(tab, number, late=late)
        tab.page.set_default_timeout(min(self.seconds, _ELEMENT_SECONDS) * 1000)
        tab.page.set_default_navigation_timeout(self.seconds * 1000)
        tab.on_event = self.notify
        tab.page.on("popup", self._popped_up)
        tab.page.on("close", lambda _: self._closed(guarded))
        await self.downloads.watch(tab)
        return guarded

    def _closed(self, guarded: GuardedTab) -> None:
        if self.open.get(guarded.id) is guarded:
            del self.open[guarded.id]
        self.notify()

    async def _popped_up(self, page: BrowserPage) -> None:
        with contextlib.suppress(BrowserError, ProtocolError):
            if len(self.open) >= _MOST_TABS:
                await page.close()
                return
            guarded = await self._enlist(await self.session.adopt(page), late=True)
            self._report("pop-up", "allowed", page.url, f"A pop-up opened as tab {guarded.id}.", None)

    def _blocked(self, url: str, barrier: Barrier) -> None:
        self._report(
            "request", "denied", url, f"A page was blocked: {barrier.value}.", f"Blocked: {origin_of(url)}"
        )

    def _report(self, action: str, outcome: str, url: str, said: str, quoted: str | None) -> None:
        self.notices.append((said, quoted))
        with contextlib.suppress(OSError):
            self.audit.write(action, outcome, url=self.session.redactor.shorten(url, 2000))
