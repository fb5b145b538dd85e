"""How many pages are open at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager


class Seats:
    def __init__(self, count: int) -> None:
        self._count, self._free, self._queue = count, asyncio.Semaphore(count), asyncio.Lock()

    @asynccontextmanager
    async def taken(self, *, alone: bool) -> AsyncIterator[None]:
        """One seat, or with `alone` all of them, in the order of asking."""
        async with AsyncExitStack() as held:
            async with self._queue:
                for _ in range(self._count if alone else 1):
                    await held.enter_async_context(self._free)
            yield
