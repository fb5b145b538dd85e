"""A finding's evidence, in the text around it."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.text.fields import fields

_CONTEXT = 240
_ESCAPE = re.compile(r"\\(?:u[0-9a-f]{4}|U000[0-9a-f]{5}|U0010[0-9a-f]{4}|[nrt])")


class Excerpt(NamedTuple):
    before: str
    match: str
    after: str


def unescape(evidence: str) -> str:
    """Evidence spells out invisible characters; the report draws them instead."""
    text = _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), evidence)
    return text.encode(errors="replace").decode()


def find_excerpt(tool: Tool, path: str | None, evidence: str, results: Sequence[str] = ()) -> Excerpt | None:
    """Where `evidence` stands in the tool's text or results. Failing that, the field at `path`, unmarked."""
    quotes = [quote for quote in (evidence.strip("…"), unescape(evidence).strip("…")) if quote]
    texts = fields(tool)
    at_path = [field.text for field in texts if field.path == path and not field.is_key]
    # A short quote, such as a parameter's name, would match by chance elsewhere.
    elsewhere = [field.text for field in texts if field.text != evidence] if len(evidence) >= 12 else []
    for text in (*at_path, *results, *elsewhere):
        for quote in quotes:
            if (start := text.find(quote)) >= 0:
                return _around(text, start, start + len(quote))
    if at_path:
        return _around(at_path[0], 0, 0)
    if evidence and evidence == tool.name:
        return _around(f"{tool.name}: {tool.description}", 0, len(tool.name))
    return _parameter(tool, path, evidence)


def _parameter(tool: Tool, path: str | None, name: str) -> Excerpt | None:
    """A parameter's name, before its definition."""
    parameters = (tool.input_schema or {}).get("properties")
    if path != f"inputSchema.properties.{name}" or not isinstance(parameters, dict) or name not in parameters:
        return None
    return _around(f'"{name}": {json.dumps(parameters[name], ensure_ascii=False)}', 1, 1 + len(name))


def _around(text: str, start: int, end: int) -> Excerpt:
    reach = _CONTEXT if end else 3 * _CONTEXT
    return Excerpt(
        ("…" if start > reach else "") + text[max(0, start - reach) : start],
        text[start:end],
        text[end : end + reach] + ("…" if len(text) > end + reach else ""),
    )
