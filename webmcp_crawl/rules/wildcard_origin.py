"""Wildcards where origins belong."""

from collections.abc import Iterator
from dataclasses import replace

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.parties import ancestry


@rule(
    category=Category.CROSS_ORIGIN,
    severities=(Severity.MEDIUM, Severity.HIGH),
    fix="List each origin in full.",
    cwe=(942,),
    owasp=("MCP07",),
    bad='registerTool(tool, { exposedTo: ["*"] })',
    good='registerTool(tool, { exposedTo: ["https://partner.example"] })',
)
def wildcard_origin(view: PageView) -> Iterator[Hit]:
    """exposedTo or fromOrigins holds a wildcard.

    It is high where a polyfill accepted it, or the browser accepted a bare *, since any site can then take
    part. It is medium where the call was rejected, or holds a pattern that the browser gives no meaning: the
    same code would open up under a polyfill or a later browser.
    """
    page = view.page
    for version, tool in enumerate(page.tools):
        accepted_by = tool.provider if page.kind == "page" or tool.provider == "polyfill" else "unknown"
        for hit in _hits("exposedTo", tool.exposed_to, accepted_by):
            yield replace(hit, version=version)
    for event in page.events:
        if event.type == "rejected":
            hits = _hits("exposedTo", event.exposed_to, None)
        elif event.type == "listed":
            hits = _hits(
                "fromOrigins", event.from_origins, None if event.error else event.provider or "unknown"
            )
        else:
            continue
        for hit in hits:
            origin = next((frame.origin for frame in ancestry(page, event.frame)), None)
            yield replace(hit, tool=event.tool, origin=origin, source=event.source)


def _hits(option: str, origins: tuple[str, ...] | None, accepted_by: str | None) -> Iterator[Hit]:
    for origin in origins or ():
        if "*" not in origin:
            continue
        if accepted_by is None:
            severity, outcome = Severity.MEDIUM, "The call was rejected."
        elif accepted_by == "polyfill":
            severity, outcome = Severity.HIGH, "The page's polyfill accepted it."
        elif accepted_by == "native" and origin == "*":
            severity, outcome = Severity.HIGH, "The browser accepted it, so any site can take part now."
        else:
            severity, outcome = Severity.MEDIUM, "The browser defines no meaning for it, but a polyfill may."
        yield Hit(severity, Confidence.HIGH, f"{option} holds a wildcard. {outcome}", option, origin)
