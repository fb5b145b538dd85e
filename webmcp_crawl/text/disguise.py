"""Text as a model reads it, with a way back to the characters as the page wrote them.

Masking and the rules share this, so that whatever a rule can read, masking can reach.
"""

import html
import re
import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache

import regex

_Replace = Callable[[str], str]


class MappedText:
    """A text after some rewriting."""

    __slots__ = ("_edits", "_step", "text")

    def __init__(self, text: str, step: "tuple[MappedText, re.Pattern[str], _Replace] | None" = None) -> None:
        self.text = text
        self._step = step
        self._edits: tuple[array[int], ...] | None = None

    def rewritten(self, pattern: re.Pattern[str], replace: _Replace) -> "MappedText":
        text = pattern.sub(lambda match: replace(match[0]), self.text)
        return self if text == self.text else MappedText(text, (self, pattern, replace))

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The part of the original text that became `text[start:end]`."""
        if self._step is None:
            return start, end
        # Almost no text yields a finding, so offsets are worked out only when one is asked for.
        if self._edits is None:
            self._edits = _edits(*self._step)
        return self._step[0].span(_origin(self._edits, start)[0], _origin(self._edits, end - 1)[1])


def _edits(before: MappedText, pattern: re.Pattern[str], replace: _Replace) -> "tuple[array[int], ...]":
    """Where each replacement starts and ends, in the new text and in the old."""
    starts, ends, old_starts, old_ends = (array("q", [0]) for _ in range(4))
    for match in pattern.finditer(before.text):
        starts.append(ends[-1] + match.start() - old_ends[-1])
        ends.append(starts[-1] + len(replace(match[0])))
        old_starts.append(match.start())
        old_ends.append(match.end())
    return starts, ends, old_starts, old_ends


def _origin(edits: "tuple[array[int], ...]", position: int) -> tuple[int, int]:
    starts, ends, old_starts, old_ends = edits
    index = bisect_right(starts, max(position, 0)) - 1
    if position < ends[index]:
        return old_starts[index], old_ends[index]
    old = old_ends[index] + position - ends[index]
    return old, old + 1


# Upper and lower case fold alike in Cyrillic, so that Russian survives folding and then lower-casing.
_CYRILLIC = dict(zip("авекмнорстухіјѕԁԛԝһӏүѵ", "abekmhopctyxijsdqwhlyv", strict=True))
_LOOKALIKES = {
    **_CYRILLIC,
    **{letter.upper(): latin.upper() for letter, latin in _CYRILLIC.items()},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧαβγεηικνορστυχωϲϳ", "ABEZHIKMNOPTYXabyenikvopotuxwcj", strict=True)),
    **dict(zip("օոսհցզՕՍՏԼɑɩıȷɡǀӀ", "onuhgqOUSLaiijglI", strict=True)),
    **dict(zip("ᎪᏴᏟᎠᎬᏀᎻᎥᎫᏦᏞᎷᏢᏒᏚᎢᏙᎳᏃ", "ABCDEGHiJKLMPRSTVWZ", strict=True)),
    **dict(zip("ꓮꓐꓚꓓꓰꓝꓖꓧꓲꓙꓗꓡꓟꓠꓳꓑꓣꓢꓔꓴꓦꓪꓫꓬꓜ", "ABCDEFGHIJKLMNOPRSTUVWXYZ", strict=True)),
    **dict(zip("‘’ʼ“”„«»‐−∕⁄\u2028\u2029\x85\u2800", '\'\'\'"""""--//\n\n\n ', strict=True)),
}
# Small capitals, boxed and barred letters have no decomposition, but their names say which letter they are.
_LATIN_NAME = re.compile(r"LATIN (?:SMALL |CAPITAL )?LETTER (?:SMALL CAPITAL )?([A-Z])(?: WITH .*)?$")
_UNSEEN = regex.compile(r"[\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}\p{Script=Inherited}]")
_FOLDABLE = re.compile(
    r"[\u1100-\u1112][\u1161-\u1175][\u11a8-\u11c2]?|[\u3041-\u30ff\uff66-\uff9d][\u3099\u309a\uff9e\uff9f]"
    r"|[^\t\n\r -~\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3]"
)
_CONTROLS = re.compile(r"[^\t\n\r -~]")
_MARKUP = re.compile(r"<!--[^<>]{0,2000}+>|</?(?:b|i|u|em|strong|span|wbr|font)\b[^<>]{0,200}+>")
_ENTITY = re.compile(r"&(?:#\d{1,7};?|#[xX][0-9a-fA-F]{1,6};?|[A-Za-z]\w{1,30};)")
TERMINAL_ESCAPE = re.compile(r"(?:\x1b\[|\x9b)[0-?]{0,32}[ -/]{0,4}[@-~]")
_ESCAPES = re.compile(
    r"(?:%[c-fC-F][0-9a-fA-F](?:%[89abAB][0-9a-fA-F]){1,3})|%[0-7][0-9a-fA-F]"
    r"|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|[\\%]u[0-9a-fA-F]{4}"
    r"|\\u\{[0-9a-fA-F]{1,6}\}|\\U[0-9a-fA-F]{8}"
    r"|\\x[c-fC-F][0-9a-fA-F](?:\\x[89abAB][0-9a-fA-F]){1,3}|\\x[0-9a-fA-F]{2}|\\[nrt/]"
)
# Single characters with a gap after each: "r e a d", "r.e.a.d".
_SPACED = re.compile(r"(?<!\S)\S(?:\s{1,4}+\S(?!\S)){3,}+")
_PUNCTUATED = re.compile(r"(?<![^\W_])[^\W_]([-._*|/~+·,])(?:.\1){1,2000}[^\W_](?![^\W_])")
_GAPS = re.compile(r"[-\s._*|/~+·,][^\W_][-\s._*|/~+·,]+?[^\W_](?![^\W_])")
_HARMLESS = bytes([10, *range(32, 127)]).translate(None, b"%&<\\")
# `_GAPS` for ASCII, on an outline of the text in which it starts with a literal and so is found quickly.
_OUTLINE = bytes(
    ord("a" if chr(point).isalnum() else " " if chr(point) in "-\n ._*|/~+," else "#") for point in range(256)
)
_OUTLINED_GAPS = re.compile(rb" a ++a(?!a)")
# "a" for each character that keys and encodings are made of, and a space for any other.
_SHAPE = bytes(ord("a") if chr(point).isalnum() or chr(point) in "-_/+" else ord(" ") for point in range(256))
_LONG_RUN = re.compile(r"[A-Za-z0-9_/+-]{16,}")
_WORDS_JOINED = re.compile(r"(?:[A-Z]?[a-z]{2,14}+(?![a-z])[_/-]?+)++")


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    if character in _LOOKALIKES:
        return _LOOKALIKES[character]
    if _UNSEEN.match(character):
        return " " if character in "\v\f" else ""
    normal = unicodedata.normalize("NFKC", character)
    if len(normal) > 4:  # A few ligatures stand for whole phrases, and would multiply the text's length.
        return " "
    return "".join(map(_base_letter, normal))


