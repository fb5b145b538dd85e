"""How long a page is watched. `docs/waiting.md` states the rule that this carries out."""

import asyncio
import contextlib
import json
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field

from webmcp_crawl.capture.channel import Channel, Report
from webmcp_crawl.capture.documents import Document, Documents, ScriptError
from webmcp_crawl.capture.gaps import Gaps
from webmcp_crawl.capture.origin_trial import read_origin_trial
from webmcp_crawl.capture.resources import DATA, Resources
from webmcp_crawl.capture.sessions import Json, ProtocolError, Session, Sessions
from webmcp_crawl.capture.status import STILL_LOADING
from webmcp_crawl.capture.timeline import Timeline
from webmcp_crawl.capture.waking import Waking
from webmcp_crawl.code.signs import delegates_tools

# All times are in seconds. A page is quiet when nothing has happened in it for this long.
_QUIET = 0.1
# A main thread that works for more than this share of the time is busy.
_BUSY_SHARE = 0.25
# After the load, one-shot timers and requests are followed for this long, and images and fonts for less.
_FOLLOW = 10.0
_FOLLOW_MEDIA = 3.0
# A poll may be counting towards something, so it is watched at first: for longer if the page can load code.
_NEW_POLL = 0.6
_NEW_POLL_BEFORE_CODE = 3.0
# A timer that is due later than this is housekeeping, such as the end of a session or of a cache.
_HOUSEKEEPING = 60.0
# A load that takes this long is looked into: often one image is all that it waits for.
_STALLED_LOAD = 4.0
_SHORTEST_PAUSE = 0.04
AllSeen = Callable[[], Awaitable[bool]]


@dataclass(slots=True)
class _Round:
    """What one question to every frame found."""

    began: float = field(default_factory=time.monotonic)
    # Why the page is not done, and how long to pause before asking again.
    pending: dict[str, float] = field(default_factory=dict)
    polling: bool = False

    def wait_for(self, reason: str, seconds: float) -> None:
        self.pending[reason] = max(self.pending.get(reason, 0.0), seconds)


