"""One pass over a file's bytes for everything that the screen looks for.

Python's `re` takes several times as long over a bundle as fetching it does. Hyperscan finds the few places
that matter at gigabytes a second, and `re` then reads only those.
"""

import contextlib
import re
import threading
from enum import IntEnum
from functools import cache

import hyperscan

from webmcp_crawl.code import signs

MOST_HITS = 20_000


class Mark(IntEnum):
    MENTION = 0
    ALLOW = 1
    FILE = 2
    IMPORT = 3
    ELEMENT = 4
    LOADER = 5
    WEBPACK = 6
    OLD_WEBPACK = 7
    CONTAINER = 8


# Each ends where `references.py` begins to read. A match may prove to be nothing.
_PATTERNS = {
    # Hyperscan has no lookahead, so without it this is a little wider than the sign itself.
    Mark.MENTION: "(?i)" + re.sub(r"\(\?!\w+\)", "", signs.MENTION),
    Mark.ALLOW: r"""allow["'`]? ?[=:,] ?\\?["'`]""",
    Mark.FILE: r"""\.m?js[\\"'`?#]""",
    Mark.IMPORT: r"""(from ?|import ?\(? ?)["'`][./h]""",
    Mark.ELEMENT: r"""createElement\(["'`](script|iframe|SCRIPT|IFRAME)""",
    Mark.LOADER: r"""["']script["'], ?["']|<script[ \\]""",
    Mark.WEBPACK: r"\.u ?= ?(function ?\(|\(?[\w$]{1,12}\)? ?=>)",
    Mark.OLD_WEBPACK: r"""\.p ?\+ ?["']""",
    Mark.CONTAINER: r"""["'](GTM|GT|G|AW)-[A-Z0-9]{4,14}[\\"']""",
}


@cache
def _database(_thread: int) -> hyperscan.Database:
    """Each thread has its own, since a database has room for one search at a time."""
    database = hyperscan.Database()
    patterns = [each.encode() for each in _PATTERNS.values()]
    database.compile(expressions=patterns, ids=list(map(int, _PATTERNS)))
    return database


def search(data: bytes) -> list[tuple[int, int]]:
    """The mark and the end of each match, up to `MOST_HITS` of them."""
    hits: list[tuple[int, int]] = []

    def found(mark: int, _start: int, end: int, _flags: int, _context: object) -> bool:
        hits.append((mark, end))
        return len(hits) >= MOST_HITS

    with contextlib.suppress(hyperscan.ScanTerminated):
        _database(threading.get_ident()).scan(data, found)
    return hits
