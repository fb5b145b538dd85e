"""Tools that any site can call by framing the page."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.records.transport import ANY
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.effect import effect
from webmcp_crawl.rules.traits.verbs import Act
from webmcp_crawl.rules.traits.verdicts import weighty_act


@rule(
    category=Category.CROSS_ORIGIN,
    severities=(Severity.MEDIUM, Severity.HIGH),
    fix="Before @mcp-b/global loads, set window.__webModelContextOptions = "
    "{transport: {iframeServer: false}}, or list the origins in iframeServer.allowedOrigins. Or send "
    "Content-Security-Policy: frame-ancestors 'self'.",
    cwe=(346, 1021),
    owasp=("MCP07",),
    bad='import "@mcp-b/global"; on a page with neither frame-ancestors nor X-Frame-Options',
    good="Content-Security-Policy: frame-ancestors 'self'",
)
def open_transport(view: PageView) -> Iterator[Hit]:
    """Tools are served over postMessage to any origin, on a page that any site may frame.

    That is the default of @mcp-b/global. A site that frames the page can list and call its tools, whatever
    exposedTo and the tools policy say, with the visitor's session wherever the browser gives a frame that.
    It is high if a tool writes. A plain scan reads the library's setting and the page's headers, and --probe
    frames the page and lists its tools.
    """
    page = view.page
    for transport in page.transports:
        frame = page.frame(transport.frame)
        if not (transport.open and frame):
            continue
        seen = {tool.name: tool for tool in page.tools if tool.origin == frame.origin}
        names = (
            edge.tool for edge in page.reach if (edge.from_origin, edge.to_origin) == (frame.origin, ANY)
        )
        if not (tools := {name: seen.get(name) or Tool(name=name) for name in names}):
            continue
        writing = sorted(name for name, tool in tools.items() if _writes(tool))
        count = f"{len(tools):,} tool{'s' * (len(tools) > 1)}"
        yield Hit(
            Severity.HIGH if writing else Severity.MEDIUM,
            Confidence.HIGH
            if transport.listed
            else Confidence.MEDIUM
            if transport.listed is None
            else Confidence.LOW,
            f"Any site can frame {frame.origin} and call its {count} over postMessage."
            + (f" Among them, {', '.join(writing[:3]):.300} can write." if writing else "")
            + (" A page of another site framed it, and got the list." if transport.listed else ""),
            evidence="postMessage",
            origin=frame.origin,
        )


def _writes(tool: Tool) -> bool:
    sends = tool.handler.sends if tool.handler else ()
    changes = any(send.method in ("PUT", "PATCH", "DELETE") for send in sends)
    posts = any(send.method == "POST" for send in sends) and effect(tool).act is not Act.READS
    return bool(
        effect(tool).act.writes
        or weighty_act(tool)
        or changes
        or (posts and not tool.annotations.get("readOnlyHint"))
    )
