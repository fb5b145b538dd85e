"""All the code of a document: the files that the browser loaded, and the chunks that those name."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from cachetools import LRUCache

from webmcp_crawl.code.definitions import Definitions, Unread, find_definitions
from webmcp_crawl.code.limits import MAX_FILES, MAX_IMPORT_DEPTH, MAX_TOTAL_BYTES
from webmcp_crawl.code.module import Chunk, Module
from webmcp_crawl.code.parsing import parse
from webmcp_crawl.text.origins import site_of

T = TypeVar("T")
_KEPT_BYTES = 64 << 20
_OVERHEAD = 2048
_MARKUP = re.compile(rb"\s*<")


class LoadedFile(NamedTuple):
    url: str
    # In UTF-8. None if the browser has not kept it.
    data: bytes | None
    is_markup: bool


class NoScript(NamedTuple):
    """Why a URL gave no script, in words that go on from the URL."""

    reason: str
    # The site says that there is no such file. Otherwise there may be one that the scan could not get.
    absent: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class DocumentCode:
    url: str
    files: tuple[LoadedFile, ...]
    # URLs that the browser has asked for in vain, or that it has under the address that they redirect to.
    tried: frozenset[str] = frozenset()
    # More scripts to read with it, although nothing may name them.
    further: tuple[str, ...] = ()


FetchScript = Callable[[str], Awaitable[bytes | NoScript]]


class CodeReader:
    """Make one for a run: it fetches and parses each script once, as far as its memory goes."""

    def __init__(self, fetch_seconds: float) -> None:
        """The chunks of one document are fetched within `fetch_seconds`."""
        self._fetch_seconds = fetch_seconds
        self._worker = ThreadPoolExecutor(1, "code")
        self._parsed: LRUCache[tuple[str, bytes], Module] = LRUCache(_KEPT_BYTES, _size)
        self._fetched: LRUCache[tuple[str, str], Module | NoScript] = LRUCache(_KEPT_BYTES, _size)
        self._fetching: dict[tuple[str, str], asyncio.Task[Module | NoScript]] = {}

    async def read(self, code: DocumentCode, fetch: FetchScript, reach: str) -> Definitions:
        """What `fetch` gives is shared among the documents with the same `reach`."""
        loaded = await self.off_the_loop(lambda: [self._parse(f) for f in code.files if f.data is not None])
        gathering = _Gathering(code, loaded)
        deadline = asyncio.get_running_loop().time() + self._fetch_seconds
        for _ in range(MAX_IMPORT_DEPTH):
            if not (wanted := gathering.wanted()):
                break
            await self._fetch_all(wanted, gathering, lambda url: self._fetch(url, fetch, reach), deadline)
        for chunk in gathering.wanted():
            gathering.add(chunk, NoScript(f"is more than {MAX_IMPORT_DEPTH} imports away from the page"))
        found = await self.off_the_loop(lambda: find_definitions(gathering.modules.values()))
        unread = (*gathering.unread, *found.unread)
        return replace(found, unread=unread, accounted=found.accounted and not unread)

    async def _fetch_all(
        self,
        chunks: Sequence[Chunk],
        gathering: "_Gathering",
        fetch: Callable[[str], Awaitable[Module | NoScript]],
        deadline: float,
    ) -> None:
        waiting = iter(chunks)

        async def work() -> None:
            for chunk in waiting:
                found: Module | NoScript = gathering.past_limit() or NoScript("was not fetched in time")
                if not gathering.past_limit() and asyncio.get_running_loop().time() < deadline:
                    gathering.requests += 1
                    try:
                        async with asyncio.timeout_at(deadline):
                            found = await fetch(chunk.url)
                    except TimeoutError:
                        pass
                gathering.add(chunk, found)

        await asyncio.gather(*(work() for _ in range(min(6, len(chunks)))))

    async def _fetch(self, url: str, fetch: FetchScript, reach: str) -> Module | NoScript:
        key = reach, url

        async def download() -> Module | NoScript:
            try:
                data = await fetch(url)
                if isinstance(data, NoScript):
                    found: Module | NoScript = data
                elif _MARKUP.match(data):
                    # A single-page app's host answers every unknown path with the front page.
                    found = NoScript("came back as HTML", absent=True)
                else:
                    found = await self.off_the_loop(lambda: self._parse(LoadedFile(url, data, False)))
                self._fetched[key] = found
                return found
            finally:
                del self._fetching[key]

        if (known := self._fetched.get(key)) is not None:
            return known
        if key not in self._fetching:
            self._fetching[key] = asyncio.ensure_future(download())
        return await asyncio.shield(self._fetching[key])

    def _parse(self, file: LoadedFile) -> Module:
        data = file.data or b""
        key = file.url, hashlib.sha256(data).digest()
        if (module := self._parsed.get(key)) is None:
            module = self._parsed[key] = parse(file.url, data, "html" if file.is_markup else None)
        return module

    async def off_the_loop(self, work: Callable[[], T]) -> T:
        """Runs work on syntax trees, which all share one thread."""
        return await asyncio.get_running_loop().run_in_executor(self._worker, work)


def _size(kept: Module | NoScript) -> int:
    return _OVERHEAD + (len(kept.data) if isinstance(kept, Module) else 0)


class _Gathering:
    """The files of one document so far, and which to fetch next."""

    def __init__(self, code: DocumentCode, loaded: Sequence[Module]) -> None:
        self.modules = {module.url: module for module in loaded}
        self.unread: list[Unread] = []
        self.requests = 0
        self._known = {*self.modules, *code.tried}
        self._bytes = sum(len(module.data) for module in loaded)
        self._next = [Chunk(url) for url in code.further]
        for file in code.files:
            if file.data is None and file.is_markup:
                # Asking for a page again could repeat what it does.
                self.unread.append(Unread(file.url, "was not kept by the browser"))
            elif file.data is None:
                self._next.append(Chunk(file.url))
        # A tag or a widget that has nothing to do with WebMCP is not followed into its chunks.
        scripts = {site_of(module.url) for module in loaded if module.kind != "html"}
        own = {site_of(code.url), *(site_of(module.url) for module in loaded if module.names_webmcp)}
        followed = own if site_of(code.url) in scripts else own | scripts
        for module in loaded:
            if site_of(module.url) in followed:
                self._next += _named_by(module)

    def wanted(self) -> list[Chunk]:
        """Each new URL once, those that are certain first."""
        wanted, self._next = sorted(self._next, key=lambda chunk: not chunk.certain), []
        new = []
        for chunk in wanted:
            if chunk.url not in self._known:
                self._known.add(chunk.url)
                new.append(chunk)
        return new

    def past_limit(self) -> NoScript | None:
        if self.requests >= MAX_FILES:
            return NoScript(f"is past the limit of {MAX_FILES:,} chunks for a page")
        if self._bytes >= MAX_TOTAL_BYTES:
            return NoScript(f"is past the limit of {MAX_TOTAL_BYTES >> 20} MiB of code for a page")
        return None

    def add(self, chunk: Chunk, found: Module | NoScript) -> None:
        if isinstance(found, Module):
            self.modules[found.url] = found
            self._bytes += len(found.data)
            self._next += _named_by(found)
        elif chunk.certain or not found.absent:
            self.unread.append(Unread(chunk.url, found.reason))


def _named_by(module: Module) -> Iterable[Chunk]:
    # The browser has decided which of a document's own scripts to load.
    imports = module.imports if module.kind != "html" else ()
    return (*map(Chunk, imports), *module.chunks)
