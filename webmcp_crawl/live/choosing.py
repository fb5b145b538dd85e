"""Finding the tool that a user named."""

from webmcp_crawl.drive.review import Review
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.text.origins import OPAQUE, host_of, origin_of

_MOST_CHOICES = 40


class NoSuchTool(LookupError):
    """The message names the choices."""


class AmbiguousTool(NoSuchTool):
    """Several frames have a tool of that name."""


def choose_tool(review: Review, name: str, origin: str | None = None) -> int:
    """The version of the one active tool of that name. `origin` is an origin, a host or a frame's id."""
    named = {version: tool for version, tool in review.active.items() if tool.name == name}
    if not named:
        names = sorted({tool.name[:128] for tool in review.active.values()})
        more = f" and {len(names) - _MOST_CHOICES} more" if len(names) > _MOST_CHOICES else ""
        choices = f"Its tools: {', '.join(names[:_MOST_CHOICES])}{more}." if names else "It has no tools."
        raise NoSuchTool(f"The page has no tool {name!r}. {choices}{_caveat(review)}")
    chosen = {version: tool for version, tool in named.items() if origin is None or _is_at(tool, origin)}
    places = ", ".join(dict.fromkeys(f"{tool.origin} (frame {tool.frame})" for tool in named.values()))
    if not chosen:
        raise NoSuchTool(f"{origin} has no tool {name!r}. It is at: {places}.")
    if len({tool.frame for tool in chosen.values()}) > 1:
        raise AmbiguousTool(f"Several frames have a tool {name!r}: {places}.")
    # Where a polyfill holds the same name, the browser's own is the one that agents get.
    return max(chosen, key=lambda version: chosen[version].provider == "native")


def _is_at(tool: Tool, place: str) -> bool:
    origin = tool.origin or OPAQUE
    if place in (tool.frame, origin, host_of(origin), origin.partition("://")[2]):
        return True
    return origin != OPAQUE and origin_of(place) == origin


def _caveat(review: Review) -> str:
    page = review.page
    if page.http_status and page.http_status >= 400:
        return f" It answered HTTP {page.http_status}."
    return "" if page.inspected else f" It was not fully inspected: {page.reason}."
