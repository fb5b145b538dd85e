"""Which origins in a page can list which tools of another origin.

A native tool crosses origins only if both frames have the `tools` policy, its owner lists the receiver in
`exposedTo`, and the receiver names the owner in `fromOrigins`. The last is the receiver's to decide at any
moment, so the first two make a reach, and `requested` says whether the third held too.
"""

from collections.abc import Sequence
from dataclasses import replace

from webmcp_crawl.records.page import Event, Frame, Page, Reach
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.records.transport import ANY, Transport
from webmcp_crawl.text.origins import OPAQUE, origin_of


def _admits(tool: Tool, receiver: Frame) -> bool:
    asked = tool.exposed_to or ()
    if tool.provider == "polyfill":
        # A polyfill carries tools over postMessage, which no policy stops, and may honour a wildcard.
        return "*" in asked or receiver.origin in map(origin_of, asked)
    # Origin isolation does not count: from Chromium 158, a visitor's browser delivers tools without it.
    usable = receiver.tools_allowed is not False and receiver.secure_context is not False
    return tool.provider == "native" and usable and receiver.origin in map(origin_of, asked)


def _top(frame: Frame, frames: dict[str, Frame]) -> str:
    while frame.parent in frames:
        frame = frames[frame.parent]
    return frame.id


def reach(frames: Sequence[Frame], tools: Sequence[Tool], events: Sequence[Event]) -> tuple[Reach, ...]:
    by_id = {frame.id: frame for frame in frames}
    tops = {frame.id: _top(frame, by_id) for frame in frames}
    requested: set[tuple[str, str]] = set()
    delivered: dict[tuple[str, str, str], None] = {}
    for event in events:
        if event.type == "listed" and event.frame in by_id:
            receiver = by_id[event.frame].origin
            if event.error is None:
                requested.update((origin_of(origin), receiver) for origin in event.from_origins or ())
            for item in event.returned or ():
                if item.origin != receiver:
                    delivered[item.name, item.origin, receiver] = None
    possible = {
        (tool.name, tool.origin, frame.origin): None
        for tool in tools
        if tool.exposed_to and tool.origin and (tool.origin != OPAQUE or tool.provider == "polyfill")
        for frame in frames
        # Documents on either side of a redirect never meet.
        if frame.origin not in (tool.origin, OPAQUE) and tops[frame.id] == tops.get(tool.frame or "")
        if _admits(tool, frame)
    }
    return tuple(
        Reach(
            tool=name,
            from_origin=owner,
            to_origin=receiver,
            delivered=(name, owner, receiver) in delivered,
            requested=(owner, receiver) in requested,
        )
        for name, owner, receiver in possible | delivered
    )


def with_transports(page: Page, transports: Sequence[Transport]) -> Page:
    """The record with these, and with an edge to every site for each tool behind one that is open."""
    edges = [edge for edge in page.reach if edge.to_origin != ANY]
    for transport in transports:
        if transport.open and (frame := page.frame(transport.frame)):
            listed = transport.listed or ()
            names = [tool.name for tool in page.tools if tool.frame == frame.id]
            # A browser without WebMCP refuses nothing, and there the library serves these too.
            names += [event.tool for event in page.events if event.tool and _was_forbidden(event, frame)]
            edges += [
                Reach(tool=name, from_origin=frame.origin, to_origin=ANY, delivered=name in listed)
                for name in (*names, *listed)
            ]
    return replace(page, transports=tuple(transports), reach=tuple(dict.fromkeys(edges)))


def _was_forbidden(event: Event, frame: Frame) -> bool:
    forbidden = (event.error or "").startswith(("NotAllowedError", "SecurityError"))
    return forbidden and (event.type, event.frame) == ("rejected", frame.id)
