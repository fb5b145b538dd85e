"""Tools that bring in other people's text and do not say so."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.traits.results import others_text


@rule(
    category=Category.CAPABILITY,
    severities=(Severity.LOW,),
    precision=Confidence.MEDIUM,
    fix="Add annotations: { untrustedContentHint: true }.",
    cwe=(1427,),
    owasp=("MCP06",),
    bad='name: "get_reviews", annotations: { readOnlyHint: true }',
    good='name: "get_reviews", annotations: { readOnlyHint: true, untrustedContentHint: true }',
)
def missing_untrusted_hint(tool: Tool) -> Iterator[Hit]:
    """A tool returns reviews, messages or other sites' pages, and has no untrustedContentHint.

    Anyone can put instructions in such text. The hint tells the agent to treat it as data.
    """
    if tool.api == "declarative" or tool.annotations.get("untrustedContentHint"):
        return
    if evidence := others_text(tool):
        message = "The tool returns text that others wrote, but it has no untrustedContentHint."
        yield Hit(Severity.LOW, Confidence.MEDIUM, message, "annotations.untrustedContentHint", evidence)
