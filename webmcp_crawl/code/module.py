"""One script, source file or document."""

import hashlib
import re
import threading
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

from cachetools import LRUCache

from webmcp_crawl.code import signs
from webmcp_crawl.code.limits import Deadline
from webmcp_crawl.code.syntax import Grammar, Syntax
from webmcp_crawl.records.tool import Source

# A component is markup with scripts and expressions in it, as Vue, Svelte and Astro write it.
Kind = Literal["javascript", "typescript", "tsx", "json", "html", "component"]
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:/|(?:about|blob|data):", re.IGNORECASE)
_BLOCK = 4096
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_ALL_BUT_FOUR_BYTE_LEADS = bytes(range(0xF0))
# The bytes of script whose trees are kept for the next use.
_KEPT_BYTES = 3 << 20
_trees: LRUCache[tuple[bytes, "ScriptRange"], Syntax] = LRUCache(
    _KEPT_BYTES, lambda tree: len(tree.data) + (1 << 14)
)
_trees_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class ScriptRange:
    """The bytes of a module that are one script."""

    start: int
    end: int
    grammar: Grammar


@dataclass(frozen=True, slots=True)
class Chunk:
    """A script that a module may load later."""

    url: str
    # False where the URL was pieced together from a bundler's table. A guess that is not there is no gap.
    certain: bool = True


@dataclass(frozen=True, eq=False)
class Module:
    """Holds the text and no syntax tree, so it is cheap to keep for a run. Any thread may use it."""

    # For a file of a source tree, its relative POSIX path.
    url: str
    kind: Kind
    data: bytes = field(repr=False)
    scripts: tuple[ScriptRange, ...] = ()
    # The absolute URLs of static imports, and of a document's `<script src>`.
    imports: tuple[str, ...] = ()
    chunks: tuple[Chunk, ...] = ()
    # The path of a document's `<base>`, without its last slash.
    base_path: str = ""
    # It loads code from a URL that could not be worked out.
    loads_unknown: bool = False
    # Which limit kept it from being read in full, as words that go on from its URL.
    unread: str | None = None
    # What `find_definitions` has found in it, for the next page that loads it.
    readings: list[Any] = field(default_factory=list, repr=False)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(repr((self.url, self.kind)).encode() + self.data).digest()

    @cached_property
    def names_webmcp(self) -> bool:
        return signs.names_webmcp(self.data)

    @property
    def is_file(self) -> bool:
        return not _SCHEME.match(self.url)

    @property
    def is_served(self) -> bool:
        return not self.is_file and not self.url.startswith("file:")

    def syntax(self, span: ScriptRange, deadline: Deadline) -> Syntax:
        key = self.digest, span
        with _trees_lock:
            found = _trees.get(key)
        if found is None:
            found = Syntax(self.url, self.data[span.start : span.end], span.start, span.grammar, deadline)
            # The cache refuses a tree that is larger than all of it.
            with _trees_lock, suppress(ValueError):
                _trees[key] = found
        return found

    def source(self, offset: int) -> Source:
        line = bisect_right(self._line_starts, offset)
        column = self._units_before(offset) - self._units_before(self._line_starts[line - 1]) + 1
        if self.is_file:
            return Source(
                url=self.url, line=line, column=column, file=self.url, file_line=line, file_column=column
            )
        return Source(url=self.url, line=line, column=column)

    def offset(self, source: Source) -> int | None:
        """The byte at a position that `source` gave, or the browser."""
        if not source.line or not source.column or source.line > len(self._line_starts):
            return None
        start = self._line_starts[source.line - 1]
        wanted = self._units_before(start) + source.column - 1
        return bisect_right(range(len(self.data)), wanted, start, key=self._units_before) - 1

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(b"\n", self.data))]

    @cached_property
    def _units_before_block(self) -> list[int]:
        blocks = (self.data[at : at + _BLOCK] for at in range(0, len(self.data), _BLOCK))
        return list(accumulate(map(_units, blocks), initial=0))

    def _units_before(self, offset: int) -> int:
        block = offset // _BLOCK
        return self._units_before_block[block] + _units(self.data[block * _BLOCK : offset])


def _units(data: bytes) -> int:
    """Browsers, source maps and SARIF all count columns in UTF-16 units."""
    return len(data.translate(None, _CONTINUATION_BYTES)) + len(
        data.translate(None, _ALL_BUT_FOUR_BYTE_LEADS)
    )
