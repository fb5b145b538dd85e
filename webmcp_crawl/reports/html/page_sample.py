"""A run's pages: all of them counted, and as many listed as the limits allow."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, islice

import orjson

from webmcp_crawl.records.page import Page
from webmcp_crawl.reports.html.entries import (
    brief_page_entry,
    page_entry,
    tool_entry,
    tool_identity,
)
from webmcp_crawl.reports.html.excerpt import find_excerpt
from webmcp_crawl.reports.html.finding_groups import NOT_INSPECTED, FindingGroup, Occurrence
from webmcp_crawl.reports.html.limits import Limits
from webmcp_crawl.reports.tally import PageTally
from webmcp_crawl.reports.tool_table import ToolRow, ToolTable, tool_rows


class PageSample(PageTally):
    """Reads the pages once. On the way, ties each finding to its page, its tool and its excerpt."""

    def __init__(self, pages: Iterable[Page], groups: list[FindingGroup], limits: Limits) -> None:
        self._limits = limits
        # Already JSON, which takes a fraction of the memory.
        self.pages: list[orjson.Fragment] = []
        self.tool_entries: list[orjson.Fragment] = []
        self.sites: list[str | None] = []
        # How many listed pages are shown without their frames, tools and timeline.
        self.brief = 0
        self._definitions: dict[bytes, int] = {}
        self._pages_of_tool: Counter[bytes] = Counter()
        self._listed: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._places: dict[str, list[Occurrence]] = defaultdict(list)
        for place in (place for group in groups for place in group.places):
            self._places[place.finding.page].append(place)
        self.table = ToolTable()
        self._flagged = _flagged_pages(groups, limits.pages)
        super().__init__(pages)

    @property
    def pages_of_each_tool(self) -> list[int]:
        return [self._pages_of_tool[identity] for identity in self._definitions]

    def add(self, page: Page) -> None:
        super().add(page)
        kind = self._kind(page)
        listed = self._listed[kind] < self._limits.pages
        if page.screened and not listed:
            return
        identities = [hashlib.blake2b(tool_identity(tool), digest_size=8).digest() for tool in page.defined]
        rows = tool_rows(page)
        self.table.add(page, rows)
        for place in self._places.get(page.url, ()):
            _tie(place, page, len(self.pages) if listed else None)
        if listed:
            self._list(page, identities, rows, kind)
        self._count(identities)

    def _kind(self, page: Page) -> str:
        """Each kind has a share of its own, so that a million empty pages crowd out nothing."""
        if page.screened:
            return "screened"
        if page.url in self._flagged:
            return "flagged"
        return "tools" if page.defined else "empty" if page.inspected else "missed"

    def _count(self, identities: list[bytes]) -> None:
        for identity in set(identities):
            known = identity in self._pages_of_tool or identity in self._definitions
            if known or len(self._pages_of_tool) < self._limits.counted_tools:
                self._pages_of_tool[identity] += 1

    def _list(self, page: Page, identities: list[bytes], rows: list[ToolRow], kind: str) -> None:
        if self._bytes[kind] < self._limits.page_bytes:
            entry = page_entry(page, self._define_tools(page, identities, kind), rows, self._limits)
        else:
            entry = brief_page_entry(page, self._limits) | {"brief": True}
            self.brief += 1
        self.sites.append(entry.get("site"))
        self.pages.append(self._spend(entry, kind))
        self._listed[kind] += 1

    def _define_tools(self, page: Page, identities: list[bytes], kind: str) -> dict[int, int]:
        """A flagged tool is shown even on a page with too many to show."""
        flagged, tools = {place.version for place in self._places.get(page.url, ())}, page.defined
        versions = sorted(range(len(tools)), key=lambda version: version not in flagged)
        definitions = {}
        for version in sorted(versions[: self._limits.tools]):
            identity = identities[version]
            if identity not in self._definitions:
                self._definitions[identity] = len(self.tool_entries)
                entry = tool_entry(tools[version], self._limits) | {"id": identity.hex()}
                self.tool_entries.append(self._spend(entry, kind))
            definitions[version] = self._definitions[identity]
        return definitions

    def _spend(self, entry: object, kind: str) -> orjson.Fragment:
        # Decoding drops the spare room that orjson leaves in its buffers.
        json = orjson.dumps(entry).decode()
        self._bytes[kind] += len(json)
        return orjson.Fragment(json)


def _tie(place: Occurrence, page: Page, number: int | None) -> None:
    """Several records can have one address, as after `lint` of two runs. The one with the evidence wins."""
    finding, tool = place.finding, place.finding.tool_in(page)
    if tool and not tool.name.startswith((finding.tool or "").removesuffix("…")):
        tool = None
    calls = page.calls if (finding.path or "").startswith("result") else ()
    results = [call.result for call in calls if call.version == finding.version]
    excerpt = find_excerpt(tool, finding.path, finding.evidence, results) if tool else None
    had = bool(place.excerpt and place.excerpt.match), place.version is not None, place.page is not None
    if (bool(excerpt and excerpt.match), tool is not None, number is not None) > had:
        version = finding.version if finding.unreached is None else len(page.tools) + finding.unreached
        place.page, place.version, place.excerpt = number, version if tool else None, excerpt


def _flagged_pages(groups: list[FindingGroup], limit: int) -> set[str]:
    """The pages to list for their findings: one of each group, then the rest."""
    groups = [group for group in groups if group.shared.rule != NOT_INSPECTED]
    firsts = (group.places[0] for group in groups)
    others = (place for group in groups for place in islice(group.places, 1, None))
    return set(islice(dict.fromkeys(place.finding.page for place in chain(firsts, others)), limit))
