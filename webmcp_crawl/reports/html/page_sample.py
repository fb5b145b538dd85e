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
from webmcp_crawl.reports.html.finding_groups import NOT_INSPECTED, FindingGroup
from webmcp_crawl.reports.html.limits import Limits
from webmcp_crawl.reports.tally import PageTally


class PageSample(PageTally):
    """Reads the pages once. On the way, gives each group of findings its excerpt."""

    def __init__(self, pages: Iterable[Page], groups: list[FindingGroup], limits: Limits) -> None:
        super().__init__()
        self._limits = limits
        # Already JSON, which takes a fraction of the memory.
        self.pages: list[orjson.Fragment] = []
        self.tool_entries: list[orjson.Fragment] = []
        self.numbers: dict[str, int] = {}
        self.sites: list[str | None] = []
        # How many listed pages are shown without their frames, tools and timeline.
        self.brief = 0
        self._definitions: dict[bytes, int] = {}
        self._pages_of_tool: Counter[bytes] = Counter()
        self._listed: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._first_seen_on: dict[str, list[FindingGroup]] = defaultdict(list)
        for group in groups:
            self._first_seen_on[group.first.page].append(group)
        self._flagged = _flagged_pages(groups, limits.pages)
        for page in pages:
            self.add(page)

    @property
    def pages_of_each_tool(self) -> list[int]:
        return [self._pages_of_tool[identity] for identity in self._definitions]

    def add(self, page: Page) -> None:
        super().add(page)
        identities = [hashlib.blake2b(tool_identity(tool), digest_size=16).digest() for tool in page.tools]
        for group in self._first_seen_on.get(page.url, ()):
            finding = group.first
            if finding.version is not None and 0 <= finding.version < len(page.tools):
                group.excerpt = find_excerpt(page.tools[finding.version], finding.path, finding.evidence)
        kind = self._kind(page)
        if self._listed[kind] < self._limits.pages:
            self._list(page, identities, kind)
        self._count(identities)

    def _kind(self, page: Page) -> str:
        """Each kind has a share of its own, so that a million empty pages crowd out nothing."""
        if page.url in self._flagged:
            return "flagged"
        return "tools" if page.tools else "empty" if page.inspected else "missed"

    def _count(self, identities: list[bytes]) -> None:
        for identity in set(identities):
            known = identity in self._pages_of_tool or identity in self._definitions
            if known or len(self._pages_of_tool) < self._limits.counted_tools:
                self._pages_of_tool[identity] += 1

    def _list(self, page: Page, identities: list[bytes], kind: str) -> None:
        if self._bytes[kind] < self._limits.page_bytes:
            entry = page_entry(page, self._define_tools(page, identities, kind), self._limits)
        else:
            entry = brief_page_entry(page, self._limits) | {"brief": True}
            self.brief += 1
        self.numbers.setdefault(page.url, len(self.pages))
        self.sites.append(entry.get("site"))
        self.pages.append(self._spend(entry, kind))
        self._listed[kind] += 1

    def _define_tools(self, page: Page, identities: list[bytes], kind: str) -> dict[int, int]:
        """A flagged tool is shown even on a page with too many to show."""
        flagged = self._flagged.get(page.url, set())
        versions = sorted(range(len(page.tools)), key=lambda version: version not in flagged)
        definitions = {}
        for version in sorted(versions[: self._limits.tools]):
            identity = identities[version]
            if identity not in self._definitions:
                self._definitions[identity] = len(self.tool_entries)
                self.tool_entries.append(self._spend(tool_entry(page.tools[version], self._limits), kind))
            definitions[version] = self._definitions[identity]
        return definitions

    def _spend(self, entry: object, kind: str) -> orjson.Fragment:
        # Decoding drops the spare room that orjson leaves in its buffers.
        json = orjson.dumps(entry).decode()
        self._bytes[kind] += len(json)
        return orjson.Fragment(json)


def _flagged_pages(groups: list[FindingGroup], limit: int) -> dict[str, set[int | None]]:
    """The pages to list for their findings, with the versions concerned: one of each group, then the rest."""
    groups = [group for group in groups if group.first.rule != NOT_INSPECTED]
    firsts = (group.places[0] for group in groups)
    others = (place for group in groups for place in islice(group.places, 1, None))
    flagged: dict[str, set[int | None]] = {}
    for place in chain(firsts, others):
        if place.page in flagged or len(flagged) < limit:
            flagged.setdefault(place.page, set()).add(place.version)
    return flagged
