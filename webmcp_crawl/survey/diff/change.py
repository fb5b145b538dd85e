"""One difference, as `diff --json` and `changes.jsonl` state it."""

from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any

from webmcp_crawl.records.finding import Severity
from webmcp_crawl.records.version import FORMAT
from webmcp_crawl.survey.diff.words import Span

# The cause of an `unknown` that is news. Where sites are screened, a new adopter can be nothing else.
FIRST_WITH_TOOLS = "first-seen-with-tools"


class ChangeType(StrEnum):
    """The keys of `diff --json`, in the order in which people read them."""

    NEW_FINDINGS = "new_findings"
    CHANGED = "changed"
    EXPOSED = "exposed"
    GAINED = "gained"
    LOST = "lost"
    ADDED = "added"
    REMOVED = "removed"
    FIXED_FINDINGS = "fixed_findings"
    UNKNOWN = "unknown"

    @property
    def heading(self) -> str:
        return _HEADINGS[self]


_HEADINGS = {
    ChangeType.NEW_FINDINGS: "New findings",
    ChangeType.CHANGED: "Tools changed",
    ChangeType.EXPOSED: "New exposure",
    ChangeType.GAINED: "Gained WebMCP",
    ChangeType.LOST: "Lost WebMCP",
    ChangeType.ADDED: "Tools added",
    ChangeType.REMOVED: "Tools removed",
    ChangeType.FIXED_FINDINGS: "Fixed findings",
    ChangeType.UNKNOWN: "Unknown",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class FieldChange:
    """One value of a tool. Anything but a string is given as JSON, and None means absent."""

    path: str
    old: str | None = None
    new: str | None = None
    words: tuple[Span, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class PageChange:
    format: int = FORMAT
    type: ChangeType
    page: str
    # In a survey: the night on which the tool, or else the page, was last seen.
    since: str | None = None
    tool: str | None = None
    origin: str | None = None
    # False for a tool that is only in the code.
    seen: bool | None = None
    # `added`, `removed`
    description: str | None = None
    # `changed`
    fields: tuple[FieldChange, ...] | None = None
    # `gained`, `lost`
    tools: tuple[str, ...] | None = None
    # `exposed`
    to_origin: str | None = None
    delivered: bool | None = None
    # `new_findings`, `fixed_findings`. A `changed` with no fields says in `message` what the tool now does.
    rule: str | None = None
    message: str | None = None
    fingerprint: str | None = None
    # Nothing says whether the finding was there before, because no earlier night saw its page, its tool or
    # the fact that it rests on.
    first_seen: bool | None = None
    # `changed` has these three of the finding about the change, and `added` of its worst, from medium up.
    severity: Severity | None = None
    path: str | None = None
    evidence: str | None = None
    # `unknown`
    reason: str | None = None
    cause: str | None = None

    def as_json(self) -> dict[str, Any]:
        """Only the keys that this kind of change has."""
        return {name: value for name in _KEYS if (value := getattr(self, name)) is not None}


_KEYS = [field.name for field in fields(PageChange)]
