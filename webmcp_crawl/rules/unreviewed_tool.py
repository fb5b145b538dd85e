"""The finding for a rule that raised an exception."""

from collections.abc import Iterable
from typing import Any

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.rules.rule import Hit, PageView, Rule, rule


@rule(
    category=Category.COVERAGE,
    severities=(Severity.HIGH,),
    fix="Read the tool yourself, and report the error to the author of the rule that failed.",
    cwe=(755,),
    owasp=("MCP08",),
)
def unreviewed_tool(view: PageView) -> Iterable[Hit]:
    """A rule failed on this tool or page, so its verdict is missing.

    Text that crashes a rule would otherwise pass as clean. The other rules still ran.
    """
    return ()  # Only the engine sees a rule fail; it reports `failure` under this rule.


def failure(failed: Rule[Any], error: Exception) -> Hit:
    return Hit(
        Severity.HIGH,
        Confidence.HIGH,
        f"The rule {failed.id} failed on this {'page' if failed.of_page else 'tool'}: {error!s:.200}",
        evidence=type(error).__name__,
        key=failed.id,
    )
