"""The functions that `webmcp_crawl` exports."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from webmcp_crawl.normalize import normalize_record, normalize_tool
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.engine import Linter


def lint_tools(
    tools: Iterable[Mapping[str, Any] | Tool], *, patterns: Iterable[Mapping[str, Any]] = ()
) -> list[Finding]:
    """Check tools that are offered together. Offline, deterministic, and reads no settings.

    Each tool is a mapping as WebMCP or MCP spells it. Findings come worst first, and a finding's `version`
    is the index of its tool. `patterns` are like the settings' `[[patterns]]` tables.
    """
    if isinstance(tools, Mapping | str | bytes):
        raise TypeError("lint_tools takes a list of tools. Pass [tool], or result['tools'] of a tools/list.")
    page = Page(kind="listing", url="listing:input", status="ok", tools=tuple(map(_record, tools)))
    linter = Linter(patterns) if patterns else _default_linter()
    return linter.lint(page)


def _record(tool: object) -> Tool:
    if isinstance(tool, Tool):
        return normalize_record(tool)
    if not isinstance(tool, Mapping):
        raise TypeError(f"A tool must be a mapping with a name and a description, not {type(tool).__name__}.")
    return normalize_tool(tool)


@cache
def _default_linter() -> Linter:
    return Linter()
