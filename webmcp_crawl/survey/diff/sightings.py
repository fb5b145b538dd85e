"""What one or more visits saw of a page, under keys that stay the same from run to run."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import orjson

from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.page import Page, Reach
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.text.origins import origin_of

# A tool's origin and name.
ToolKey = tuple[str, str]
# Each is compared with each, so a page with hundreds of frames must not set the number.
_MOST_NAMESAKES = 8
# What an agent is offered, but the first release did not record.
_LATER_FIELDS = frozenset({"output_schema", "output_schema_raw", "annotation_texts"})


@dataclass(frozen=True, slots=True)
class Sighting:
    """The record of one visit."""

    page: Page
    night: str | None = None
    # The fields of a tool that the record does not have, which is not the same as having them empty.
    unrecorded: frozenset[str] = frozenset()
    # Whether its release looked for transports.
    has_transports: bool = True

    @classmethod
    def read(cls, folder: RunFolder, offset: int, night: str | None = None) -> Self:
        page = folder.page_at(offset)
        if not page.tools:
            return cls(page, night)
        record = orjson.loads(folder.line_at(offset))
        return cls(page, night, _LATER_FIELDS.difference(record["tools"][0]), "transports" in record)


class PageState:
    """What is known of a page after some visits, given oldest first. Each tool is as it was last seen."""

    def __init__(self, sightings: Sequence[Sighting], stable: Callable[[str], str]) -> None:
        self.sightings, self._stable = sightings, stable
        # Whether a tool or finding that is not known here was absent.
        self.complete = any(sighting.page.inspected for sighting in sightings)
        # The same, of a tool that is only in the code.
        self.code_complete = any(
            page.inspected and page.code_searched and not page.unread_code
            for page in (sighting.page for sighting in sightings)
        )
        # A tool is given as the code has it only if it was not seen.
        self.tools: dict[ToolKey, list[Tool]] = {}
        self.last_seen: dict[ToolKey, Sighting] = {}
        # Each origin that a tool names or reaches, whether or not that origin is in the page.
        self.exposure: dict[tuple[ToolKey, str], Reach] = {}
        for sighting in sightings:
            tools = self._final_versions(sighting.page)
            self.tools |= tools
            self.last_seen |= dict.fromkeys(tools, sighting)
            self._add_exposure(sighting.page)

    @property
    def registered(self) -> dict[ToolKey, list[Tool]]:
        return {key: tools for key, tools in self.tools.items() if not tools[-1].from_code}

    def key(self, page: Page, origin: str | None, name: str | None) -> ToolKey:
        return self._origin(page, origin or ""), name or ""

    def tool_of(self, page: Page, finding: Finding) -> ToolKey:
        return self.key(page, finding.origin, finding.tool)

    def like(self, key: ToolKey, tool: Tool, unrecorded: frozenset[str]) -> list[Tool]:
        """The known versions of a tool, made equal to `tool` in the fields that either record lacks."""
        if any(
            (each.from_code, each.unresolved) != (tool.from_code, tool.unresolved) for each in self.tools[key]
        ):
            return [tool]  # What the code says is not comparable with what a browser saw.
        missing = {name: getattr(tool, name) for name in unrecorded | self.last_seen[key].unrecorded}
        return [replace(version, **missing) for version in self.tools[key]]

    def _final_versions(self, page: Page) -> dict[ToolKey, list[Tool]]:
        """For each tool, the versions still registered at the end, or else the last one seen."""
        versions = defaultdict(list)
        for tool in page.tools:
            versions[self.key(page, tool.origin, tool.name)].append(tool)
        for tool in page.unreached:
            versions.setdefault(self.key(page, tool.origin, tool.name), [tool])
        return {
            key: [tool for tool in seen if tool.active][-_MOST_NAMESAKES:] or seen[-1:]
            for key, seen in versions.items()
        }

    def _add_exposure(self, page: Page) -> None:
        named = [
            Reach(tool=tool.name, from_origin=tool.origin or "", to_origin=origin)
            for tool in page.tools
            for origin in tool.exposed_to or ()
        ]
        for path in (*named, *page.reach):
            key = self.key(page, path.from_origin, path.tool), self._origin(page, path.to_origin)
            if path.to_origin != path.from_origin and (path.delivered or key not in self.exposure):
                self.exposure[key] = path

    def _origin(self, page: Page, origin: str) -> str:
        """The page's own tools stay its own when it starts to redirect to www."""
        return "" if origin == origin_of(page.final_url or page.url) else self._stable(origin)
