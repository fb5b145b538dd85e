"""A tool record from either collector's account of it, within the limits."""

import json
import re
from typing import Any

from webmcp_crawl.capture import limits
from webmcp_crawl.capture.channel import Report
from webmcp_crawl.capture.documents import Document
from webmcp_crawl.capture.gaps import Gaps
from webmcp_crawl.capture.sessions import Json
from webmcp_crawl.records.tool import Source, Tool
from webmcp_crawl.text.masking import shorten

# Libraries that register on a page's behalf without installing a `modelContext` of their own.
_KNOWN_LIBRARY = re.compile(r"@mcp-b/|/usewebmcp[@/.]|webmcp-polyfill", re.IGNORECASE)
STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)
_HINTS = {
    "readOnly": "readOnlyHint",
    "untrustedContent": "untrustedContentHint",
    "consequential": "consequentialHint",
}


def caller(document: Document, stack: tuple[Source, ...]) -> Source | None:
    """The innermost script that is not a polyfill. A polyfill that acts alone answers for itself."""
    own = (at for at in stack if at.url not in document.polyfills and not _KNOWN_LIBRARY.search(at.url))
    return next(own, stack[0] if stack else None)


def origins(asked: list[str] | None) -> tuple[str, ...] | None:
    return None if asked is None else tuple(shorten(origin, 2000) for origin in asked[:1000])


def rejection(offer: Report, error: str) -> dict[str, Any] | None:
    """The details of a `rejected` event."""
    # Aborting a signal rejects the promise too, and React does that to every first registration.
    if error.startswith("AbortError"):
        return None
    return {
        "tool": shorten(offer.facts.get("name") or "", 1000),
        "error": error,
        "provider": offer.facts.get("provider", "native"),
        "description": shorten(offer.facts.get("description") or "", 2000),
        "exposed_to": origins(offer.facts.get("exposedTo")),
        "source": caller(offer.document, offer.stack),
    }


def _too_deep(text: str) -> bool:
    if text.count("{") + text.count("[") <= limits.SCHEMA_DEPTH:
        return False
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        depth += {"{": 1, "[": 1, "}": -1, "]": -1}.get(text[token.start()], 0)
        if depth > limits.SCHEMA_DEPTH:
            return True
    return False


class Drafts:
    def __init__(self, gaps: Gaps) -> None:
        self._gaps = gaps

    def from_browser(
        self, document: Document, tool: Json, stack: tuple[Source, ...], offer: Json | None
    ) -> Tool:
        """The browser's word on a tool, with what only the in-page `offer` knows."""
        declarative = "backendNodeId" in tool
        hints = tool.get("annotations", {})
        # The browser silently leaves out a schema that is very deep, or not an object.
        schema, output = (
            json.dumps(tool[reported], ensure_ascii=False) if reported in tool else (offer or {}).get(offered)
            for reported, offered in (("inputSchema", "schema"), ("outputSchema", "outputSchema"))
        )
        return Tool(
            name=tool["name"],
            title=self._text(offer.get("title")) or None if offer else None,
            description=self._text(tool.get("description")),
            **self._schema("input_schema", schema),
            **self._schema("output_schema", output),
            annotation_texts=self._annotation_texts(offer or {}),
            annotations={_HINTS.get(key, key): on for key, on in hints.items() if on or key in _HINTS},
            frame=document.id,
            origin=document.origin,
            api="declarative" if declarative else "imperative",
            deprecated_api=offer.get("deprecated") if offer else None,
            exposed_to=origins(offer.get("exposedTo", [])) if offer else () if declarative else None,
            source=Source(url=document.url) if declarative else caller(document, stack),
            stack=stack,
        )

    def from_shim(self, document: Document, offer: Json, stack: tuple[Source, ...] | None) -> Tool:
        """A tool that only the page's own API holds. `stack` is None for one that a listing revealed."""
        if offer.get("unreadable"):
            self._gaps.add("limit", "a tool's schema could not be serialized")
        return Tool(
            name=self._text(offer.get("name")),
            title=self._text(offer.get("title")) or None,
            description=self._text(offer.get("description")),
            **self._schema("input_schema", offer.get("schema")),
            **self._schema("output_schema", offer.get("outputSchema")),
            annotation_texts=self._annotation_texts(offer),
            annotations=offer.get("annotations", {}),
            frame=document.id,
            origin=document.origin,
            provider=offer.get("provider", "polyfill"),
            deprecated_api=offer.get("deprecated"),
            exposed_to=None if stack is None else origins(offer.get("exposedTo", [])),
            # This stack starts outside the shim, so its first frame is the caller even in a shared bundle.
            source=_first_caller(stack) if stack else None,
            stack=stack or (),
        )

    def _text(self, text: str | None) -> str:
        if text and len(text) > limits.TEXT:
            self._gaps.add(
                "limit", f"a tool's text is over {limits.TEXT:,} characters; its middle was left out"
            )
            return f"{text[: limits.TEXT // 2]} … {text[-limits.TEXT // 2 + 3 :]}"
        return text or ""

    def _annotation_texts(self, offer: Json) -> dict[str, str]:
        return {self._text(key): self._text(text) for key, text in offer.get("annotationTexts", {}).items()}

    def _schema(self, field: str, text: str | None) -> dict[str, Any]:
        if text is None:
            return {}
        if _too_deep(text):
            self._gaps.add("limit", f"a schema is nested more than {limits.SCHEMA_DEPTH} levels deep")
        elif len(text) <= limits.TEXT:
            try:
                if isinstance(schema := json.loads(text), dict):
                    return {field: schema}
            except ValueError:
                pass
        return {f"{field}_raw": self._text(text)}


def _first_caller(stack: tuple[Source, ...]) -> Source:
    return next((at for at in stack if not _KNOWN_LIBRARY.search(at.url)), stack[0])
