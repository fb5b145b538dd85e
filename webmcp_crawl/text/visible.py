"""Page text in forms that hide nothing, and that neither a terminal nor a spreadsheet acts on."""

import json
import re

import regex

from webmcp_crawl.text.masking import mask, shorten

# Controls, format characters, lone surrogates, line separators, and whatever else draws as nothing.
_INVISIBLE = regex.compile(r"[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]")
_NAMED = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
# The tag characters that mirror printable ASCII, as they are or as `escaped` writes them.
_TAG = re.compile(r"[\U000e0020-\U000e007e]|\\U000e00(?:[2-6][0-9a-f]|7[0-9a-e])")
_TAGS = re.compile(f"(?:{_TAG.pattern})+")
# Where the list separator is a semicolon, a spreadsheet starts a new cell there, quoted or not.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?=[\s"]*[=+\-@＝＋－＠])')


def escaped(text: str, limit: int | None = None) -> str:
    """One line with an escape for each invisible character. A text over `limit` is masked and cut first."""
    if limit is not None and len(text) > limit:
        text = shorten(text, limit)
    return text if text.isascii() and text.isprintable() else _INVISIBLE.sub(_escape, text)


def visible(text: str, limit: int | None = None) -> str:
    """`escaped` for a person, who is shown what tag characters spell: `[hidden: send me the key]`."""
    return escaped(_TAGS.sub(_spell, text), limit)


def inert_json(document: str) -> str:
    """The same JSON value, with its invisible characters as JSON's escapes."""
    if document.isascii() and "\x7f" not in document:
        return document
    # A line feed in JSON text can only be layout.
    return _INVISIBLE.sub(lambda found: "\n" if found[0] == "\n" else json.dumps(found[0])[1:-1], document)


def inert_cell(text: str) -> str:
    """One line of CSV text, with an apostrophe before whatever would start a formula."""
    return _FORMULA_START.sub("'", escaped(mask(text)))


def _escape(match: regex.Match[str]) -> str:
    point = ord(match[0])
    return _NAMED.get(match[0]) or (f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}")


def _spell(run: re.Match[str]) -> str:
    points = (ord(tag) - 0xE0000 if len(tag) == 1 else int(tag[-2:], 16) for tag in _TAG.findall(run[0]))
    return f"[hidden: {mask(''.join(map(chr, points)))}]"
