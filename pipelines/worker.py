"""The thread in which the stages do their slow work."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from webmcp_crawl.records.page import Page

T = TypeVar("T")
# One thread, so the rules and their caches never run twice at once.
_WORKER = ThreadPoolExecutor(1, "pipeline")


async def off_the_loop(work: Callable[[Page], T], page: Page) -> T:
    """Megabytes of hostile text take seconds to read, which must not come out of other pages' deadlines."""
    if page.screened and not page.links:
        return work(page)  # It holds next to no text, and changing threads would cost more than the work.
    return await asyncio.get_running_loop().run_in_executor(_WORKER, work, page)
