"""What a run did not reach: tools that are only in the code, code that was not read, routes left alone."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.parties import home
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import site_of

_EXAMPLES = 50


@dataclass(frozen=True, slots=True, kw_only=True)
class UnreachedTool:
    name: str
    origin: str
    # One of the pages whose code defines it.
    page: str


@dataclass(frozen=True, slots=True, kw_only=True)
class CodeCoverage:
    """Each list holds the first few of what its number counts."""

    # The tools that were seen, and those that were not.
    tools_defined: int = 0
    # A site's code defines them, and none of its pages registered them.
    tools_unreached: int = 0
    unreached: tuple[UnreachedTool, ...] = ()
    # Pages with scripts that could not be read, which may define more.
    pages_with_unread_code: int = 0
    unread: tuple[str, ...] = ()
    # Routes that were not visited, because they look like logging out, deleting, confirming or paying.
    routes_left_out: int = 0
    routes: tuple[str, ...] = ()

    @property
    def all_reached(self) -> bool:
        return not (self.tools_unreached or self.pages_with_unread_code)


def tool_site(page: Page, tool: Tool) -> str:
    """The site that offers a tool. Servers on two ports of a machine are two sites."""
    origin = home(page, tool)
    return f"{site_of(origin)} {urlsplit(origin).port or ''}"


class CodeTally:
    def __init__(self) -> None:
        # Hashes, because a page chooses how long a name is.
        self._seen: set[int] = set()
        self._in_code: dict[int, UnreachedTool] = {}
        self._unread_pages = 0
        self._unread: dict[str, None] = {}
        self._routes: dict[str, None] = {}

    def add(self, page: Page) -> None:
        self._seen.update(
            hash((tool_site(page, tool), tool.name)) for tool in page.tools if page.kind == "page"
        )
        for tool in page.unreached:
            found = UnreachedTool(name=shorten(tool.name, 128), origin=home(page, tool), page=page.url)
            key = hash((tool_site(page, tool), tool.name))
            self._in_code[key] = min(self._in_code.get(key, found), found, key=lambda each: each.page)
        self._unread_pages += bool(page.unread_code)
        if len(self._unread) < _EXAMPLES:
            self._unread |= dict.fromkeys(page.unread_code)
        self._routes |= dict.fromkeys(page.routes_left_out)

    def coverage(self, tools_seen: int) -> CodeCoverage:
        unreached = [tool for key, tool in self._in_code.items() if key not in self._seen]
        return CodeCoverage(
            tools_defined=tools_seen + len(unreached),
            tools_unreached=len(unreached),
            unreached=tuple(sorted(unreached, key=lambda tool: (tool.origin, tool.name))[:_EXAMPLES]),
            pages_with_unread_code=self._unread_pages,
            unread=tuple(self._unread)[:_EXAMPLES],
            routes_left_out=len(self._routes),
            routes=tuple(sorted(self._routes)[:_EXAMPLES]),
        )
