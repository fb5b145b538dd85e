"""Finding an element, and the origins that acting on it would touch."""

import re

from playwright.async_api import ElementHandle, Frame, Locator

from webmcp_crawl.capture.scripts import script
from webmcp_crawl.live.bridge.consent import Refusal
from webmcp_crawl.live.bridge.guarded_tab import GuardedTab
from webmcp_crawl.text.origins import origin_of

_REF = re.compile(r"\[?(?:ref=)?((?:f\d+)?e\d+)\]?")


async def locate(guarded: GuardedTab, element: str) -> Locator:
    ref = _REF.fullmatch(element.strip())
    locator = guarded.tab.page.locator(f"aria-ref={ref[1]}" if ref else element)
    if (count := await locator.count()) != 1:
        raise Refusal(f"{count} elements match. Take a new snapshot, and give one of its refs.")
    return locator


async def find(guarded: GuardedTab, element: str) -> ElementHandle:
    """A handle stays with one element, where a locator would follow its selector into another document."""
    return await (await locate(guarded, element)).element_handle()


def frame_origin(frame: Frame) -> str:
    while frame.url.startswith("about:") and frame.parent_frame:
        frame = frame.parent_frame
    return origin_of(frame.url)


async def origins_under(element: ElementHandle) -> set[str]:
    """Of the element's frame and of all frames inside it: a click on a box lands on what fills the box."""
    if (owner := await element.owner_frame()) is None:
        raise Refusal("That element has left the page. Take a new snapshot.")
    frames = [
        child
        for child in owner.child_frames
        if await element.evaluate(script("live/contains"), await child.frame_element())
    ]
    for frame in frames:
        frames.extend(frame.child_frames)
    return set(map(frame_origin, [owner, *frames]))


async def focused_origins(guarded: GuardedTab) -> set[str]:
    """Of the frames that a key press can reach."""
    page = guarded.tab.page
    frames = [frame for frame in page.frames[1:] if frame.url and await frame.evaluate("document.hasFocus()")]
    return set(map(frame_origin, [page.main_frame, *frames]))
