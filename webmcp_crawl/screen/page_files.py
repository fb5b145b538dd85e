"""Reading the files of one page, until one of them is a reason to open it or none is left."""

import asyncio
import re
from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from webmcp_crawl.capture import walls
from webmcp_crawl.capture.content import Content
from webmcp_crawl.capture.responses import Answer
from webmcp_crawl.network.client import REQUEST_ERRORS, Fetched
from webmcp_crawl.network.routes import NoRoute
from webmcp_crawl.records.screening import Rendered, Why
from webmcp_crawl.screen import documents
from webmcp_crawl.screen.documents import ScreenedDocument
from webmcp_crawl.screen.fetcher import Fetcher, Refused
from webmcp_crawl.screen.reading import LEADS_ON, TOO_LONG, FileReading
from webmcp_crawl.screen.references import read_script, resolve
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import same_site

_MOST_FILES = 400
# Every further connection costs as much as several requests, and other pages use the time.
_AT_ONCE = 3
_LONG_DOCUMENT = 400_000
_SHARED_BYTES = 4 << 20
# Storage buckets answer 403 for a file that they do not have.
_ABSENT = (400, 403, 404, 410)
_MARKUP = re.compile(rb"\s*<(?!!--)")
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class Missing(NamedTuple):
    """Why a URL gave no file, in words that go on from the URL."""

    reason: str
    # There is no such file, so a browser would not get one either.
    absent: bool = False
    why: Why = "unread"


class _File(NamedTuple):
    url: str
    # The base URL of the document that loads it; None for a frame, which is a document itself.
    base: str | None
    certain: bool


class SharedScripts:
    """A run's latest verdicts on scripts, so that one that many sites load is fetched once."""

    def __init__(self) -> None:
        self.known: LRUCache[tuple[bool, str], FileReading | Missing] = LRUCache(_SHARED_BYTES, _memory)
        self.fetching: dict[tuple[bool, str], asyncio.Event] = {}


def _memory(kept: FileReading | Missing) -> int:
    names = len(kept.scripts) + len(kept.guesses) + len(kept.relative) if isinstance(kept, FileReading) else 0
    return min(_SHARED_BYTES, 1000 + 200 * names)


def answer_of(fetched: Fetched) -> Answer:
    headers = fetched.headers
    return Answer(
        fetched.url, fetched.status, {name.lower(): ", ".join(headers.getall(name)) for name in headers}
    )


def is_page(fetched: Fetched) -> bool:
    return walls.judge_answer(answer_of(fetched)) is None


def explain(error: Exception) -> str:
    return "no answer in time" if isinstance(error, TimeoutError) else shorten(str(error) or repr(error), 200)


