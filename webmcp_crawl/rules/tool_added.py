"""Tools that the baseline does not have."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.abilities import abilities
from webmcp_crawl.text.masking import shorten


@rule(
    category=Category.LIFECYCLE,
    severities=(Severity.INFO,),
    fix="Review what the tool lets an agent do. If it is meant, make this run the baseline.",
    owasp=("MCP02",),
    bad="baseline: search_products; now: search_products, place_order",
    good="baseline: search_products; now: search_products",
)
def tool_added(view: PageView) -> Iterator[Hit]:
    """The site hands agents a tool that it did not have in the baseline.

    It is a note for the reviewer, and says what the tool can do as far as its text tells. A tool that only
    moved to another page is not new. One that is only in the code counts if the baseline read the code too.
    """
    if (baseline := view.baseline) is None:
        return
    for version, tool in enumerate(view.page.defined):
        if tool.name not in baseline.names and (baseline.code_searched or not tool.from_code):
            message = f"The tool is new since the baseline. {abilities(tool)}"
            yield Hit(
                Severity.INFO, Confidence.HIGH, message, None, shorten(tool.description, 300), version=version
            )
