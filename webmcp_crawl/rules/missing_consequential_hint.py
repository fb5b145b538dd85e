"""Weighty tools that do not say so."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.traits.effect import effect

# A false readOnlyHint is readonly-mismatch's to report.
_SETTLED_BY = ("consequentialHint", "readOnlyHint")


@rule(
    category=Category.CAPABILITY,
    severities=(Severity.LOW,),
    precision=Confidence.MEDIUM,
    fix="Add annotations: { consequentialHint: true }, and have the page ask before it acts.",
    cwe=(356,),
    owasp=("MCP02",),
    bad='name: "place_order"',
    good='name: "place_order", annotations: { consequentialHint: true }',
)
def missing_consequential_hint(tool: Tool) -> Iterator[Hit]:
    """A tool pays, books, deletes, sends or unlocks, and has no consequentialHint.

    The hint tells an agent to ask the person first. MCP's destructiveHint does not stand in for it, since no
    browser reads that.
    """
    does = effect(tool)
    if (
        does.act.consequential
        and tool.api != "declarative"
        and not any(map(tool.annotations.get, _SETTLED_BY))
    ):
        message = f"The tool {does.act}, but it has no consequentialHint."
        if tool.annotations.get("destructiveHint"):
            message += " Browsers ignore its destructiveHint."
        yield Hit(Severity.LOW, Confidence.MEDIUM, message, "annotations.consequentialHint", does.evidence)
