"""How much of a tool is kept, whether it comes from a page or from a file."""

from dataclasses import replace
from typing import Any

import orjson

from webmcp_crawl.records.tool import Tool

# Characters in one name, title, description or schema.
TEXT = 1_000_000
TEXT_CUT = f"a tool's text is over {TEXT:,} characters; its middle was left out"


def cut_text(text: str) -> str:
    """The text, or both of its ends: an instruction is most often put first or last."""
    return text if len(text) <= TEXT else f"{text[: TEXT // 2]} … {text[-TEXT // 2 + 3 :]}"


def cut_tool(tool: Tool) -> Tool:
    """A normalized tool within the limit. It is the same object if nothing had to be cut."""
    fields = {name: getattr(tool, name) for name in ("name", "title", "description")}
    for name in ("input_schema", "output_schema"):
        schema = getattr(tool, name)
        fields[f"{name}_raw"] = orjson.dumps(schema).decode() if schema else getattr(tool, f"{name}_raw")
    for name, text in fields.items():
        if text and len(text) > TEXT:
            # A schema with its middle missing is no longer JSON, so it is kept as text.
            changes: dict[str, Any] = {name.removesuffix("_raw"): None} | {name: cut_text(text)}
            tool = replace(tool, **changes)
    if any(len(text) > TEXT for text in tool.annotation_texts.values()):
        texts = {key: cut_text(text) for key, text in tool.annotation_texts.items()}
        tool = replace(tool, annotation_texts=texts)
    return tool