class Waiting:
    def __init__(
        self,
        sessions: Sessions,
        documents: Documents,
        channel: Channel,
        resources: Resources,
        timeline: Timeline,
        gaps: Gaps,
        heard: Callable[[Document, Json, float], None],
    ) -> None:
        self._documents, self._resources, self._timeline, self._gaps = documents, resources, timeline, gaps
        self._heard = heard
        self._changed = asyncio.Event()
        documents.on_change = resources.on_change = timeline.on_new_tool = self._changed.set
        # The frames that have not answered a question yet, and since when.
        self._asked: list[tuple[Document, float]] = []
        # Each process's clock and its main thread's working time, when they were last read.
        self._thread_times: dict[Session, tuple[float, float]] = {}
        # The scripts that set each timer that is far off.
        self._far_timers: dict[tuple[Document, str], set[str]] = {}
        self._last = _Round()
        self._wait: Callable[[], float] = float
        self._deadline = self._loaded_at = self._followed_at = 0.0
        # Set for a page that is the crawler's own. A tab that someone is using is only watched.
        self.waking: Waking | None = None
        # Whether a timer that code for WebMCP set is due only long after the visit.
        self.housekeeping_timer = False
        sessions.require("Performance.enable")
        channel.on("far-timer", self._far_timer)

    @property
    def has_sign(self) -> bool:
        """Whether the page shows any sign of WebMCP."""
        return any(
            document.mentions_api
            or document.uses_api
            or document.eventful
            or document.origin_trial in ("valid", "expired")
            or delegates_tools(document.attributes.get("allow"))
            or delegates_tools(document.headers.get("permissions-policy"))
            for document in self._documents.all
            if document.active or (self.waking and document.eventful)
        )

    async def run(self, seconds: float, wait: Callable[[], float], all_seen: AllSeen | None) -> str | None:
        """Wait for at most `seconds`. Returns what was still going on then, if anything.

        An idle page with a sign is watched for `wait()` seconds, unless `all_seen` says that it has no more.
        """
        self._deadline, self._wait = time.monotonic() + seconds, wait
        self._last = _Round(pending={STILL_LOADING: 0})
        waits = [asyncio.ensure_future(self._watch(all_seen)), asyncio.ensure_future(self._gaps.over.wait())]
        try:
            done, _ = await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
            if done:
                return None
            # A frame that has sat on a question for long is hung; one that was asked just now is not.
            for document, since in self._asked:
                if time.monotonic() - since > min(1.0, seconds / 4):
                    document.problem = "it stopped responding"
            return next(iter(self._last.pending), "it was being inspected")
        finally:
            for task in waits:
                task.cancel()

    async def ask(self, document: Document) -> Json | None:
        """The in-page collector's account of pending work; None if the document has gone."""
        asked_at = time.monotonic()
        with self._asking(document):
            try:
                work: Json = json.loads(await document.command("state", self.waking is not None))
            except ScriptError as error:
                self._gaps.tampered(f"the in-page collector of {document.origin} was made to fail ({error})")
                return None
            self._heard(document, work, asked_at)
            return work
        return None

    @contextlib.contextmanager
    def _asking(self, document: Document) -> Iterator[None]:
        """Note who owes an answer. A document that goes before it answers has nothing more to say."""
        self._asked.append(question := (document, time.monotonic()))
        try:
            with contextlib.suppress(ProtocolError):
                yield
        finally:
            self._asked.remove(question)

    async def _watch(self, all_seen: AllSeen | None) -> None:
        top = None
        while True:
            loaded_at = await self._loaded()
            if top is not self._documents.top:
                top, self._loaded_at = self._documents.top, loaded_at
                self._last = _Round(pending={"it was being woken": 0})
                await self._wake()
                await self._a_thread_is_busy()
                await asyncio.sleep(_QUIET * 1.05)  # Asking sooner cannot end the wait, and costs a round.
            self._changed.clear()
            found = await self._round()
            # A page that never goes quiet may also have added its listeners late.
            if (not found.pending or found.began - self._loaded_at > 1) and await self._wake():
                found.wait_for("it was being woken", _QUIET)
            if top and top.committed and not (found.pending or self.has_sign):
                with self._asking(top):
                    top.origin_trial = await read_origin_trial(top)
            left = self._watched_until() - time.monotonic()
            if self.has_sign and left > 0 and not await self._is_finished(found, all_seen, left):
                reason = "it was being watched for more tools; raise --timeout or lower --wait"
                found.wait_for(reason, 0 if found.pending else self._watched_until() - time.monotonic())
            self._last = found
            if not found.pending:
                return
            await asyncio.sleep(_SHORTEST_PAUSE)
            with contextlib.suppress(TimeoutError):
                pause = min(1.0, max(found.pending.values())) - _SHORTEST_PAUSE
                await asyncio.wait_for(self._changed.wait(), max(0.0, pause))

    async def _is_finished(self, found: _Round, all_seen: AllSeen | None, seconds: float) -> bool:
        """Whether the page is idle and its code has nothing more to show."""
        if found.pending or all_seen is None:
            return False
        # A poll may be counting down to a new frame or a redirect, whose code nobody has read.
        if found.polling and await self._resources.can_load_code():
            return False
        with contextlib.suppress(TimeoutError):
            return await asyncio.wait_for(all_seen(), seconds) and not self._changed.is_set()
        return False

    def _watched_until(self) -> float:
        """Advertisements bring new scripts for ever, so other sites' code counts only at first."""
        other_code_at = min(self._resources.other_code_at, self._loaded_at + _FOLLOW)
        arrived = max(self._resources.own_code_at, other_code_at, self._timeline.new_tool_at)
        return max(self._loaded_at + self._wait(), arrived + self._wait() / 2)

    async def _wake(self) -> bool:
        top = self._documents.top
        if self.waking and top and top.control and not top.problem:
            with self._asking(top):
                return await self.waking.wake(top)
        return False

    async def _loaded(self) -> float:
        """Wait for every frame's load. Returns when the page counts as having loaded."""
        while self._documents.loading:
            self._last = _Round(pending={STILL_LOADING: 0})
            self._changed.clear()
            began = max(self._documents.loading.values())
            age, stall = time.monotonic() - began, min(_STALLED_LOAD, max(0.5, (self._deadline - began) / 2))
            if age >= stall and await self._only_media_left():
                return max(began, self._resources.own_code_at, self._resources.other_code_at)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), max(0.5, stall - age))
        return time.monotonic()

    async def _only_media_left(self) -> bool:
        """Whether every loading frame has its document and scripts, and no code waits for its load."""
        for frame_id in list(self._documents.loading):
            document, waits = self._documents.shown(frame_id), True
            if document and document.committed and frame_id not in self._documents.navigating:
                with self._asking(document):
                    # One of the listeners is the collector's.
                    waits = (
                        await document.read("() => document.readyState") == "loading"
                        or sum(kind in ("load", "pageshow") for kind in await document.listeners()) > 1
                    )
            if waits:
                return False
        return True

    def _responsive(self) -> list[Document]:
        return [document for document in self._documents.active() if not document.problem]

    async def _a_thread_is_busy(self) -> bool:
        """Since the last time that this was asked. Work in slices shows here, however it is scheduled."""
        one_of_each_process = {document.session: document for document in self._responsive()}
        return any(await asyncio.gather(*map(self._thread_is_busy, one_of_each_process.values())))

    async def _thread_is_busy(self, document: Document) -> bool:
        session = document.session
        with self._asking(document):
            answer = await session.send("Performance.getMetrics")
            metrics = {metric["name"]: metric["value"] for metric in answer["metrics"]}
            clock, worked = metrics["Timestamp"], metrics["TaskDuration"] - metrics["DevToolsCommandDuration"]
            clock_before, worked_before = self._thread_times.get(session, (clock, worked - 1))
            self._thread_times[session] = clock, worked
            return bool(worked - worked_before > _BUSY_SHARE * (clock - clock_before))
        return False

    async def _round(self) -> _Round:
        found, changes = _Round(), self._documents.changes
        documents = [document for document in self._responsive() if document.control]
        working, answers = await asyncio.gather(
            self._a_thread_is_busy(), asyncio.gather(*map(self.ask, documents))
        )
        works = {document: work for document, work in zip(documents, answers, strict=True) if work}
        self._weigh_code(works, found)
        self._weigh_requests_and_timers(works, found)
        if found.pending:
            self._followed_at = time.monotonic()
        await self._weigh_polls(works, found)
        # What was followed past `wait` still gets a moment to have its effect.
        if found.began < max(self._loaded_at + max(0.5, self._wait()), self._followed_at + 0.5):
            if working or any(work["busy"] for work in works.values()):
                found.wait_for("it was still busy", _QUIET + (found.began - self._loaded_at) / 10)
            quiet_for = min((work["quietFor"] / 1000 for work in works.values()), default=_QUIET)
            if quiet_for < _QUIET or changes != self._documents.changes:
                found.wait_for("it was still busy", _QUIET - quiet_for)
        return found

    def _weigh_code(self, works: dict[Document, Json], found: _Round) -> None:
        """Whatever could itself hold a tool is waited for until the deadline."""
        if any(resource.type == "Script" for resource in self._resources.loading()):
            found.wait_for("a script was still loading", 1)
        if self._resources.searching:
            found.wait_for("its scripts were being searched", 1)
        for work in works.values():
            if work["promisedTools"]:
                found.wait_for("it had said that more tools were coming", 0.25)
            if work.get("sweeping"):
                found.wait_for("its own modelContext had not answered", 0)
            if work["revealing"]:
                found.wait_for("it was being woken", 0.06)
            if error := work.get("shimError"):
                self._gaps.add("polyfill", f"the page's own modelContext could not be listed ({error})")

    def _weigh_requests_and_timers(self, works: dict[Document, Json], found: _Round) -> None:
        now, expects_tools = time.monotonic(), self._expects_tools()
        age = now - self._loaded_at
        for resource in self._resources.loading():
            if resource.type in DATA:
                # A body that the page never reads can stay open for good.
                followed = age < _FOLLOW or (expects_tools and resource.status is None)
            else:
                followed = age < _FOLLOW_MEDIA and not self._documents.loading
            if followed and not resource.repeated:
                found.wait_for("a request was pending", 0.5)
        for due in self._documents.scheduled.values():
            if now - 1 < due < self._loaded_at + _FOLLOW:
                found.wait_for("it was about to navigate", due - now)
        using = {resource.url for resource in self._resources.code() if resource.names_api}
        self.housekeeping_timer = False
        for document, work in works.items():
            for timer, milliseconds in work["timers"].items():
                due = now + milliseconds / 1000
                if due < self._loaded_at + _FOLLOW or (expects_tools and due < self._deadline - 2 * _QUIET):
                    found.wait_for("a timer was pending", due - now + _QUIET)
                elif expects_tools and not using.isdisjoint(self._far_timers.get((document, timer), ())):
                    if due < self._loaded_at + _HOUSEKEEPING:
                        found.wait_for("a timer of its code for WebMCP was pending; raise --timeout", 1)
                    else:
                        self.housekeeping_timer = True

    async def _weigh_polls(self, works: dict[Document, Json], found: _Round) -> None:
        ages = [work["youngestPoll"] / 1000 for work in works.values() if "youngestPoll" in work]
        found.polling = bool(ages)
        if not ages or found.pending or found.began - self._loaded_at >= _FOLLOW:
            return
        age = min(ages)
        if self._expects_tools() and self._deadline - found.began > 1:
            found.wait_for("it was polling", 0.5)
        elif age < _NEW_POLL:
            found.wait_for("it was polling", _NEW_POLL - age)
        elif age < _NEW_POLL_BEFORE_CODE and await self._resources.can_load_code():
            found.wait_for("it was polling", _NEW_POLL_BEFORE_CODE - age)

    def _expects_tools(self) -> bool:
        """Whether the page's code names the API and has registered nothing yet."""
        return not self._timeline.owners and (
            any(document.uses_api for document in self._documents.active())
            or any(resource.names_api for resource in self._resources.code())
        )

    def _far_timer(self, report: Report) -> None:
        self._far_timers[report.document, str(report.facts["id"])] = {source.url for source in report.stack}
