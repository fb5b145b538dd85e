"""What the screen keeps of one file."""

import msgspec

from webmcp_crawl.records.screening import Why

# Why a page needs a browser, and words that go on from the URL of the file that shows it.
Objection = tuple[Why, str]
LEADS_ON: Objection = "redirect", "leads to another page"
TOO_LONG: Objection = "budget", "is past the limit of bytes for a page"


class FileReading(msgspec.Struct, array_like=True, gc=False):
    """It depends on the file and its URL alone, so it holds for every page that loads the file."""

    size: int = 0
    objection: Objection | None = None
    # The URLs of scripts that it surely loads, and of those that it only seems to name.
    scripts: list[str] = []
    guesses: list[str] = []
    # Names of scripts, and of frames, that are relative to whichever document runs it.
    relative: list[str] = []
    frames: list[str] = []
    # A document's base URL.
    base: str = ""
    # A document with little text, and a document or a short script that sets the location.
    bare: bool = False
    navigates: bool = False
    # Where it came from, and the request headers that ask whether it has changed.
    url: str = ""
    validators: dict[str, str] = {}
