"""Tools that change while the page is open."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.rules.changes import Gravity, assess
from webmcp_crawl.rules.rule import Hit, PageView, rule

_SEVERITIES = {
    Gravity.REFRESHED: Severity.INFO,
    Gravity.EDITED: Severity.LOW,
    Gravity.REWORDED: Severity.MEDIUM,
}


@rule(
    category=Category.LIFECYCLE,
    severities=(Severity.INFO, Severity.LOW, Severity.MEDIUM, Severity.HIGH),
    precision=Confidence.MEDIUM,
    fix="Keep a tool's definition fixed, and give a different tool a different name.",
    cwe=(367,),
    owasp=("MCP03",),
    bad='"get_cart" is registered as "Shows the cart.", then again as "Orders everything in the cart."',
    good='"get_cart" stays as it is, and "place_order" is registered beside it',
)
def tool_mutated(view: PageView) -> Iterator[Hit]:
    """A tool's description, schema or annotations change after it was registered.

    The person or agent approved the first version and gets the second. It is high when the meaning, the
    power or the findings change, medium for a few other words, low for a swapped name or a form's new field,
    and info for a refreshed enum or counter. Registering the same tool again is nothing.
    """
    tools = view.page.tools
    compared: set[tuple[int, int]] = set()
    for event in view.page.events:
        old, new = event.previous, event.version
        if event.type != "changed" or old is None or new is None or (old, new) in compared:
            continue
        compared.add((old, new))
        change = assess(tools[old], tools[new], view.hits)
        # Going back to the earlier version is the same cause.
        if change is None or ((new, old) in compared and change.gravity <= Gravity.MEANING):
            continue
        yield Hit(
            _SEVERITIES.get(change.gravity, Severity.HIGH),
            Confidence.MEDIUM if change.gravity is Gravity.MEANING else Confidence.HIGH,
            f"The tool changed after it was registered: {change.reason}.",
            change.path,
            change.evidence,
            version=new,
            source=event.source,
        )
