"""Finding a tool's name and texts in source code, whatever language it is in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import regex

# Quotes, escapes and line breaks are spelt differently in source code, so only plain words are compared.
_WORDS = regex.compile(r"[\p{L}\p{N}_]{1,12}(?:[ ,.:/-]{1,3}[\p{L}\p{N}_]{1,12}){0,2}")
_MAX_PIECES = 40
_MAX_MENTIONS = 200
_MAX_CALL_LENGTH = 4000
_NAME_KEY = re.compile(r"""name["']?\s*[:=]\s*\{?\s*$""", re.IGNORECASE)
_CALL_OPENS = re.compile(r"[\w$.?!\s]*(?:<[^()]*>)?\(")
_STRING_OR_BRACKET = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|[()]""")


@dataclass(frozen=True, slots=True)
class Quote:
    """Where a text starts in a file, and the share of it that was found."""

    offset: int
    share: float


def find_text(code: str, text: str, near: int, reach: int) -> Quote | None:
    """The copy of `text` closest to `near`, if at least half of it stands within `reach` characters."""
    pieces = [match[0] for match in islice(_WORDS.finditer(text), _MAX_PIECES)]
    start, end = max(0, near - reach), near + reach
    whole = _closest(code, text, near, start, end) if text.strip() else None
    if whole is not None:
        return Quote(whole, 1.0)
    found = [piece for piece in pieces if code.find(piece, start, end) >= 0]
    share = sum(map(len, found)) / max(1, sum(map(len, pieces)))
    if share < 0.5:
        return None
    # A short piece may stand anywhere, so the text's start is looked for back from its longest one.
    anchor = _closest(code, max(found, key=len), near, start, end) or 0
    first = code.rfind(found[0], max(0, anchor - 2 * len(text)), anchor + len(found[0]))
    return Quote(anchor if first < 0 else first, min(share, 0.99))


def _closest(code: str, text: str, near: int, start: int, end: int) -> int | None:
    after, before = code.find(text, near, end + len(text)), code.rfind(text, start, near)
    if after < 0 or before < 0:
        return None if after == before else max(after, before)
    # A tool's texts mostly follow its name; what stands just before is often the previous tool's.
    return after if after - near <= 8 * (near - before) else before


def name_mentions(code: str, name: str) -> Iterator[tuple[int, bool]]:
    """Each offset of `name` as a string or key, and whether it is the value of a `name` property."""
    word = re.escape(name)
    for match in islice(
        re.finditer(rf"""(["'`]){word}\1|(?<![\w$.'"`-]){word}(?=\s*:|$)""", code, re.M), _MAX_MENTIONS
    ):
        if not _commented_out(code, match.start()):
            yield match.start(), bool(_NAME_KEY.search(code[max(0, match.start() - 40) : match.start()]))


def form_tags(code: str, name: str) -> Iterator[int]:
    """The offset of each tag that has `name` as its `toolname`."""
    attribute = rf"""(?i:toolname)\s*=\s*\{{?\s*["'`]?{re.escape(name)}(?![\w.-])"""
    for match in islice(re.finditer(attribute, code), _MAX_MENTIONS):
        start = max(0, match.start() - _MAX_CALL_LENGTH)
        tags = [tag.start() for tag in re.finditer(r"<[A-Za-z]", code[start : match.start()])]
        if tags and not _commented_out(code, start + tags[-1]):
            yield start + tags[-1]


def call_arguments(code: str, offset: int) -> range:
    """The offsets of the arguments of the call that starts at `offset`."""
    opening = _CALL_OPENS.match(code, offset, offset + 200)
    if not opening:
        return range(0)
    depth, end = 1, opening.end() + _MAX_CALL_LENGTH
    for token in _STRING_OR_BRACKET.finditer(code, opening.end(), end):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0:
            return range(opening.end(), token.start())
    return range(opening.end(), end)


def _commented_out(code: str, offset: int) -> bool:
    line = code[code.rfind("\n", 0, offset) + 1 : offset].lstrip()
    return line.startswith(("//", "* ")) or code.rfind("<!--", 0, offset) > code.rfind("-->", 0, offset)
