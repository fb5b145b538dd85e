"""Who stands behind a frame or a script."""

import re

from webmcp_crawl.records.page import Frame, Page
from webmcp_crawl.records.tool import Source, Tool
from webmcp_crawl.rules.traits.memo import remember_last
from webmcp_crawl.rules.traits.words import vocabulary
from webmcp_crawl.text.origins import OPAQUE, host_of, origin_of, site_of

_ASSET_AFFIX = r"(?:cdn|static|assets?|media|img|images|content|js)"
# They serve published packages, so the code that calls the package is the author.
_LIBRARY_HOSTS = vocabulary(
    "unpkg.com cdn.jsdelivr.net esm.sh esm.run cdnjs.cloudflare.com cdn.skypack.dev ga.jspm.io "
    "ajax.googleapis.com"
)


@remember_last
def _frames(page: Page) -> dict[str, Frame]:
    return {frame.id: frame for frame in page.frames}


def ancestry(page: Page, frame_id: str | None) -> list[Frame]:
    """The frame, its parent, and so on up to a top document."""
    frames, chain = _frames(page), list[Frame]()
    while frame_id in frames and len(chain) <= min(len(frames), 100):
        chain.append(frames[frame_id])
        frame_id = chain[-1].parent
    return chain


def top_origin(page: Page, tool: Tool) -> str:
    """The origin of the top document that the tool was under; a redirect gives a page several."""
    chain = ancestry(page, tool.frame)
    return chain[-1].origin if chain and chain[-1].origin != OPAQUE else origin_of(page.final_url or page.url)


def home(page: Page, tool: Tool) -> str:
    """The tool's origin, or for a sandboxed frame the origin that its document came from."""
    if tool.origin and tool.origin != OPAQUE:
        return tool.origin
    origins = map(origin_of, (*(frame.url for frame in ancestry(page, tool.frame)), page.url))
    return next((origin for origin in origins if origin != OPAQUE), OPAQUE)


def is_own(script_url: str, origin: str) -> bool:
    """Whether a script comes from the origin's site, or from one like example-cdn.com for example.com."""
    script, site = site_of(script_url), site_of(origin)
    if script == site:
        return True
    brand, label = site.partition(".")[0], script.partition(".")[0]
    bare = re.sub(rf"^{_ASSET_AFFIX}-?|-?{_ASSET_AFFIX}$", "", label)
    # Anyone can have example-cdn.github.io.
    on_shared_host = script.count(".") > 1 and script.partition(".")[2] != site.partition(".")[2]
    return bare == brand != label and not on_shared_host


def author(page: Page, source: Source | None, stack: tuple[Source, ...] = ()) -> Source | None:
    """The innermost caller that is neither a polyfill, nor a public library, nor code without an address."""
    callers = [caller for caller in (source, *stack) if caller and origin_of(caller.url) != OPAQUE]
    callers = [caller for caller in callers if caller is source or caller.url not in _polyfills(page)]
    named = (caller for caller in callers if host_of(caller.url) not in _LIBRARY_HOSTS)
    return next(named, callers[0] if callers else None)


@remember_last
def _polyfills(page: Page) -> frozenset[str]:
    return frozenset(url for frame in page.frames for url in frame.polyfills)
