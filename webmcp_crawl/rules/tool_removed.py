"""Tools that the baseline had, and that are gone."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.rules.fingerprint import stable
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.parties import top_origin


@rule(
    category=Category.LIFECYCLE,
    severities=(Severity.MEDIUM,),
    fix="Check that the build still registers the tool. If it is meant to go, make this run the baseline.",
    bad="baseline: search_products, place_order; now: search_products",
    good="baseline: search_products, place_order; now: search_products, place_order",
)
def tool_removed(view: PageView) -> Iterator[Hit]:
    """A page no longer has a tool that it had in the baseline.

    Agents that relied on it will fail or improvise, and a build that lost its tools by accident would
    otherwise pass. It is claimed only if the page was fully inspected both times, and for a tool that was
    only in the code, only if all of the code was read. Another site's frame that did not load is no removal.
    """
    page, previous, baseline = view.page, view.previous, view.baseline
    if not (baseline and previous and previous.inspected and page.inspected):
        return
    seen, in_code = {tool.name for tool in page.tools}, {tool.name for tool in page.unreached}
    origins = {stable(frame.origin, view.aliases) for frame in page.frames}
    for tool in previous.defined:
        own = page.kind == "listing" or tool.origin == top_origin(previous, tool)
        if tool.name in seen or tool.name in baseline.names_now:
            continue
        if not own and page.unloaded_frames and stable(tool.origin or "", {}) not in origins:
            continue
        if tool.from_code and (tool.name in in_code or page.unread_code or not page.code_searched):
            continue
        message = "The tool was in the baseline, and is gone."
        if tool.name in in_code:
            message = "The page registered this tool in the baseline, and now only its code defines it."
        yield Hit(Severity.MEDIUM, Confidence.HIGH, message, tool=tool.name, source=tool.source)
