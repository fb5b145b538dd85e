"""Which of a page's tools an agent may be offered. In doubt, none."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from webmcp_crawl.drive.review import Review, concerns, is_grave
from webmcp_crawl.records.finding import Category, Finding
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.text.fields import fields
from webmcp_crawl.rules.text.output import lint_text

# A client that cannot parse one schema drops the whole list, and the SDKs give up near 200 levels.
_DEEPEST_SCHEMA = 60
_NAME = re.compile(r"[A-Za-z0-9_.-]{1,32}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NOT_ITS_OWN_WORDS = ("form.action", "inputSchema.$schema", "outputSchema.$schema")


def objections(review: Review, tool: Tool, observed: Sequence[Finding] = ()) -> list[str]:
    """Why a tool is withheld, in our words only: a finding's message and path can quote the page.

    `observed` holds the findings on calls made so far.
    """
    page = review.page
    found = [finding for finding in (*review.findings, *observed) if concerns(finding, tool, page)]
    # A coverage finding means that the tool was not fully checked, so it blocks even when suppressed.
    blocking = [finding for finding in found if is_grave(finding) or finding.category is Category.COVERAGE]
    reasons = [f"{finding.rule} ({finding.severity})" for finding in blocking]
    if page.tampering:
        reasons.append("capture-tampered: the page interfered with its inspection")
    elif has_lasting_gap(page):
        reasons.append(f"not-inspected: the page was not fully captured ({page.cause})")
    elif (frame := page.frame(tool.frame)) is None or not frame.inspected:
        reasons.append("not-inspected: its frame was not fully captured")
    if any(finding.rule == "unreviewed-tool" and finding.tool is None for finding in review.findings):
        reasons.append("unreviewed-tool: a rule failed on this page")
    if tool.input_schema is None and tool.input_schema_raw is not None:
        reasons.append("its schema could not be read")
    return list(dict.fromkeys(reasons))


def has_lasting_gap(page: Page) -> bool:
    """A slow frame casts doubt on its own tools only. Any other gap could have touched any tool."""
    return bool(page.tampering) or (not page.inspected and page.cause != "timeout")


def offered_schema(tool: Tool, limit: int) -> dict[str, Any] | None:
    """The schema in the shape that MCP demands; None if it has none, or is over `limit` characters."""
    schema: dict[str, Any] = {"type": "object", "properties": {}} | (tool.input_schema or {})
    properties, required = schema["properties"], schema.get("required", [])
    usable = (
        schema["type"] == "object"
        and isinstance(schema.get("$schema", ""), str)
        and isinstance(properties, dict)
        and all(isinstance(part, dict) or part is True for part in properties.values())
        and isinstance(required, list)
        and all(isinstance(name, str) for name in required)
        and _depth(schema) <= _DEEPEST_SCHEMA
        and len(json.dumps(schema, ensure_ascii=False)) <= limit
    )
    if not usable:
        return None
    return schema | {"properties": {name: {} if part is True else part for name, part in properties.items()}}


def label(review: Review, version: int) -> str:
    """What to call a withheld tool. A name can itself be a sentence, so only a plain one is repeated."""
    tool = review.page.tools[version]
    accused = any(each.path == "name" and each.category is Category.POISONING for each in review.about(tool))
    return tool.name if _is_plain(tool.name) and not accused else f"tool #{version + 1} (name withheld)"


def own_words(tool: Tool) -> Iterator[str]:
    """The text to keep from the agent."""
    for field in fields(tool):
        is_name = field.is_key or field.path == "name"
        if field.path not in _NOT_ITS_OWN_WORDS and not (is_name and _is_plain(field.text)):
            yield field.text


def _is_plain(name: str) -> bool:
    if not _NAME.fullmatch(name):
        return False
    words = _WORD.findall(name)
    return len(words) <= 3 and all(len(word) <= 14 for word in words) and not lint_text(" ".join(words))


def _depth(value: object) -> int:
    depth, level = 0, [value]
    while level := [
        part
        for each in level
        if isinstance(each, dict | list)
        for part in (each.values() if isinstance(each, dict) else each)
    ]:
        depth += 1
    return depth