def _base_letter(character: str) -> str:
    base = unicodedata.normalize("NFD", character)[0]
    if base.isascii() or "\u0370" <= base <= "\u052f":
        return _LOOKALIKES.get(base, base)
    name = unicodedata.name(base, "")
    if letter := _LATIN_NAME.search(name):
        return letter[1].lower() if "SMALL" in name else letter[1]
    return _LOOKALIKES.get(character, character)


def fold(text: str) -> str:
    """Compatibility forms, accents and look-alike letters as plain letters; invisible characters gone."""
    return _FOLDABLE.sub(lambda match: _fold_character(match[0]), text)


def _close_up(spaced: str) -> str:
    """The narrowest gap parts letters, and any wider one parts words."""
    narrowest = min(len(gap) for gap in re.findall(r"\s+", spaced))
    return re.sub(r"\s+", lambda gap: " " if len(gap[0]) > narrowest else "", spaced)


def is_ordinary(text: str) -> bool:
    """A quick test that most text passes: nothing is disguised, escaped, encoded or as long as a key."""
    if not text.isascii():
        return False
    data = text.encode()
    if data.translate(None, _HARMLESS) or _OUTLINED_GAPS.search(data.translate(_OUTLINE)):
        return False
    shape = data.translate(_SHAPE)
    if b"aa aa aa aa aa" in shape or b"aa  aa  aa" in shape or "0x" in text:  # Hex digits in pairs.
        return False
    if "@" in text and "://" in text:  # A URL may hold a password of any length.
        return False
    return b"a" * 16 not in shape or not has_long_token(text)


def has_long_token(text: str) -> bool:
    """Whether it has a run as long as a key that is not just words joined, as a name or a path is."""
    return not all(map(_WORDS_JOINED.fullmatch, _LONG_RUN.findall(text)))


def is_plain_ascii(text: str) -> bool:
    return text.isascii() and (text.isprintable() or not _CONTROLS.search(text))


def undisguise(view: MappedText) -> MappedText:
    """Undo HTML entities, terminal escapes, whatever `fold` does, and letters set apart."""
    for _ in range(2):  # Escaping twice is a common accident as well as a disguise.
        if "&" in view.text:
            view = view.rewritten(_ENTITY, html.unescape)
    if not is_plain_ascii(view.text):
        view = view.rewritten(TERMINAL_ESCAPE, lambda _: "").rewritten(_FOLDABLE, _fold_character)
    if _GAPS.search(view.text):
        view = view.rewritten(_SPACED, _close_up).rewritten(_PUNCTUATED, lambda run: run[::2])
    return view


def without_markup(view: MappedText) -> MappedText:
    """Undo comments and inline tags, which part a word for a scanner and which a model reads past."""
    return view.rewritten(_MARKUP, lambda _: "") if "<" in view.text else view


def _unescaped(escape: str) -> str:
    if len(escape) == 2:
        return {"n": "\n", "r": "\r", "t": "\t", "/": "/"}[escape[1]]
    digits = re.sub(r"[%\\xuU{}]", "", escape)
    if escape[1] not in "uU":
        return bytes.fromhex(digits).decode(errors="replace")
    if escape.count("u") == 2:
        return bytes.fromhex(digits).decode("utf-16-be", errors="replace")
    point = int(digits, 16)
    return chr(point) if point <= 0x10FFFF and not 0xD800 <= point <= 0xDFFF else "\ufffd"


def unescape(view: MappedText) -> MappedText:
    """Undo one layer of percent and backslash escapes."""
    return view.rewritten(_ESCAPES, _unescaped) if "%" in view.text or "\\" in view.text else view
