"""Tool names that another site's script takes over."""

from collections.abc import Iterator
from dataclasses import dataclass

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.page import Event, Page
from webmcp_crawl.records.tool import Source
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.parties import ancestry, author, home, is_own
from webmcp_crawl.rules.traits.verdicts import is_poisoned, weighty_act
from webmcp_crawl.text.origins import OPAQUE, origin_of, same_site


@dataclass(slots=True)
class _Holder:
    """Who last registered a name."""

    script: Source
    version: int
    registered: bool = True


@rule(
    category=Category.LIFECYCLE,
    severities=(Severity.HIGH, Severity.CRITICAL),
    fix="Remove the script or move it into a frame. Register your tools before other sites' scripts run.",
    cwe=(829, 362),
    owasp=("MCP03", "MCP04"),
    bad='ads.example/tag.js registers "checkout" first, and the call in shop.example/app.js is rejected',
    good="ads.example/tag.js runs in a frame of its own origin",
)
def tool_hijacked(view: PageView) -> Iterator[Hit]:
    """Another site's script replaces a tool, or takes its name first.

    Calls meant for the site's tool, with their arguments, go to that script, even if the definition is the
    same to the letter. It is critical when the tool is poisoned, pays, deletes, sends or runs code.
    """
    page = view.page
    holders: dict[tuple[str | None, ...], _Holder] = {}
    for event in page.events:
        slot = _slot(page, event)
        holder = holders.get(slot)
        if event.type == "removed" and holder:
            holder.registered = False
        elif event.type == "rejected" and holder and holder.registered and _lost_the_name(event):
            if loser := author(page, event.source):
                yield from _hits(view, holder, loser, "took this tool's name before {} could register it")
        elif event.type in ("registered", "changed") and (taker := _holder(page, event)):
            holders[slot] = taker
            if holder:
                yield from _hits(view, taker, holder.script, "replaced the tool that {} had registered")


def _slot(page: Page, event: Event) -> tuple[str | None, ...]:
    """By origin and not by frame: a script can make a blank frame and register the name there."""
    chain = ancestry(page, event.frame)
    if not chain or chain[0].origin == OPAQUE:
        return event.frame, event.tool
    return chain[-1].id, chain[0].origin, event.tool


def _lost_the_name(event: Event) -> bool:
    return not (event.error or "").startswith(("TypeError", "SecurityError", "NotAllowedError", "AbortError"))


def _holder(page: Page, event: Event) -> _Holder | None:
    if event.version is None:
        return None
    tool = page.tools[event.version]
    # The record's stack is that of the first registration; an identical one may come from elsewhere.
    first = event.source is None or (tool.source is not None and event.source.url == tool.source.url)
    script = author(page, tool.source, tool.stack) if first else author(page, event.source)
    return _Holder(script, event.version) if script else None


def _hits(view: PageView, taker: _Holder, victim: Source, how: str) -> Iterator[Hit]:
    tool = view.page.tools[taker.version]
    owner = home(view.page, tool)
    if owner == OPAQUE or is_own(taker.script.url, owner) or same_site(taker.script.url, victim.url):
        return
    yield Hit(
        Severity.CRITICAL if is_poisoned(view, tool) or weighty_act(tool) else Severity.HIGH,
        Confidence.HIGH,
        f"{taker.script.url:.300} {how.format(victim.url[:300])}.",
        evidence=origin_of(taker.script.url),
        version=taker.version,
        source=taker.script,
    )
