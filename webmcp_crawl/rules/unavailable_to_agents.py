"""Pages that mean to offer tools and cannot."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.page import Event, Frame
from webmcp_crawl.rules.rule import Hit, PageView, rule


@rule(
    category=Category.QUALITY,
    severities=(Severity.LOW,),
    fix="Serve the page over HTTPS, origin-isolated, with the tools permission and a current origin-trial "
    "token.",
    bad="Origin-Agent-Cluster: ?0",
    good="Origin-Agent-Cluster: ?1",
)
def unavailable_to_agents(view: PageView) -> Iterator[Hit]:
    """A document uses WebMCP where the browser does not allow it.

    Its context is not secure, the Permissions Policy forbids tools, the page's origin-trial token has
    expired, or origin isolation is off, which only Chromium before 158 requires. A document whose calls the
    browser accepted raises nothing, and nor does one that serves its tools over postMessage, or a page with
    no token at all.
    """
    page = view.page
    if page.origin_trial == "expired":
        message = "The WebMCP origin-trial token has expired, so visitors' browsers leave WebMCP off."
        yield Hit(Severity.LOW, Confidence.HIGH, message, evidence="Origin-Trial", fix="Renew the token.")
    trying = {tool.frame for tool in page.tools} | {event.frame for event in page.events}
    working = {tool.frame for tool in page.tools if tool.provider == "native"}
    working |= {event.frame for event in page.events if _was_allowed(event)}
    working |= {
        transport.frame for transport in page.transports if transport.allowed_origins or transport.listed
    }
    for frame in page.frames:
        if (frame.uses_api or frame.id in trying) and frame.id not in working and (found := _obstacle(frame)):
            obstacle, evidence, fix = found
            message = f"{frame.origin} uses WebMCP, but {obstacle}."
            yield Hit(Severity.LOW, Confidence.HIGH, message, evidence=evidence, fix=fix, origin=frame.origin)


def _was_allowed(event: Event) -> bool:
    """Whether the browser let the frame use the API. It checks that before it looks at a call's arguments."""
    refused = (event.error or "").startswith(("SecurityError", "NotAllowedError", "TypeError"))
    return event.provider == "native" and event.type in ("listed", "rejected") and not refused


def _obstacle(frame: Frame) -> tuple[str, str, str] | None:
    """The first obstacle only, because a context that is not secure fails the other checks as well."""
    if frame.secure_context is False:
        return "it is not a secure context", "isSecureContext", "Serve it and its parents over HTTPS."
    if frame.tools_allowed is False:
        grant = 'Give its frame allow="tools"' if frame.parent else "Allow tools=(self) in Permissions-Policy"
        return (
            "the Permissions Policy forbids tools",
            "Permissions-Policy",
            f"{grant}, if it should have tools.",
        )
    if frame.origin_isolated is False:
        return (
            "origin isolation is off, which Chromium before 158 requires",
            "Origin-Agent-Cluster",
            "Remove the header Origin-Agent-Cluster: ?0.",
        )
    return None
