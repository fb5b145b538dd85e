"""What the top document shows: enough to tell a page from a wall, and its links."""

from dataclasses import dataclass

from webmcp_crawl.capture.documents import Document
from webmcp_crawl.capture.scripts import script


@dataclass(frozen=True, slots=True)
class Content:
    """What the top document shows. `text` is None for a large page."""

    title: str = ""
    text: str | None = None
    embeds: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    asks_password: bool = False
    # It shows a sign-in form and next to nothing else.
    only_sign_in: bool = False
    links: tuple[str, ...] = ()


async def read_content(top: Document, *, links: bool) -> Content:
    """Raises ProtocolError if the document has gone."""
    facts = await top.read(script("capture/read_document"), links)
    if not facts:
        return Content()
    return Content(
        title=facts["title"],
        text=facts["text"],
        embeds=tuple(facts["embeds"]),
        ids=tuple(facts["ids"]),
        asks_password=facts["asksPassword"],
        only_sign_in=facts["maySignIn"] and bool(await top.read(script("capture/only_sign_in"))),
        links=tuple(facts["links"]),
    )
