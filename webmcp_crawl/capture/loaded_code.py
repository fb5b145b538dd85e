"""Copying a document's markup and scripts out of the browser, for `code/` to read."""

import asyncio
import contextlib
from collections.abc import Sequence

from webmcp_crawl.capture.documents import Document
from webmcp_crawl.capture.resources import Resource
from webmcp_crawl.capture.sessions import ProtocolError
from webmcp_crawl.code.gathering import DocumentCode, LoadedFile
from webmcp_crawl.code.limits import MAX_TOTAL_BYTES
from webmcp_crawl.text.masking import shorten

_AT_ONCE = 4


async def loaded_code(document: Document, resources: Sequence[Resource], seconds: float) -> DocumentCode:
    """A file that is not copied within `seconds`, or the limit of bytes, is listed without its text."""
    ran = [each for each in resources if not (each.error or each.came_as_html or (each.status or 0) >= 400)]
    copied: dict[Resource, bytes] = {}
    waiting, room = iter(ran), MAX_TOTAL_BYTES

    async def copy() -> None:
        nonlocal room
        for resource in waiting:
            try:
                if room > 0:
                    copied[resource] = (await resource.text()).encode(errors="replace")
                    room -= len(copied[resource])
            except ProtocolError:
                continue

    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(asyncio.gather(*(copy() for _ in range(_AT_ONCE))), seconds)
    files = [LoadedFile(_address(each.url), copied.get(each), each.is_markup) for each in ran]
    if document.url.startswith("http") and not any(each.type == "Document" for each in resources):
        files.append(LoadedFile(document.url, None, True))
    lost = {each.url for each in ran if each not in copied}
    return DocumentCode(
        url=document.url, files=tuple(files), tried=frozenset(each.requested for each in resources) - lost
    )


def _address(url: str) -> str:
    """A `data:` URL holds the whole script."""
    return url.partition("#")[0] if url.startswith("http") else shorten(url, 200)
