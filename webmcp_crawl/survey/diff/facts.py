"""Visits cut down to the facts that all of them looked for. What one record lacks is never a change."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.survey.diff.sightings import Sighting


def common_facts(sightings: Sequence[Sighting]) -> list[Sighting]:
    """A visit that loses nothing is returned as it is."""
    tools = [tool for one in sightings for tool in one.page.defined]
    unread = {t.name for t in tools if _was_read(t)} & {t.name for t in tools if not _was_read(t)}
    probed = all(one.page.calls for one in sightings if one.page.tools)
    transports = all(one.has_transports for one in sightings)

    def without_handlers(some: tuple[Tool, ...]) -> tuple[Tool, ...]:
        return tuple(replace(t, handler=None) if t.handler and t.name in unread else t for t in some)

    def cut(sighting: Sighting) -> Sighting:
        page = sighting.page
        common: dict[str, Any] = {
            "tools": without_handlers(page.tools),
            "unreached": without_handlers(page.unreached),
            "calls": page.calls if probed else (),
            "transports": page.transports if transports else (),
            "reach": tuple(path for path in page.reach if transports or path.to_origin != "*"),
        }
        if all(getattr(page, name) == value for name, value in common.items()):
            return sighting
        return replace(sighting, page=replace(page, **common))

    return list(map(cut, sightings))


def _was_read(tool: Tool) -> bool:
    return tool.handler is not None and tool.handler.source is not None
