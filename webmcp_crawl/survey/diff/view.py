"""A page as a comparison sees it: everything under a key that holds from run to run."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.page import Page, Reach
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.text.origins import origin_of

Key = tuple[str, str]
# Each is compared with each, so a page of hundreds of frames must not set the number.
_MOST_NAMESAKES = 8


@dataclass(frozen=True, slots=True)
class View:
    page: Page
    stable: Callable[[str], str]

    def tools(self) -> dict[Key, list[Tool]]:
        """For each tool, the versions still registered at the end, or else the last one seen."""
        versions = defaultdict(list)
        for tool in self.page.tools:
            versions[self.key(tool.origin, tool.name)].append(tool)
        return {
            key: [tool for tool in seen if tool.active][-_MOST_NAMESAKES:] or seen[-1:]
            for key, seen in versions.items()
        }

    def exposure(self) -> dict[tuple[Key, str], Reach]:
        """Each origin that a tool names or reaches, whether or not that origin is in the page."""
        named = [
            Reach(tool=tool.name, from_origin=tool.origin or "", to_origin=origin)
            for tool in self.page.tools
            for origin in tool.exposed_to or ()
        ]
        return {
            (self.key(path.from_origin, path.tool), self._origin(path.to_origin)): path
            for path in sorted([*named, *self.page.reach], key=lambda path: path.delivered)
            if path.to_origin != path.from_origin
        }

    def place(self, finding: Finding) -> tuple[str, Key, str | None]:
        return finding.rule, self.key(finding.origin, finding.tool), finding.path

    def key(self, origin: str | None, name: str | None) -> Key:
        return self._origin(origin or ""), name or ""

    def _origin(self, origin: str) -> str:
        """The page's own tools stay its own when it starts to redirect to www."""
        return "" if origin == origin_of(self.page.final_url or self.page.url) else self.stable(origin)
