"""A tab as the agent knows it: by number, and with each tool offered or withheld."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from webmcp_crawl.drive.review import Review
from webmcp_crawl.drive.tab import Tab
from webmcp_crawl.live.bridge import firewall
from webmcp_crawl.live.bridge.quarantine import Quarantine
from webmcp_crawl.live.names import offered_name
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.tool import Tool

_MOST_OFFERED = 200
_LATE = "not-inspected: this pop-up ran before it could be watched; reload it"


@dataclass(frozen=True, slots=True)
class Offer:
    version: int
    tool: Tool
    schema: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Withheld:
    version: int
    label: str
    reasons: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ToolDecisions:
    """The active tools of a tab, by the name that each has or would have in the bridge."""

    review: Review
    offers: dict[str, Offer]
    withheld: dict[str, Withheld]


@dataclass(eq=False)
class GuardedTab:
    id: int
    tab: Tab
    quarantine: Quarantine
    limit: int
    # Findings on calls, which all tabs share: opening the page again must not clear a tool's name.
    observed: list[Finding]
    # A pop-up, whose scripts ran before the capture began.
    late: bool = False
    _verdict: ToolDecisions | None = None
    _observations: int = 0
    # The versions whose text is in quarantine.
    tainted: set[int] = field(default_factory=set)
    _names: dict[tuple[str | None, str, int], str] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return self.tab.page.url

    @property
    def shown_url(self) -> str:
        return self.tab.redactor.shorten(self.url, 500)

    @property
    def document(self) -> tuple[str, str | None]:
        """An identity for the present document, which changes with every load."""
        top = self.tab.capture.top
        return self.tab.target_id, top.id if top else None

    def observe(self, findings: list[Finding]) -> None:
        known = {finding.fingerprint for finding in self.observed}
        self.observed += [replace(each, version=None) for each in findings if each.fingerprint not in known]

    async def judge(self) -> ToolDecisions:
        """Lint the page as it is now, and decide which of its tools are offered."""
        review = await self.tab.review()
        if (
            not self._verdict
            or self._verdict.review is not review
            or self._observations != len(self.observed)
        ):
            self._verdict, self._observations = self._decide(review), len(self.observed)
        return self._verdict

    async def is_spoiled(self) -> bool:
        """Whether it is hung, or its capture has a gap that no later page would close."""
        page = (await self.judge()).review.page
        if self.late or firewall.has_lasting_gap(page):
            return True
        return not page.inspected and not await self.tab.responds()

    async def may_show_withheld_text(self) -> bool:
        """Whether one of its present documents is of an origin that had a tool withheld here."""
        page = (await self.judge()).review.page
        origins = {page.tools[version].origin for version in self.tainted}
        return self.late or any(frame.active and frame.origin in origins for frame in page.frames)

    def _decide(self, review: Review) -> ToolDecisions:
        verdict, seen = ToolDecisions(review, {}, {}), Counter[tuple[str | None, str]]()
        for version, tool in enumerate(review.page.tools):
            reasons = firewall.objections(review, tool, self.observed)
            # Also for a tool that has gone again: the page can still show its text.
            if reasons and version not in self.tainted:
                self.tainted.add(version)
                self.quarantine.add(firewall.own_words(tool))
            if not tool.active:
                continue
            seen[tool.origin, tool.name] += 1
            name = self._name(tool, seen[tool.origin, tool.name])
            schema = None if reasons else firewall.offered_schema(tool, self.limit)
            if self.late:
                reasons = [_LATE]
            elif not reasons and schema is None:
                reasons = ["its schema is too large, or not of a shape that MCP can carry"]
            elif not reasons and len(verdict.offers) >= _MOST_OFFERED:
                reasons = [f"the page has more than {_MOST_OFFERED} tools"]
            if reasons or schema is None:
                verdict.withheld[name] = Withheld(version, firewall.label(review, version), tuple(reasons))
            else:
                verdict.offers[name] = Offer(version, tool, schema)
        return verdict

    def _name(self, tool: Tool, ordinal: int) -> str:
        """A name is never handed on, so no other origin can step into one that the agent has learned."""
        key = tool.origin, tool.name, ordinal
        if key not in self._names:
            self._names[key] = offered_name(tool.name, self._names.values(), f"tab-{self.id}_")
        return self._names[key]
