"""Moving the pointer and scrolling, for pages that run their scripts only after a visitor's first input."""

import asyncio
import contextlib

from webmcp_crawl.capture.documents import Document
from webmcp_crawl.capture.scripts import script

_POINTER = {"mousemove", "mouseover", "mouseenter", "pointermove", "pointerover", "pointerenter"}
_SCROLL = {"scroll", "scrollend", "wheel"}
# A page may add its listeners late, or grow as it is scrolled; one that grows for ever must still end.
_MOST_WAKINGS = 4


class Waking:
    """Presses no button and no key."""

    def __init__(self) -> None:
        self._woken: dict[Document, list[object]] = {}

    async def wake(self, top: Document) -> bool:
        """Wake the page, unless it is as it was the last time. Returns whether it was woken."""
        earlier = self._woken.setdefault(top, [])
        if len(earlier) >= _MOST_WAKINGS:
            return False
        listeners, height = await asyncio.gather(
            top.listeners(), top.read("() => document.scrollingElement?.scrollHeight")
        )
        state = (sorted(kind for kind in listeners if kind in _POINTER | _SCROLL), height)
        if earlier and earlier[-1] == state:
            return False
        earlier.append(state)
        # The first point is inside even the shortest body.
        for x, y in ((12, 12), (400 + len(earlier), 300)):
            await _mouse(top, type="mouseMoved", x=x, y=y)
        if "wheel" in listeners:
            await _mouse(top, type="mouseWheel", x=400, y=300, deltaX=0, deltaY=100)
        await top.read(script("capture/scroll"), not _SCROLL.isdisjoint(listeners))
        return True


async def _mouse(top: Document, **event: object) -> None:
    """The frame under the pointer acknowledges the event, which a hung frame never does."""
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(top.session.send("Input.dispatchMouseEvent", **event), 0.3)
