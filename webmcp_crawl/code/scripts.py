"""What the site served at a URL, with its source map."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from urllib.parse import urljoin

from cachetools import LRUCache

from webmcp_crawl.code.source_map import SourceMap, inline_content, map_reference
from webmcp_crawl.text.decoding import NotText, decode
from webmcp_crawl.text.origins import OPAQUE, origin_of

# Gives a file's body and its response headers, with their names in lower case; or None if it has none.
Fetch = Callable[[str], Awaitable[tuple[bytes, Mapping[str, str]] | None]]
_KEPT = 32


@dataclass(frozen=True, slots=True)
class Script:
    """A script or document. `text` is None where it could not be fetched."""

    text: str | None = None
    map: SourceMap | None = None


class Scripts:
    """Keeps the latest downloads, because most pages of a site share their bundles."""

    def __init__(self) -> None:
        self._recent: LRUCache[str, Script] = LRUCache(_KEPT)

    async def get(self, url: str, fetch: Fetch) -> Script:
        script = self._recent.get(url) or await _download(url, fetch)
        if script.text is not None:
            self._recent[url] = script
        return script


async def _download(url: str, fetch: Fetch) -> Script:
    if (fetched := await _fetch_http(url, fetch)) is None:
        return Script()
    body, headers = fetched
    try:
        text = await asyncio.to_thread(decode, body, strict=False)
    except NotText:
        return Script()
    # The source map specification gives the header precedence over the comment.
    reference = headers.get("sourcemap") or headers.get("x-sourcemap") or map_reference(text)
    if reference is None:
        return Script(text)
    if reference.startswith("data:"):
        content = inline_content(reference)
    else:
        try:
            content, _ = await _fetch_http(urljoin(url, reference), fetch) or (None, None)
        except ValueError:
            content = None
    return Script(text, await asyncio.to_thread(SourceMap.parse, content) if content else None)


async def _fetch_http(url: str, fetch: Fetch) -> tuple[bytes, Mapping[str, str]] | None:
    return None if origin_of(url) == OPAQUE or url.startswith("blob:") else await fetch(url)
