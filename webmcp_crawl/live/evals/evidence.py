"""What all runs of all cases saw and did, as the record of one page that was loaded again and again."""

import time
from dataclasses import fields, is_dataclass, replace
from typing import Any

from webmcp_crawl.records.folder import now
from webmcp_crawl.records.page import Page
from webmcp_crawl.rules.changes import definition

_FRAME_FIELDS = ("id", "parent", "frame")
_VERSION_FIELDS = ("version", "previous")
_GROWING = (
    *("frames", "unloaded_frames", "failed_scripts", "tools", "events"),
    *("reach", "transports", "form_issues", "tampering"),
)


class Evidence:
    def __init__(self, url: str) -> None:
        self._began = time.monotonic()
        self._page = Page(
            url=url, status="skipped", cause="no-case", reason="no case was run", visited_at=now()
        )
        # For each way that a load has gone, the index in the record of its first tool.
        self._loads: dict[object, int] = {}

    @property
    def page(self) -> Page:
        return replace(self._page, duration_ms=round((time.monotonic() - self._began) * 1000))

    def add(self, load: Page) -> None:
        """A load that went like an earlier one adds only its calls."""
        page = self._page
        tools = tuple((tool.origin, definition(tool)) for tool in load.tools)
        happened = frozenset((event.type, event.version) for event in load.events)
        key = tools, happened, load.tampering, load.reason
        if not self._loads:
            page = replace(load, url=page.url, visited_at=page.visited_at, calls=())
        elif key not in self._loads:
            later = _moved(load, f"r{len(self._loads) + 1}-", len(page.tools))
            grown: dict[str, Any] = {name: getattr(page, name) + getattr(later, name) for name in _GROWING}
            page = replace(page, **grown)
            if load.status != page.status:
                short = load if page.inspected else page
                page = replace(page, status="partial", cause=short.cause, reason=short.reason)
        first = self._loads.setdefault(key, len(self._page.tools))
        calls = (replace(call, version=first + call.version) for call in load.calls)
        self._page = replace(page, calls=(*page.calls, *calls))


def _moved(value: Any, prefix: str, offset: int) -> Any:
    """A load's records with frames and versions of their own, as of documents that are no longer shown."""
    if isinstance(value, tuple):
        return tuple(_moved(each, prefix, offset) for each in value)
    if not is_dataclass(value) or isinstance(value, type):
        return value
    changes: dict[str, Any] = {}
    for name, old in ((each.name, getattr(value, each.name)) for each in fields(value)):
        if name in _FRAME_FIELDS and old is not None:
            changes[name] = prefix + old
        elif name in _VERSION_FIELDS and old is not None:
            changes[name] = offset + old
        else:
            changes[name] = False if name == "active" else _moved(old, prefix, offset)
    return replace(value, **changes)
