"""Waiting until a page has nothing left that could register a tool, and no longer."""

import asyncio
import contextlib
import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from webmcp_crawl.capture.documents import Document, Documents, ScriptError
from webmcp_crawl.capture.gaps import Gaps
from webmcp_crawl.capture.sessions import Json, ProtocolError, Session, Sessions

# Seconds. No frame may have stirred for this long; longer where it found the API and has not used it yet.
QUIET = 0.1
QUIET_BEFORE_FIRST_TOOL = 0.5
# After the load, timers and requests are followed for this long, and images, fonts and styles for less.
PATIENCE = 10.0
MEDIA_PATIENCE = 3.0
# A load that takes this long is looked into: often one image is all that it waits for.
STALL = 4.0
_POLL = 0.05


@dataclass(slots=True)
class _Round:
    """What one question to every frame found."""

    wait: float = 0.0
    began: float = field(default_factory=time.monotonic)
    # What must end before the page counts as inspected.
    unfinished: list[str] = field(default_factory=list)

    def busy(self, seconds: float = _POLL, unfinished: str | None = None) -> None:
        self.wait = max(self.wait, seconds, 0.01)
        if unfinished:
            self.unfinished.append(unfinished)


class Settling:
    def __init__(
        self,
        sessions: Sessions,
        documents: Documents,
        gaps: Gaps,
        heard: Callable[[Document, Json, float], None],
        has_tools: Callable[[], bool],
    ) -> None:
        self._sessions, self._documents, self._gaps = sessions, documents, gaps
        self._heard, self._has_tools = heard, has_tools
        self._changed = asyncio.Event()
        documents.on_change = self._changed.set
        self._mentions: dict[Document, bool] = {}
        self._asked: dict[Document, float] = {}
        self._last = _Round()
        self._deadline = self._loaded_at = 0.0
        self.reveal = False

    async def run(self, seconds: float) -> list[str]:
        """Wait for at most `seconds`. Returns what was still unfinished then."""
        self._deadline = time.monotonic() + seconds
        self._last = _Round(unfinished=["it was still loading"])
        waits = [asyncio.ensure_future(self._settle()), asyncio.ensure_future(self._gaps.over.wait())]
        try:
            done, _ = await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
            if done:
                return []
            # A frame that has sat on a question for long is hung; one that was asked just now is not.
            for document, since in self._asked.items():
                if time.monotonic() - since > min(1.0, seconds / 4):
                    document.problem = "it stopped responding"
            return self._last.unfinished
        finally:
            for task in waits:
                task.cancel()

    async def ask(self, document: Document, in_flight: list[str], horizon: float) -> Json | None:
        """The in-page collector's account of pending work; None if the document has gone."""
        asked_at = time.monotonic()
        self._asked.setdefault(document, asked_at)
        try:
            work: Json = json.loads(await document.command("state", in_flight, horizon * 1000, self.reveal))
        except ScriptError as error:
            self._gaps.tampered(f"the in-page collector of {document.origin} was made to fail ({error})")
            return None
        except ProtocolError:
            return None
        else:
            self._heard(document, work, asked_at)
            return work
        finally:
            self._asked.pop(document, None)

    async def _settle(self) -> None:
        top = None
        while True:
            await self._loaded()
            if top is not self._documents.top:
                top, self._loaded_at = self._documents.top, time.monotonic()
                await asyncio.sleep(QUIET * 1.05)  # Asking sooner cannot end the wait, and costs a round.
            changes = self._documents.changes
            found = self._last = await self._round()
            if not found.wait and (changes == self._documents.changes or self._patience() <= 0):
                return
            await asyncio.sleep(found.wait)

    async def _loaded(self) -> None:
        while self._documents.loading:
            self._last = _Round(unfinished=["it was still loading"])
            self._changed.clear()
            age = time.monotonic() - max(self._documents.loading.values())
            stall = min(STALL, max(0.5, (self._deadline - time.monotonic() + age) / 2))
            if age >= stall and await self._only_media_left():
                return
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), max(0.5, stall - age))

    async def _only_media_left(self) -> bool:
        """Whether every loading frame has its document and scripts, and no code waits for its load."""
        for frame_id in list(self._documents.loading):
            document = self._documents.shown(frame_id)
            if document is None or not document.committed or frame_id in self._documents.navigating:
                return False
            self._asked.setdefault(document, time.monotonic())
            try:
                if (
                    await document.read("() => document.readyState") == "loading"
                    or await document.awaits_load()
                ):
                    return False
            except ProtocolError:
                return False
            finally:
                self._asked.pop(document, None)
        return True

    def _patience(self) -> float:
        return self._loaded_at + PATIENCE - time.monotonic()

    async def _round(self) -> _Round:
        found = _Round()
        for due in self._documents.scheduled.values():
            if -1 < (wait := due - time.monotonic()) < self._patience():
                found.busy(min(wait, 0.25), "it was about to navigate")
        documents = [document for document in self._documents.active() if not document.problem]
        by_session: dict[Session, list[Document]] = {}
        for document in documents:
            by_session.setdefault(document.session, []).append(document)
        await asyncio.gather(*(self._check(session, own, found) for session, own in by_session.items()))
        return found

    async def _check(self, session: Session, documents: list[Document], found: _Round) -> None:
        for document in documents:
            self._asked.setdefault(document, time.monotonic())
        try:
            # The only view of a pending `import()` that does not cost an event for every subresource.
            resources = _resources((await session.send("Page.getResourceTree"))["frameTree"])
        except ProtocolError:
            resources = {}
        finally:
            for document in documents:
                self._asked.pop(document, None)
        asked = (self._weigh(d, resources.get(d.frame_id, []), found) for d in documents if d.control)
        await asyncio.gather(*asked)

    async def _weigh(self, document: Document, resources: list[Json], found: _Round) -> None:
        patience, left = self._patience(), self._deadline - time.monotonic()
        media = patience > PATIENCE - MEDIA_PATIENCE and not self._documents.loading
        kinds = {r["url"]: r["type"] for r in resources if _in_flight(r) and (media or r["type"] == "Script")}
        work = await self.ask(document, list(kinds), min(patience, left - 2 * QUIET))
        if work is None:
            return
        if work["loading"]:
            script = "Script" in map(kinds.get, work["loading"])
            found.busy(_POLL, "a script was still loading" if script else None)
        if work.get("sweeping"):
            found.busy(0.01 if patience > PATIENCE - 1 else _POLL, "its own modelContext had not answered")
        if error := work.get("shimError"):
            self._gaps.add("polyfill", f"the page's own modelContext could not be listed ({error})")
        if "toolTimer" in work and (patience > 0 or not self._has_tools()):
            self._weigh_tool_timer(work["toolTimer"] / 1000, left, found)
        if patience > 0:
            _weigh_activity(document, work, patience, found)
        # Code that speaks of WebMCP and has registered nothing yet gets all the time there is.
        unfinished = work["requests"] or work.get("firstTimer", math.inf) / 1000 < max(left, patience)
        last_chance = not found.wait or patience <= 1 or left <= 1
        if (
            last_chance
            and (unfinished or "anyTimer" in work)
            and await self._expects_tools(document, resources)
        ):
            found.busy(
                0.25, "its code uses WebMCP, and a request or timer was pending" if unfinished else None
            )

    def _weigh_tool_timer(self, due_in: float, left: float, found: _Round) -> None:
        if due_in < left:
            found.busy(min(due_in, 0.25), "a timer that uses WebMCP had not run yet")
        elif not self._has_tools():
            self._gaps.add("timeout", "a timer that uses WebMCP is due after the deadline; raise --timeout")

    async def _expects_tools(self, document: Document, resources: list[Json]) -> bool:
        if self._has_tools():
            return False
        if document not in self._mentions:
            urls = [
                document.url,
                *(resource["url"] for resource in resources if resource["type"] == "Script"),
            ]
            searches = (
                document.session.send(
                    "Page.searchInResource",
                    frameId=document.frame_id,
                    url=url,
                    query="modelContext",
                    caseSensitive=True,
                )
                for url in urls[:100]
            )
            results = await asyncio.gather(*searches, return_exceptions=True)
            self._mentions[document] = any(
                isinstance(result, dict) and result["result"] for result in results
            )
        return document.uses_api or self._mentions[document]


def _weigh_activity(document: Document, work: Json, patience: float, found: _Round) -> None:
    quiet = QUIET_BEFORE_FIRST_TOOL if document.uses_api and not document.eventful else QUIET
    # Whatever stirred after the round began may have started a load that the resource tree did not show yet.
    stirred_since = work["quietFor"] / 1000 < time.monotonic() - found.began
    if work["requests"] or work["holds"]:
        found.busy(_POLL + (PATIENCE - patience) / 20)
    elif "timer" in work:
        found.busy(min(work["timer"] / 1000 + QUIET, 0.4))
    elif stirred_since or work["quietFor"] / 1000 < quiet:
        found.busy(quiet - work["quietFor"] / 1000)


def _resources(tree: Json) -> dict[str, list[Json]]:
    trees = [tree]
    for each in trees:
        trees.extend(each.get("childFrames", ()))
    return {each["frame"]["id"]: each["resources"] for each in trees}


def _in_flight(resource: Json) -> bool:
    """An empty body looks the same; the page's resource timing tells the two apart."""
    ended = resource.get("failed") or resource.get("canceled") or resource.get("contentSize")
    return not ended and resource["type"] != "Media" and resource["url"].startswith("http")
