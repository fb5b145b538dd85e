"""What a run with `--screen` adds to its records."""

from dataclasses import dataclass
from typing import Literal

# The cause of a `skipped` page that showed no sign of WebMCP, and so was not opened.
SCREENED = "screened"

# `sign`: its text has a sign of WebMCP. `known`: its site had tools before. `redirect`: it only leads to
# another page. `unread`: the page or some of its code could not be read. `budget`: it has too much code.
# `audit`: it would have been screened, and was drawn to measure what the screen misses.
Why = Literal["sign", "known", "redirect", "unread", "budget", "audit"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Rendered:
    """Why the screen passed a page on to the browser."""

    why: Why
    # Such as the file that has the sign, or that could not be read.
    detail: str | None = None
