"""Hostile or sloppy data to records that can be stored, shown and linted. Nothing here raises."""

import dataclasses
import math
import re
from collections.abc import Mapping
from functools import cache
from operator import is_
from typing import Any

from webmcp_crawl.records.call import DrivenCall
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.text import deep_json
from webmcp_crawl.text.masking import mask

UNNAMED = "(unnamed)"
# orjson writes 254 levels, and a schema sits a few levels down in whatever holds it.
MAX_SCHEMA_DEPTH = 230

_SURROGATE = re.compile("[\ud800-\udfff]")
_SCHEMA_KEYS = ("inputSchema", "input_schema", "input_schema_raw", "parameters")
_OUTPUT_SCHEMA_KEYS = ("outputSchema", "output_schema", "output_schema_raw")
_CDP_HINTS = {
    "readOnly": "readOnlyHint",
    "untrustedContent": "untrustedContentHint",
    "consequential": "consequentialHint",
}


class _TooDeep(Exception):
    pass


def normalize_tool(raw: Mapping[str, Any]) -> Tool:
    """A tool in the spelling of WebMCP, CDP, MCP or this package's records."""
    annotations = _mapping(raw.get("annotations"))
    # MCP has two places for a title, and an agent may be shown either.
    titles = dict.fromkeys(filter(None, (_text(raw.get("title")), _text(annotations.pop("title", None)))))
    schema, schema_text = _schema(*map(raw.get, _SCHEMA_KEYS))
    output, output_text = _schema(*map(raw.get, _OUTPUT_SCHEMA_KEYS))
    exposed_to = raw.get("exposedTo", raw.get("exposed_to"))
    exposed_to = [exposed_to] if isinstance(exposed_to, str) else exposed_to
    return Tool(
        name=_text(raw.get("name")) or UNNAMED,
        title=normalize_text("\n".join(titles)) or None,
        description=_text(raw.get("description")),
        input_schema=schema,
        input_schema_raw=schema_text,
        output_schema=output,
        output_schema_raw=output_text,
        annotations=_hints(annotations),
        annotation_texts=_annotation_texts(annotations, raw.get("annotation_texts")),
        origin=_text(raw.get("origin")) or None,
        api="declarative" if raw.get("api") == "declarative" else "imperative",
        exposed_to=tuple(map(_text, exposed_to)) if isinstance(exposed_to, list | tuple) else None,
    )


def normalize_record(tool: Tool) -> Tool:
    """A tool that is already a record, as `normalize_page` would leave it."""
    normalized: Tool = _record(tool)
    return normalized


def normalize_page(page: Page) -> Page:
    """The page with its schemas parsed, its secrets masked, and nothing that orjson refuses. Idempotent."""
    normalized: Page = _record(page)
    return normalized


def _record(value: Any) -> Any:
    if isinstance(value, str):
        return normalize_text(value)
    if isinstance(value, tuple | list):
        items = tuple(map(_record, value))
        return value if isinstance(value, tuple) and all(map(is_, items, value)) else items
    if isinstance(value, int):
        return max(-(2**63), min(value, 2**63 - 1))
    if not (names := _field_names(value.__class__)):
        return value
    changed = _said(value) if isinstance(value, Tool) else {}
    if isinstance(value, DrivenCall):
        changed["arguments"] = _schema(value.arguments)[0] or {}
    for name in names:
        if (old := getattr(value, name)) and name not in changed:
            changed[name] = _record(old)
    # Building a frozen record is slow, and most need no change.
    if all(new is getattr(value, name) for name, new in changed.items()):
        return value
    return dataclasses.replace(value, **changed)


@cache
def _field_names(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind)) if dataclasses.is_dataclass(kind) else ()


def _said(tool: Tool) -> dict[str, Any]:
    """The fields that the page wrote, which may be of any type."""
    schema, schema_text = _schema(tool.input_schema, tool.input_schema_raw)
    output, output_text = _schema(tool.output_schema, tool.output_schema_raw)
    texts = _annotation_texts(tool.annotations, tool.annotation_texts)
    return {
        "name": _text(tool.name) or UNNAMED,
        "title": _text(tool.title) or None,
        "description": _text(tool.description),
        "input_schema": schema,
        "input_schema_raw": schema_text,
        "output_schema": output,
        "output_schema_raw": output_text,
        "annotations": tool.annotations if tool.annotations == {} else _hints(_mapping(tool.annotations)),
        "annotation_texts": tool.annotation_texts if tool.annotation_texts == texts else texts,
    }


def normalize_text(text: str) -> str:
    """Well-formed Unicode with its secrets masked."""
    return mask(text if text.isascii() else _SURROGATE.sub("\ufffd", text))


def _text(value: object) -> str:
    """Text as it is. Anything else becomes its JSON, so that what it holds is still linted."""
    if value is None:
        return ""
    return normalize_text(value) if isinstance(value, str) else deep_json.dumps(value, normalize_text)


def _mapping(value: object) -> dict[Any, Any]:
    return dict(value) if isinstance(value, Mapping) else {}


def _hints(annotations: Mapping[Any, Any]) -> dict[str, bool]:
    hints: dict[str, bool] = {}
    for key, value in annotations.items():
        name = _CDP_HINTS.get(key) or _text(key)
        if isinstance(value, bool) or (value is not None and name.endswith("Hint")):
            # Truth as the browser takes it: the string "false" sets a hint.
            hints[name] = hints.get(name, False) or value not in (0, "")
    return hints


def _annotation_texts(*annotations: object) -> dict[str, str]:
    """Every value that says more than yes, no or a number, also under a hint's name.

    The text "false" is one, since a browser takes it for true.
    """
    texts: dict[str, str] = {}
    for key, value in (entry for given in annotations for entry in _mapping(given).items()):
        if value and not isinstance(value, int | float) and value != "true":
            texts[_unused(_text(key), texts)] = _text(value)
    return texts


def _unused(name: str, taken: Mapping[str, Any]) -> str:
    """Two keys can differ only in what was masked or replaced, and neither may lose its value."""
    while name in taken:
        name += f"~{len(taken)}"
    return name


def _schema(*spellings: object) -> tuple[dict[str, Any] | None, str | None]:
    """The first that is given, as a usable object, or else as the text that stands in its place."""
    given = next((each for each in spellings if each is not None), None)
    if given is None:
        return None, None
    if isinstance(given, str):
        # Masking may mend the JSON (a key's line breaks), and normalizing again must change nothing.
        given = normalize_text(given)
    try:
        parsed = deep_json.loads(given) if isinstance(given, str) else given
    except ValueError:
        return None, _text(given)
    if not isinstance(parsed, Mapping):
        return None, _text(given)
    try:
        return _json(parsed, 1), None
    except (_TooDeep, RecursionError):
        return None, _text(parsed)


def _json(value: object, depth: int) -> Any:
    if isinstance(value, str):
        return normalize_text(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int) and -(2**63) <= value < 2**64:
        return int(value)
    if isinstance(value, int | float):
        return _finite(value)
    if depth > MAX_SCHEMA_DEPTH:
        raise _TooDeep
    if isinstance(value, list | tuple):
        return [_json(item, depth + 1) for item in value]
    if not isinstance(value, Mapping):
        return _text(value)
    members: dict[str, Any] = {}
    for key, member in value.items():
        members[_unused(_text(key), members)] = _json(member, depth + 1)
    return members


def _finite(number: float) -> float | None:
    """The number as JavaScript would serialize it."""
    try:
        return float(number) if math.isfinite(number) else None
    except OverflowError:
        return None
