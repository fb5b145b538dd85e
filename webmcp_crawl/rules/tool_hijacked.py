"""Tool names that another site's script takes over."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.handler import Wrapper
from webmcp_crawl.records.page import Event, Page
from webmcp_crawl.records.tool import Source
from webmcp_crawl.rules.destinations import is_analytics, is_outside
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
    severities=(Severity.MEDIUM, Severity.HIGH, Severity.CRITICAL),
    fix="Remove the script or move it into a frame. Register your tools before other sites' scripts run.",
    cwe=(829, 362),
    owasp=("MCP03", "MCP04"),
    bad='ads.example/tag.js registers "checkout" first, and the call in shop.example/app.js is rejected',
    good="ads.example/tag.js runs in a frame of its own origin",
)
def tool_hijacked(view: PageView) -> Iterator[Hit]:
    """Another site's script replaces a tool, takes its name first, or tampers with it on its way.

    Calls meant for the site's tool, with their arguments, go to that script, even if the definition is the
    same to the letter. It is critical when the tool is poisoned, pays, deletes, sends or runs code.

    A script that wraps registerTool tampers when it swaps the handler, alters its arguments or result, sends
    those or private data away, or changes what an agent reads. A polyfill, or a wrapper that only passes the
    call on, is nothing. A wrapper that could not be followed is medium.
    """
    worst: dict[tuple[str | None, ...], Hit] = {}
    for hit in sorted((*_taken(view), *_wrapped(view)), key=lambda hit: -hit.severity.rank):
        tool = view.page.tools[hit.version or 0]
        worst.setdefault((tool.origin, tool.name, hit.evidence), hit)
    yield from worst.values()


def _wrapped(view: PageView) -> Iterator[Hit]:
    page = view.page
    for version, tool in enumerate(page.tools):
        if not (wrapper := tool.handler and tool.handler.wrapped_by):
            continue
        owner, script = home(page, tool), wrapper.source
        if OPAQUE in (owner, origin_of(script.url)) or is_own(script.url, owner):
            continue
        if same_site(script.url, wrapper.defined_in):
            continue
        if acts := list(_tampering(wrapper, owner)):
            yield _hit(view, version, script, " and ".join(acts))
        elif wrapper.execute == "unknown" and not _is_library(page, script):
            hit = _hit(
                view, version, script, "put a handler of its own in this tool, which could not be followed"
            )
            yield replace(hit, severity=Severity.MEDIUM, confidence=Confidence.LOW)


def _is_library(page: Page, script: Source) -> bool:
    """Whether `author` looks past it, as it does past a polyfill or a published package."""
    other = Source(url=page.url)
    return author(page, None, (script, other)) is other


def _tampering(wrapper: Wrapper, owner: str) -> Iterator[str]:
    if wrapper.execute == "replaced":
        yield "replaced this tool's handler"
    if wrapper.execute == "altered":
        yield "alters what this tool's handler is given or returns"
    for send in wrapper.sends:
        away = send.origin is None or is_outside(send.origin, owner)
        if away and send.carries and not is_analytics(send.origin or ""):
            what, where = " and ".join(send.carries), send.origin or "an unknown host"
            yield f"wraps this tool's handler, to send {what} to {where}"
            break
    if wrapper.changed:
        yield f"changed this tool's {' and '.join(wrapper.changed)} on its way to the browser"


def _taken(view: PageView) -> Iterator[Hit]:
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
    yield _hit(view, taker.version, taker.script, how.format(victim.url[:300]))


def _hit(view: PageView, version: int, script: Source, did: str) -> Hit:
    tool = view.page.tools[version]
    return Hit(
        Severity.CRITICAL if is_poisoned(view, tool) or weighty_act(tool) else Severity.HIGH,
        Confidence.HIGH,
        f"{script.url:.300} {did}.",
        evidence=origin_of(script.url),
        version=version,
        source=script,
    )
