"""Tools that are harmless apart, and together let a stranger steal the visitor's data."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.flows import Leg, flow, legs


@rule(
    category=Category.CAPABILITY,
    severities=(Severity.MEDIUM, Severity.HIGH),
    precision=Confidence.MEDIUM,
    fix="Break one of the three links. Most often, fix where the sending tool may send, or have the page ask "
    "the person before it does.",
    cwe=(1427, 200),
    owasp=("MCP06", "MCP10"),
    bad="get_reviews, get_my_profile, send_email({ to, body })",
    good="get_reviews, get_my_profile, contact_support({ body })",
)
def toxic_flow(view: PageView) -> Iterator[Hit]:
    """One site offers other people's text, the visitor's private data, and a way to send to anyone.

    An order planted in the first tool's result can make an agent read the second and pass it to the third.
    It takes three different tools, on any of the site's pages, each with evidence in its text, hints or code.
    A form that the person submits is no way out. It is high only where a probe called all three and saw a
    request go to the address that it gave.
    """
    trio = flow((*legs(view.page), *view.elsewhere))
    known = flow(view.elsewhere)
    if trio is None or (known and (_is_confirmed(known) or not _is_confirmed(trio))):
        return
    text, data, way_out = trio
    here = next(leg for leg in reversed(trio) if leg.page == view.page.url)
    yield Hit(
        Severity.HIGH if _is_confirmed(trio) else Severity.MEDIUM,
        Confidence.HIGH if _is_confirmed(trio) else Confidence.MEDIUM,
        f"{text.tool:.80} returns other people's text ({text.evidence}), {data.tool:.80} returns the "
        f"visitor's private data ({data.evidence}), and {way_out.tool:.80} sends to a destination that its "
        f"caller chooses ({way_out.evidence}).",
        evidence=", ".join(leg.tool[:80] for leg in trio),
        version=here.version,
    )


def _is_confirmed(trio: tuple[Leg, ...]) -> bool:
    return all(leg.confirmed for leg in trio)