class PageFiles:
    def __init__(
        self,
        fetcher: Fetcher,
        shared: SharedScripts,
        earlier: Mapping[str, FileReading],
        *,
        private: bool,
        budget: int,
        deadline: float,
    ) -> None:
        """`earlier` is what the last night read. Public and `private` sites share no verdicts."""
        self._fetcher, self._shared, self._earlier = fetcher, shared, earlier
        self._private, self._left, self._deadline = private, budget, deadline
        self._waiting: deque[_File] = deque()
        self._named: set[tuple[str, bool]] = set()
        self._workers: list[asyncio.Task[None]] = []
        self._working = 0
        self._top, self._bare = "", False
        self._objection: Rendered | None = None
        # The readings that the next night can ask about.
        self.kept: dict[str, FileReading] = {}

    async def document(self, url: str, *, whole: bool = False) -> Fetched:
        """Unless the `whole` document is needed, the answer may be that it has not changed."""
        async with asyncio.timeout_at(self._deadline):
            return await self._fetcher.document(
                url, self._left, (lambda _: {}) if whole else self._asking, is_page
            )

    async def read_document(self, fetched: Fetched, *, links: bool = False) -> ScreenedDocument:
        read = partial(documents.read_document, fetched.url, fetched.body, links=links)
        if unchanged := self._unchanged(fetched):
            document = ScreenedDocument(unchanged, Content())
        else:
            # Megabytes of hostile markup take seconds, which must not come out of other pages' deadlines.
            document = await asyncio.to_thread(read) if len(fetched.body) > _LONG_DOCUMENT else read()
        reading = self._validated(document.reading, fetched)
        if fetched.cut:
            reading.objection = reading.objection or TOO_LONG
        elif fetched.status not in (200, 304) or (fetched.status == 304 and not unchanged):
            reading.objection = reading.objection or ("unread", f"gave HTTP {fetched.status}")
        in_headers = documents.objection_in_headers(fetched.url, answer_of(fetched).headers)
        reading.objection = reading.objection or in_headers
        return document

    async def follow(self, url: str, top: FileReading) -> Rendered | None:
        """Read all that the top document leads to. Returns the first reason to open the page."""
        self._top, self._bare = url, top.bare
        self._named.add((url, False))
        self._take(_File(url, None, True), top)
        try:
            for worker in self._workers:  # The list grows while they work.
                await worker
        finally:
            for worker in self._workers:
                worker.cancel()
        return self._objection

    def _take(self, file: _File, reading: FileReading) -> None:
        self._left -= reading.size
        if reading.validators and not self._fetcher.has_credentials(reading.url):
            self.kept[reading.url] = reading
        if reading.objection:
            return self._object(file.url, *reading.objection)
        if self._bare and reading.navigates:
            return self._object(file.url, *LEADS_ON)
        if self._left < 0:
            return self._object(file.url, *TOO_LONG)
        base = file.base or reading.base
        for url in reading.scripts:
            self._add(_File(url, base, True))
        for url in (*reading.guesses, *filter(None, (resolve(base, name) for name in reading.relative))):
            self._add(_File(url, base, False))
        # Another site's frame has tools only if it is allowed them, and that is a sign in itself.
        for url in filter(None, (resolve(base, name) for name in reading.frames)):
            if same_site(url, self._top):
                self._add(_File(url, None, False))
        if len(self._named) > _MOST_FILES:
            return self._object(file.url, "budget", f"takes the page past {_MOST_FILES} files")
        for _ in range(min(_AT_ONCE - self._working, len(self._waiting))):
            self._working += 1
            self._workers.append(asyncio.ensure_future(self._work()))
        return None

    def _add(self, file: _File) -> None:
        if (file.url, True) not in self._named and (file.url, file.certain) not in self._named:
            self._named.add((file.url, file.certain))
            self._waiting.append(file)

    def _object(self, url: str, why: Why, reason: str) -> None:
        # Requests that are under way are left to end, since other pages may be waiting for them.
        self._waiting.clear()
        if self._objection is None or (why == "sign" and self._objection.why != "sign"):
            self._objection = Rendered(why=why, detail=f"{shorten(url, 300)} {reason}")

    async def _work(self) -> None:
        while self._waiting and not self._objection:
            file = self._waiting.popleft()
            found = await (self._shared_script(file.url) if file.base else self._fetch(file.url, frame=True))
            if isinstance(found, FileReading):
                self._take(file, found)
            elif file.certain or not found.absent:
                self._object(file.url, found.why, found.reason)
        self._working -= 1

    async def _shared_script(self, url: str) -> FileReading | Missing:
        shared, key = self._shared, (self._private, url)
        if self._fetcher.has_credentials(url):
            return await self._fetch(url)
        if key in shared.fetching:
            await shared.fetching[key].wait()
        if (found := shared.known.get(key)) is not None:
            return found
        done = shared.fetching[key] = asyncio.Event()
        try:
            found = await self._fetch(url)
            # Any other failure may be this page's own, such as its deadline, or may pass.
            if isinstance(found, FileReading) or found.absent:
                shared.known[key] = found
            return found
        finally:
            shared.fetching.pop(key, None)
            done.set()

    async def _fetch(self, url: str, *, frame: bool = False) -> FileReading | Missing:
        try:
            if frame:
                fetched = await self.document(url)
            else:
                async with asyncio.timeout_at(self._deadline):
                    fetched = await self._fetcher.script(url, self._left, self._asking)
        except Refused as refused:
            return Missing(f"was not fetched: {refused}")
        except REQUEST_ERRORS as error:
            nowhere = isinstance(error, NoRoute) and error.cause in ("dns", "refused-address")
            return Missing(f"could not be fetched: {explain(error)}", absent=nowhere)
        if fetched.status != 200 and not self._unchanged(fetched):
            return Missing(f"gave HTTP {fetched.status}", absent=fetched.status in _ABSENT)
        if frame:
            return (await self.read_document(fetched)).reading
        if fetched.cut:
            return Missing(TOO_LONG[1], why=TOO_LONG[0])
        if _MARKUP.match(data := documents.in_utf8(fetched.body)):
            # A single-page app's host answers every unknown path with the front page.
            return Missing("came back as HTML", absent=True)
        return self._validated(self._unchanged(fetched) or read_script(fetched.url, data), fetched)

    def _asking(self, url: str) -> Mapping[str, str]:
        earlier = self._earlier.get(url)
        return earlier.validators if earlier and not self._fetcher.has_credentials(url) else {}

    def _unchanged(self, fetched: Fetched) -> FileReading | None:
        return self._earlier.get(fetched.url) if fetched.status == 304 else None

    def _validated(self, reading: FileReading, fetched: Fetched) -> FileReading:
        if fetched.status == 200 and not fetched.cut:
            given = ((asked, fetched.headers.get(name, "")) for name, asked in _VALIDATORS.items())
            reading.url = fetched.url
            reading.validators = {asked: value for asked, value in given if value and value.isascii()}
        return reading
