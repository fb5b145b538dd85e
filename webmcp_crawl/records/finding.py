"""A rule's verdict."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Source, Tool
from webmcp_crawl.records.version import FORMAT


class Severity(StrEnum):
    """The harm if a finding is true. Compare by `rank`: the values themselves sort as text."""

    INFO = "info"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return _RANKS[self]


class Confidence(StrEnum):
    """How sure the rule is. Compare by `rank`."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS: dict[str, int] = {level: rank for rank, level in enumerate(Severity)}


class Category(StrEnum):
    POISONING = "poisoning"
    SECRETS = "secrets"
    CAPABILITY = "capability"
    CROSS_ORIGIN = "cross-origin"
    LIFECYCLE = "lifecycle"
    QUALITY = "quality"
    COVERAGE = "coverage"


@dataclass(frozen=True, slots=True, kw_only=True)
class Lead:
    """The finding that stands for others with the same cause."""

    fingerprint: str
    confidence: Confidence


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One cause of concern on one page."""

    format: int = FORMAT
    rule: str
    category: Category
    severity: Severity
    confidence: Confidence
    page: str
    origin: str | None = None
    tool: str | None = None
    # The index in the page's `tools` of the version concerned.
    version: int | None = None
    # False for a tool that is only in the code. If the page has it in `unreached`, this is its index there.
    seen: bool = True
    unreached: int | None = None
    path: str | None = None
    message: str
    # The matched text, with invisible characters escaped and secrets masked.
    evidence: str = ""
    fix: str = ""
    source: Source | None = None
    fingerprint: str
    # Set when the run was compared with a baseline.
    baseline: Literal["new", "unchanged"] | None = None
    # The reason given by the suppression that covers it.
    suppression: str | None = None
    # Set where another finding has the same cause and is shown in this one's place.
    folded_into: Lead | None = None
    # The rule ids and fingerprints under which another release or judge reported the same text, where a
    # suppression names them.
    formerly: tuple[str, ...] = ()

    def tool_in(self, page: Page) -> Tool | None:
        """The tool that this is about, in the record of its page."""
        if self.unreached is not None and self.unreached < len(page.unreached):
            return page.unreached[self.unreached]
        return page.tools[self.version or 0] if self.version in range(len(page.tools)) else None
