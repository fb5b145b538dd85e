"""Tools that are offered to other sites."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.effect import effect
from webmcp_crawl.rules.traits.parties import home, top_origin
from webmcp_crawl.rules.traits.verdicts import weighty_act
from webmcp_crawl.text.origins import OPAQUE, host_of, origin_of, same_site

# Whoever asks first gets a name under these, also one that somebody else has let go.
_CLAIMABLE = {
    f".{domain}": kind
    for kind, domains in {
        "a tunnel": "ngrok.io ngrok.app ngrok.dev ngrok-free.app ngrok-free.dev trycloudflare.com loca.lt "
        "localtunnel.me serveo.net localhost.run lhr.life pinggy.link devtunnels.ms tunnelto.dev pagekite.me "
        "zrok.io duckdns.org",
        "shared hosting": "github.io gitlab.io vercel.app netlify.app pages.dev workers.dev "
        "herokuapp.com web.app "
        "firebaseapp.com glitch.me repl.co replit.app replit.dev onrender.com fly.dev surge.sh railway.app "
        "azurewebsites.net s3.amazonaws.com blob.core.windows.net deno.dev csb.app stackblitz.io hf.space "
        "lovable.app pythonanywhere.com neocities.org blogspot.com",
    }.items()
    for domain in domains.split()
}


@rule(
    category=Category.CROSS_ORIGIN,
    severities=(Severity.INFO, Severity.MEDIUM, Severity.HIGH),
    fix="Take the origin out of exposedTo, or expose a read-only tool in place of this one.",
    cwe=(668, 942),
    owasp=("MCP02", "MCP07"),
    bad='registerTool(deleteAccount, { exposedTo: ["https://demo.ngrok-free.app"] })',
    good="registerTool(deleteAccount)",
)
def cross_origin_exposure(view: PageView) -> Iterator[Hit]:
    """A tool that writes is exposed to another site, or any tool to an origin that anyone could claim.

    That site's scripts can call it with the user's session here. A tool that pays, deletes, sends or runs
    code is high, and any other is medium. When a widget offers its tool to the page that embeds it and that
    page asked, a plain write is info and the rest medium.
    """
    page = view.page
    asked = {(reach.from_origin, reach.tool, reach.to_origin) for reach in page.reach if reach.requested}
    for version, tool in enumerate(page.tools):
        for entry in tool.exposed_to or ():
            receiver = origin_of(entry)
            if receiver == OPAQUE or "*" in receiver or same_site(receiver, home(page, tool)):
                continue
            embedder = page.kind == "page" and receiver == top_origin(page, tool)
            # Nobody else can claim the scanned site's own name, even on shared hosting.
            host = None if embedder else _claimable(receiver)
            agreed = embedder and (tool.origin, tool.name, receiver) in asked
            if graded := _grade(tool, host is not None, agreed):
                where = f", a name on {host} that anyone could claim once it is free" if host else ""
                message = f"The tool {graded[1]}is exposed to {receiver}{where}."
                yield Hit(graded[0], Confidence.HIGH, message, "exposedTo", receiver, version=version)


def _claimable(origin: str) -> str | None:
    host = host_of(origin)
    return next((kind for suffix, kind in _CLAIMABLE.items() if host.endswith(suffix)), None)


def _grade(tool: Tool, claimable: bool, agreed: bool) -> tuple[Severity, str] | None:
    if act := weighty_act(tool):
        return Severity.MEDIUM if agreed else Severity.HIGH, f"{act}, and "
    if effect(tool).act.writes:
        return (
            Severity.HIGH if claimable else Severity.INFO if agreed else Severity.MEDIUM,
            "changes data, and ",
        )
    return (Severity.MEDIUM, "") if claimable else None
