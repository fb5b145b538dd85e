"""Tools that do not work."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.rules.rule import Hit, PageView, rule

# Chromium says this when the page, or any of its frames, loads another origin during a call.
_ENDED_BY_THE_BROWSER = "Cannot return tool results after"


@rule(
    category=Category.QUALITY,
    severities=(Severity.LOW,),
    precision=Confidence.MEDIUM,
    fix="Answer every call, and return a message that tells the agent what to change in place of throwing.",
    cwe=(755,),
    bad="execute({ id }) { return orders[id].total; }",
    good='execute({ id }) { return orders[id]?.total ?? "No such order. Get an id from list_orders."; }',
)
def failed_call(view: PageView) -> Iterator[Hit]:
    """A tool threw, or never answered, on arguments that fit its schema.

    Only --probe, --explore and eval make calls. Made-up arguments may name nothing that exists, so a tool
    that throws on them is reported with low confidence. A call whose write was held back does not count.
    """
    working = {call.version for call in view.page.calls if call.status == "completed"}
    for call in view.page.calls:
        if not call.valid_input or any(request.held for request in call.requests):
            continue
        if call.error and call.error.startswith(_ENDED_BY_THE_BROWSER):
            continue
        if call.status == "timeout":
            message = "The tool did not answer a valid call."
            yield Hit(Severity.LOW, Confidence.HIGH, message, "result", version=call.version)
        elif call.status == "error" and call.version not in working:
            certainty = Confidence.LOW if call.arguments else Confidence.MEDIUM
            message, evidence = "The tool threw on a valid call.", (call.error or "").partition("\n")[0]
            yield Hit(Severity.LOW, certainty, message, "result", evidence, version=call.version)
