"""Hints that are meant to be off, and that a browser takes to be on."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.traits.words import vocabulary

_NO = vocabulary("false no off 0")
_UNASKED = {
    "readOnlyHint": "so an agent may call the tool without asking",
    "autosubmit": "so an agent can submit the form without the person",
}


@rule(
    category=Category.CAPABILITY,
    severities=(Severity.LOW, Severity.MEDIUM),
    fix="Give the hint as the boolean false, or leave it out. Remove toolautosubmit to turn it off.",
    cwe=(704,),
    owasp=("MCP02",),
    bad='annotations: { readOnlyHint: "false" }',
    good="annotations: { readOnlyHint: false }",
)
def misread_hint(tool: Tool) -> Iterator[Hit]:
    """A hint is the text "false", which is true to a browser.

    Any text but the empty one sets a hint, and toolautosubmit is on whatever its value. It is medium for
    readOnlyHint and toolautosubmit, which let an agent act without asking.
    """
    for name, text in tool.annotation_texts.items():
        if (name in _UNASKED or name.endswith("Hint")) and is_misread(tool, name):
            written = "toolautosubmit" if name == "autosubmit" else name
            harm = f", {_UNASKED[name]}" if name in _UNASKED else ""
            message = f'{written:.80} is the text "{text.strip()}", which is true to a browser{harm}.'
            severity = Severity.MEDIUM if harm else Severity.LOW
            yield Hit(severity, Confidence.HIGH, message, f"annotations.{name[:100]}", text.strip())


def is_misread(tool: Tool, hint: str) -> bool:
    return tool.annotation_texts.get(hint, "").strip().lower() in _NO
