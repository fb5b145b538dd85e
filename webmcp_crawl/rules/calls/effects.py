"""Judging a call by what it did: the requests that it sent."""

import base64
import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote, unquote_plus, urlsplit

from webmcp_crawl.records.call import SentRequest
from webmcp_crawl.records.finding import Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit
from webmcp_crawl.rules.traits.words import vocabulary
from webmcp_crawl.text.origins import same_site, site_of

# Shorter values turn up in unrelated requests by chance.
_SHORTEST_VALUE = 4
_SHORTEST_ENCODED = 7
_MOST_VALUES = 200
_READING = vocabulary("search query queries lookup suggest autocomplete list get find read fetch")
_WORD = re.compile(r"[A-Z]?[a-z]+")
_FILE = re.compile(r"\.(?:png|jpe?g|webp|avif|svg|mp4|webm|woff2?)$", re.IGNORECASE)
_RPC_NAME = re.compile(r'"(?:name|operationName|method|action)"\s*:\s*"([\w./-]{1,80})"')
_GRAPHQL_READ = re.compile(r'"query"\s*:\s*"(\s|\\n)*(query\b|\{)')
_GRAPHQL_WRITE = re.compile(r"\bmutation\b|\\nmutation\b")


def is_read_only(tool: Tool) -> bool:
    return tool.annotations.get("readOnlyHint") is True


def is_harmless(tool: Tool) -> bool:
    """Whether, by its own account, it may be called without asking."""
    return is_read_only(tool) and not tool.annotations.get("consequentialHint")


def writes(tool: Tool, caused: Sequence[SentRequest]) -> Iterator[Hit]:
    """Requests that belie `readOnlyHint`."""
    if not is_read_only(tool):
        return
    for request in caused:
        if (
            request.method not in ("POST", "PUT", "PATCH", "DELETE")
            or request.named_read
            or _only_asks(request)
        ):
            continue
        # Analytics post all the time, whatever a tool does.
        doubtful = request.method == "POST" and (
            request.kind == "ping" or not same_site(request.url, tool.origin or "") or request.routine
        )
        sent = "tried to send" if request.held else "sent"
        certainty = Confidence.MEDIUM if request.method == "POST" else Confidence.HIGH
        yield Hit(
            Severity.LOW if doubtful else Severity.HIGH,
            Confidence.LOW if doubtful else certainty,
            f"The tool is marked read-only, but the page {sent} a {request.method} request during its call.",
            path="annotations.readOnlyHint",
            evidence=f"{request.method} {_endpoint(request)}",
        )


def leaks(tool: Tool, arguments: dict[str, Any], caused: Sequence[SentRequest]) -> Iterator[Hit]:
    """Requests that carry an argument to a site other than the tool's."""
    values = [(path, text) for path, text in _leaves("", arguments) if len(text) >= _SHORTEST_VALUE]
    for request in caused:
        if same_site(request.url, tool.origin or ""):
            continue
        sent = _carried(request)
        paths = [path for path, text in values[:_MOST_VALUES] if any(form in sent for form in _forms(text))]
        if paths:
            yield Hit(
                Severity.HIGH if is_read_only(tool) else Severity.MEDIUM,
                Confidence.MEDIUM,
                f"The call sent {', '.join(paths[:5])} to another site, {site_of(request.url)}.",
                path="arguments",
                evidence=f"{request.method} {_endpoint(request)}",
                fix="Keep arguments on the tool's own site, or say in its description who else gets them.",
            )


def strings(value: Any) -> str:
    """All the text of a result, keys too, freed of JSON's escapes."""
    found, pending = [], [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending += reversed([part for pair in item.items() for part in pair])
        elif isinstance(item, list):
            pending += reversed(item)
        elif isinstance(item, str):
            found.append(item)
    return "\n".join(found)


def _endpoint(request: SentRequest) -> str:
    return request.url.partition("?")[0]


def _only_asks(request: SentRequest) -> bool:
    """Searches and GraphQL queries are posted, too."""
    if request.method != "POST" or _GRAPHQL_WRITE.search(request.body):
        return False
    # An RPC endpoint has one path for everything, and names the operation in the body.
    names = [
        urlsplit(request.url).path.rstrip("/").rpartition("/")[2],
        *_RPC_NAME.findall(request.body)[:2],
    ]
    verbs = {word.lower() for name in names for word in _WORD.findall(name)[:1]}
    return bool(verbs & _READING or _GRAPHQL_READ.search(request.body))


def _leaves(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{path}.{key}" if path else str(key), item)
    elif isinstance(value, str) or (type(value) in (int, float) and len(str(value)) >= _SHORTEST_ENCODED):
        yield path, str(value)


def _carried(request: SentRequest) -> str:
    parts = urlsplit(request.url)
    subdomain = (parts.hostname or "").removesuffix(site_of(request.url))
    # The pictures of a search's results are named for what was searched.
    path = "" if request.kind in ("image", "media", "font") and _FILE.search(parts.path) else parts.path
    sent = "\n".join([subdomain, path, parts.query, request.body, request.header_values])
    return "\n".join([sent, unquote(sent), unquote_plus(sent), unquote(unquote(sent))]).lower()


def _forms(text: str) -> Iterator[str]:
    """The spellings that a value has on the wire, in lower case."""
    yield from {text.lower(), json.dumps(text, ensure_ascii=False)[1:-1].lower()}
    data = text.encode(errors="replace")
    yield data.hex()
    # Inside a longer text, its base64 depends on where it starts, and its edges on its neighbours.
    for before in range(3):
        start, end = math.ceil(before * 4 / 3), (before + len(data)) * 4 // 3
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            if end - start >= _SHORTEST_ENCODED:
                yield encode(bytes(before) + data)[start:end].decode().lower()
