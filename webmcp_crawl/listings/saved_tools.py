"""The tools in a JSON value, in whichever of the usual wrappings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from webmcp_crawl.listings.json_values import BadLine, JsonValue
from webmcp_crawl.records import codec
from webmcp_crawl.records.page import Page

_TOOL_KEYS = ("name", "title", "description", "inputSchema", "input_schema")


@dataclass(frozen=True, slots=True)
class SavedTool:
    line: int
    # This is None for an array with nothing in it, which is a listing all the same.
    tool: Mapping[str, Any] | None
    # The page or server that it says it belongs to.
    group: str | None
    # It stood in an array, whose items are offered together.
    listed: bool = False


@dataclass(frozen=True, slots=True)
class ListResult:
    """A `tools/list` result, which is one page of a server's list."""

    line: int
    group: str | None
    # This is None on the last page.
    next_cursor: object


@dataclass(frozen=True, slots=True)
class ListRequest:
    """A `tools/list` request in a log. Its cursor says which page the next result is."""

    line: int
    group: str | None
    cursor: object


Found = SavedTool | ListResult | ListRequest | Page | BadLine


def saved_tools(value: JsonValue) -> Iterator[Found]:
    data = value.data
    if isinstance(data, list):
        yield from _items(value, (), data, None)
    elif not isinstance(data, dict):
        yield _tool(value.line, data, None)
    elif data.get("method") == "tools/list" and not (_is_tool(data) or {"result", "tools"} & data.keys()):
        params = data.get("params")
        yield ListRequest(
            value.line, _group(data), params.get("cursor") if isinstance(params, dict) else None
        )
    elif {"format", "url", "status"} <= data.keys() and not _is_tool(data):
        try:
            yield codec.from_json(Page, data)
        except codec.RecordError as error:
            yield BadLine(value.line, str(error))
    else:
        keys = ("result",) if isinstance(data.get("result"), dict) and "tools" in data["result"] else ()
        holder = data["result"] if keys else data
        is_listing = isinstance(holder.get("tools"), list)
        if is_listing:
            yield from _items(value, (*keys, "tools"), holder["tools"], _group(data))
            yield ListResult(value.line, _group(data), holder.get("nextCursor"))
        # A key named tools must not hide the tool that has it.
        if not is_listing or any(key in data for key in _TOOL_KEYS[2:]):
            yield _tool(value.line, data, None)


def _items(
    value: JsonValue, keys: tuple[str, ...], items: list[Any], group: str | None
) -> Iterator[SavedTool | BadLine]:
    if not items:
        yield SavedTool(value.line, None, group, listed=True)
    for item, line in zip(items, value.item_lines(keys), strict=False):
        yield _tool(line, item, group, listed=True)


def _tool(line: int, data: object, group: str | None, listed: bool = False) -> SavedTool | BadLine:
    if not isinstance(data, dict):
        return BadLine(line, "not a tool: a tool is a JSON object")
    if _is_tool(data):
        return SavedTool(line, data, _group(data) or group, listed)
    # OpenAI's API wraps a tool as `{"type": "function", "function": {...}}`.
    if isinstance(function := data.get("function"), dict) and _is_tool(function):
        return SavedTool(line, function, _group(data) or group, listed)
    if "jsonrpc" in data and "error" in data:
        return BadLine(line, "an error from the server, not its tools")
    return BadLine(line, "not a tool: it has no name, description or inputSchema")


def _is_tool(data: dict[str, Any]) -> bool:
    return any(key in data for key in _TOOL_KEYS)


def _group(data: dict[str, Any]) -> str | None:
    for key in ("page", "server"):
        if isinstance(name := data.get(key), str | int) and name != "":
            return str(name) if key == "page" and "://" in str(name) else f"{key}:{name}"
    return None
