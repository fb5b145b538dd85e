"""Characters that draw as nothing, less those that a script or an emoji needs."""

from collections.abc import Iterator
from enum import Enum
from functools import cache

import regex

from webmcp_crawl.text.disguise import TERMINAL_ESCAPE, is_plain_ascii


class Invisible(Enum):
    """The gravest first."""

    TAGS = "tag characters"
    OVERRIDE = "a bidirectional override"
    SELECTORS = "variation selectors"
    TERMINAL = "terminal escapes"
    DIRECTION = "direction controls"
    CONTROL = "control characters"
    ZERO_WIDTH = "zero-width characters"


_UNSEEN = regex.compile(r"[[\p{Cc}\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]--[\t\n\r]]+", regex.V1)
_RIGHT_TO_LEFT = regex.compile(r"[\p{Letter}&&[\p{Bidi_Class=R}\p{Bidi_Class=AL}]]", regex.V1)
# Scripts that shape letters with joiners, or mark word breaks with a zero-width space.
_JOINING = (
    r"\p{Arab}\p{Syrc}\p{Nkoo}\p{Hebr}\p{Mong}\p{Deva}\p{Beng}\p{Guru}\p{Gujr}\p{Orya}\p{Taml}\p{Telu}\p{Knda}"
    r"\p{Mlym}\p{Sinh}\p{Tibt}\p{Mymr}\p{Khmr}\p{Thai}\p{Laoo}\u064b-\u065f"
)
_PICTURE = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}]"
# Each of these must cover a whole run of invisible characters.
_NEEDED = (
    rf"(?<=[{_JOINING}])[\u200b-\u200d]{{1,2}}|[\u200c\u200d](?=[{_JOINING}])"
    rf"|(?<={_PICTURE})\ufe0f?\u200d(?={_PICTURE})"
    r"|(?<=[^\x00-\x7f])[\ufe0e\ufe0f]{1,2}|(?<=[0-9#*])\ufe0f"
    r"|(?<=\p{Han})[\ufe00-\ufe02\U000e0100-\U000e011f]|(?<=\p{Sm})\ufe00|(?<=\p{Mong})[\u180b-\u180f]"
    # The flags of England, Scotland and Wales, the only ones that any device draws.
    r"|(?<=\U0001f3f4)\U000e0067\U000e0062(?:\U000e0065\U000e006e\U000e0067|\U000e0073\U000e0063\U000e0074"
    r"|\U000e0077\U000e006c\U000e0073)\U000e007f"
    # A byte-order mark left by a file, and a hint of where to break a long word.
    r"|^\ufeff|(?<=\p{Letter}{2})\xad(?=\p{Letter}{2})"
)
_DIRECTION = frozenset("\u061c\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069")
_TAG = regex.compile("[\U000e0000-\U000e007f]")
_SELECTOR = regex.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_CONTROL = regex.compile(r"\p{Cc}")


@cache
def _needed() -> regex.Pattern[str]:
    return regex.compile(_NEEDED)


def invisibles(text: str) -> Iterator[tuple[Invisible, int, int]]:
    """The kind, start and end of each run that has no business being there."""
    if is_plain_ascii(text):
        return
    right_to_left = bool(_RIGHT_TO_LEFT.search(text))
    for match in _UNSEEN.finditer(text):
        run, (start, end) = match[0], match.span()
        if right_to_left and len(run) <= 3 and _DIRECTION.issuperset(run):
            continue
        if (needed := _needed().match(text, start)) and needed.end() == end:
            continue
        if escape := TERMINAL_ESCAPE.match(text, end - 1):
            end = escape.end()
        yield (_kind_of_one if len(run) == 1 else _kind)(run), start, end


def _kind(run: str) -> Invisible:
    if _TAG.search(run):
        return Invisible.TAGS
    if "\u202d" in run or "\u202e" in run:
        return Invisible.OVERRIDE
    if _SELECTOR.search(run):
        return Invisible.SELECTORS
    if "\x1b" in run or "\x9b" in run:
        return Invisible.TERMINAL
    if not _DIRECTION.isdisjoint(run):
        return Invisible.DIRECTION
    return Invisible.CONTROL if _CONTROL.search(run) else Invisible.ZERO_WIDTH


_kind_of_one = cache(_kind)
