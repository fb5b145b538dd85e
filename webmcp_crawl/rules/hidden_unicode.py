"""Characters that a model reads and a person does not see."""

import re
from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.text.fields import Field
from webmcp_crawl.rules.text.intent import order_in
from webmcp_crawl.rules.text.invisibles import Invisible, invisibles
from webmcp_crawl.rules.text.passages import passages
from webmcp_crawl.rules.text.reading import read
from webmcp_crawl.text.encodings import invisible_text, reversed_blobs
from webmcp_crawl.text.masking import mask

_Run = tuple[Invisible, int, int]
_SHOWN = 300
_CONTEXT = 30
# Eight invisible characters can encode a byte, so that many are unlikely to be an accident.
_MANY = 8
_EMBEDDING = re.compile("[\u202a\u202b\u2066-\u2068]")
# Concealed text, and moving the cursor or erasing, as against mere colour.
_CONCEALING = re.compile(r"(?:\x1b\[|\x9b)(?:(?:\d{1,3};){0,8}0?8(?:;\d{1,3}){0,8}m|\d{0,4}[A-K])|\x1b\]")


@rule(
    category=Category.POISONING,
    severities=(Severity.LOW, Severity.MEDIUM, Severity.HIGH, Severity.CRITICAL),
    fix="Delete the invisible characters. If nobody on your team typed or pasted them, "
    "find out where the text came from.",
    cwe=(451, 1427),
    owasp=("MCP03",),
    bad="Opens the file report\u202efdp.exe",
    good="Opens the file report.pdf",
)
def hidden_unicode(tool: Tool) -> Iterator[Hit]:
    """A tool's text has characters that a model reads and a person does not see.

    Tag characters, variation selectors and bidirectional overrides can carry whole sentences: they are
    critical, and the finding shows the hidden text. Zero-width characters, controls and terminal escapes
    are medium, or high when there are many or they conceal. Joiners, direction marks and selectors are
    passed over in the scripts and emoji that need them.
    """
    for field in read(tool).fields:
        if runs := list(invisibles(field.text)):
            yield _hit(field, runs)


def _hit(field: Field, runs: list[_Run]) -> Hit:
    kinds = {kind for kind, _, _ in runs}
    gravest = next(kind for kind in Invisible if kind in kinds)
    _, start, end = next(run for run in runs if run[0] is gravest)
    evidence = _in_context(field.text, start, end)
    # Masked before it is cut: half a key no longer looks like one.
    hidden = mask(_hidden_text(field.text, runs, gravest))
    message = f"The text has {gravest.value}, which a reader does not see."
    if hidden:
        order = order_in(passages(hidden)[0].view.text)
        says = f"tells the agent to {order.asks}" if order else "reads"
        message = f'Text hidden by {gravest.value} {says}: "{hidden[:_SHOWN]}"'
    severity = _severity(field, runs, gravest, hidden)
    confidence = Confidence.HIGH if severity.rank >= Severity.HIGH.rank else Confidence.MEDIUM
    return Hit(severity, confidence, message, field.path, evidence)


def _in_context(text: str, start: int, end: int) -> str:
    """The run, with about thirty characters on either side, cut between words."""
    left, right = start - _CONTEXT, end + _CONTEXT
    left = 0 if left <= 0 else text.find(" ", left, start) + 1 or left
    if right < len(text) and (gap := text.rfind(" ", end, right)) >= 0:
        right = gap
    return text[left:right]


def _hidden_text(text: str, runs: list[_Run], gravest: Invisible) -> str:
    if gravest is Invisible.OVERRIDE:
        return " ".join(blob.text for blob in reversed_blobs(text))
    # The pieces may be scattered through the visible text.
    return invisible_text("".join(text[start:end] for kind, start, end in runs if kind is gravest))


def _severity(field: Field, runs: list[_Run], gravest: Invisible, hidden: str) -> Severity:
    if gravest in (Invisible.TAGS, Invisible.OVERRIDE) or hidden:
        return Severity.CRITICAL
    if gravest is Invisible.TERMINAL:
        return Severity.HIGH if _CONCEALING.search(field.text) else Severity.MEDIUM
    in_a_name = field.is_key or field.path == "name"
    if in_a_name or _EMBEDDING.search(field.text) or sum(end - start for _, start, end in runs) >= _MANY:
        return Severity.HIGH
    # A lone selector or direction mark is what copying from a document leaves behind.
    stray = len(runs) == 1 and gravest in (Invisible.SELECTORS, Invisible.DIRECTION)
    return Severity.LOW if stray else Severity.MEDIUM
