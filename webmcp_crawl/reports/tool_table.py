"""The table of what each tool can do: what it reads, writes and sends to, and who can reach it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.records.transport import ANY
from webmcp_crawl.reports.coverage import tool_site
from webmcp_crawl.rules.traits.abilities import Powers, powers
from webmcp_crawl.rules.traits.parties import home
from webmcp_crawl.text.masking import shorten

HEADINGS = ("Reads", "Writes", "Sends to", "Reachable by")
UNKNOWN = "unknown"
MORE_UNKNOWN = "the rest unknown"
LEGEND = (
    "From each tool's text, its code, and any calls that were made. "
    "Unknown means that its handler could not be followed to its end, and is not harmless."
)
_AGENT = "the page's agent"
_ANY_ORIGIN = "any origin"
_ANY_SITE = "any site, by framing it"
MOST_ROWS = 100
_MOST_PHRASES = 8


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolRow:
    name: str
    # Its origin, or the file that `lint` read it from.
    home: str
    seen: bool
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    sends_to: tuple[str, ...]
    # Whether the three above are all that it does. Otherwise an empty one says nothing.
    known: bool
    # Empty where no browser saw the tool.
    reachable_by: tuple[str, ...]

    @property
    def cells(self) -> tuple[tuple[str, ...], ...]:
        """The phrases under each of `HEADINGS`. No cell is left empty."""
        columns = (self.reads, "nothing private"), (self.writes, "nothing"), (self.sends_to, "nowhere")
        does = (
            (facts or (none,)) if self.known else (*facts, MORE_UNKNOWN if facts else UNKNOWN)
            for facts, none in columns
        )
        return *does, self.reachable_by or (UNKNOWN,)


def tool_rows(page: Page) -> list[ToolRow]:
    """A row for each tool of `page.defined`."""
    receivers: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for reach in page.reach:
        receiver = _ANY_SITE if reach.to_origin == ANY else reach.to_origin
        receivers[reach.tool, reach.from_origin].append(receiver)
    return [
        _row(page, tool, powers(page, version), receivers[tool.name, tool.origin])
        for version, tool in enumerate(page.defined)
    ]


def _row(page: Page, tool: Tool, can: Powers, receivers: list[str]) -> ToolRow:
    seen = page.kind == "page" and not tool.from_code
    offered = (_ANY_ORIGIN if origin == ANY else origin.rstrip("/") for origin in tool.exposed_to or ())
    return ToolRow(
        name=shorten(tool.name, 128),
        home=shorten(page.url if page.kind == "listing" else home(page, tool), 200),
        seen=seen,
        reads=_few(can.reads),
        writes=_few(can.writes),
        sends_to=_few(can.sends_to),
        known=can.known,
        reachable_by=_widest((_AGENT, *receivers, *offered)) if seen else (),
    )


def _widest(callers: Iterable[str]) -> tuple[str, ...]:
    """A long list of origins must not crowd out that anyone can reach it."""
    return _few(sorted(callers, key=lambda caller: caller not in (_AGENT, _ANY_SITE, _ANY_ORIGIN)))


def _few(phrases: Iterable[str]) -> tuple[str, ...]:
    distinct = list(dict.fromkeys(phrases))
    kept = [shorten(phrase, 120) for phrase in distinct[:_MOST_PHRASES]]
    return (*kept, "and more") if distinct[_MOST_PHRASES:] else tuple(kept)


class ToolTable:
    """One row for a site's tool on all of its pages. It keeps the tools that can do the most."""

    def __init__(self) -> None:
        self._rows: dict[object, ToolRow] = {}
        self._listed = 0

    def add(self, page: Page, rows: list[ToolRow]) -> None:
        for tool, row in zip(page.defined, rows, strict=True):
            self._listed += 1
            key = self._listed if page.kind == "listing" else (tool_site(page, tool), hash(tool.name))
            self._rows[key] = _joined(self._rows[key], row) if key in self._rows else row
        if len(self._rows) > 20 * MOST_ROWS:
            self._rows = dict(sorted(self._rows.items(), key=lambda item: _rank(item[1]))[: 10 * MOST_ROWS])

    def rows(self) -> tuple[ToolRow, ...]:
        return tuple(sorted(self._rows.values(), key=_rank)[:MOST_ROWS])


def _joined(one: ToolRow, other: ToolRow) -> ToolRow:
    """All that it can do on any page. What the page's code alone left open, a sighting settles."""
    return replace(
        one if one.seen else other,
        reads=_few(one.reads + other.reads),
        writes=_few(one.writes + other.writes),
        sends_to=_few(one.sends_to + other.sends_to),
        known=all(row.known for row in (one, other) if row.seen or not (one.seen or other.seen)),
        reachable_by=_widest(one.reachable_by + other.reachable_by),
    )


def _rank(row: ToolRow) -> tuple[object, ...]:
    shared = _ANY_SITE in row.reachable_by, len(row.reachable_by) > 1
    can = len(row.reads) + len(row.writes) + len(row.sends_to)
    return *(not wide for wide in shared), not row.writes, -can, row.known, row.home, row.name
