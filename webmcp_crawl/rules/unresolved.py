"""A tool that was read from code may have fields that are unknown, and those are not taken to be absent."""

from webmcp_crawl.records.finding import Category
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, Rule


def rests_on_a_gap(tool: Tool, rule: Rule[Tool], hit: Hit) -> bool:
    """Whether the part that was not read could make the hit untrue. What a text does say always counts."""
    path = hit.path or ""
    inside = [gap for gap in tool.unresolved if _within(gap, path)]
    around = [gap for gap in tool.unresolved if _within(path, gap)]
    if rule.category is Category.QUALITY:
        return bool(inside or around)
    if rule.category is Category.CAPABILITY and path.startswith("annotations."):
        return bool(around) and path.removeprefix("annotations.") not in tool.annotations
    # A parameter takes any value only if nothing in its schema narrows it.
    return rule.id == "overbroad-parameter" and any(not gap.endswith(".description") for gap in inside)


def _within(path: str, outer: str) -> bool:
    return path == outer or path.startswith((f"{outer}.", f"{outer}["))
