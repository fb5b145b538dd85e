"""A change in the words that the terminal and the dashboard both show."""

from dataclasses import dataclass, replace

from webmcp_crawl.records.finding import Severity
from webmcp_crawl.survey.diff.change import ChangeType, FieldChange, PageChange
from webmcp_crawl.survey.diff.words import Span, abridged, excerpt
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import same_site
from webmcp_crawl.text.visible import visible

_MOST_NAMES = 5
_MOST_FIELDS = 6


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownChange:
    """Everything that is shown of a change, apart from its page. Each text is masked, cut and escaped."""

    severity: Severity | None
    headline: str
    tool: str
    first_seen: bool
    # A finding's message, a tool's description, or why a page is unknown.
    text: str
    # Empty if the other parts show it already.
    evidence: str
    # Each has only its `path` and `words`.
    fields: tuple[FieldChange, ...]
    more_fields: int

    def without_context(self) -> "ShownChange":
        """The edits alone, with "…" for the unchanged words around them."""

        def edits(field: FieldChange) -> FieldChange:
            return replace(
                field, words=tuple(Span("same", " …") if w.op == "same" else w for w in field.words)
            )

        return replace(self, fields=tuple(map(edits, self.fields)))


def describe(change: PageChange, most_fields: int = _MOST_FIELDS) -> ShownChange:
    evidence, path = change.evidence or "", change.path or ""
    # The field that the finding is about comes first, so that harmless ones cannot push it out.
    ordered = sorted(change.fields or (), key=lambda field: not path.startswith(field.path))
    fields = tuple(
        FieldChange(path=shown(field.path, 120), words=tuple(abridged(field.words, evidence)))
        for field in ordered[:most_fields]
    )
    text = excerpt(change.message or change.description or change.reason or "", evidence)
    added = [word.text for field in fields for word in field.words if word.op == "added"]
    repeats = evidence == change.tool or any(
        evidence in one for one in (*added, change.description and text) if one
    )
    # Below high, the evidence of a changed tool is merely its new value.
    minor = bool(fields) and (change.severity or Severity.INFO).rank < Severity.HIGH.rank
    return ShownChange(
        severity=change.severity,
        headline=_headline(change) + (" (in the code)" if change.seen is False else ""),
        tool=shown(change.tool or "", 80),
        first_seen=bool(change.first_seen),
        text=text,
        evidence="" if repeats or minor else shown(evidence, 1000),
        fields=fields,
        more_fields=len(ordered) - len(fields),
    )


def shown(text: str, limit: int) -> str:
    return visible(shorten(text, limit))


def _headline(change: PageChange) -> str:
    """It names no origin of the page's own site, so that one change reads the same on many sites."""
    if change.type is ChangeType.UNKNOWN:
        return shown(change.cause or "not compared", 80)
    if change.tools is not None:
        names = ", ".join(shown(name, 60) for name in change.tools[:_MOST_NAMES])
        return names + (f" and {rest:,} more" if (rest := len(change.tools[_MOST_NAMES:])) else "")
    tool = shown(change.tool or "", 80)
    if tool and change.origin and not same_site(change.origin, change.page):
        tool += f" of {shown(change.origin, 270)}"
    if change.rule:
        return shown(change.rule, 80) + (f" in {tool}" if tool else "")
    if change.to_origin is not None:
        receiver = "the page" if same_site(change.to_origin, change.page) else shown(change.to_origin, 270)
        return f"{tool} is {'delivered' if change.delivered else 'exposed'} to {receiver}"
    return tool
