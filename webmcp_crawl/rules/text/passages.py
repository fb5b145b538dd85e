"""The readings of one string: what it says once undisguised, and what is encoded or hidden in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from webmcp_crawl.text.disguise import MappedText, is_ordinary, undisguise, unescape, without_markup
from webmcp_crawl.text.encodings import DEPTH, invisible_blobs, reversed_blobs, visible_blobs

_PADDING = re.compile(r"\s{2,}")
_ESCAPES = "percent or backslash escapes"


@dataclass(frozen=True, slots=True)
class Wrapping:
    """How a passage was packed, outermost first, and the span of the string that holds it."""

    encodings: tuple[str, ...]
    start: int
    end: int
    invisible: bool = False


@dataclass(frozen=True, slots=True)
class Passage:
    """Undisguised text. `view.span` leads back to `source`: the string itself, or what was decoded."""

    source: str
    view: MappedText
    wrapping: Wrapping | None = None
    # For the same text with its escapes undone: the reading in which they still stood.
    escaped: "Passage | None" = None

    def quote(self, start: int, end: int) -> str:
        start, end = self.view.span(start, end)
        return self.source[start:end]


def readable(view: MappedText) -> MappedText:
    """An undisguised view without padding. A line break stays one, since it can end a sentence."""
    if "  " not in view.text and view.text.isprintable():
        return view
    return view.rewritten(_PADDING, lambda gap: "\n" if "\n" in gap else " ")


def passages(text: str) -> list[Passage]:
    """The string's own reading first."""
    if is_ordinary(text):
        return [Passage(text, readable(MappedText(text)))]
    return list(_passages(text, None, DEPTH, set()))


def _passages(text: str, wrapping: Wrapping | None, depth: int, seen: set[str]) -> Iterator[Passage]:
    view = MappedText(text)
    before: Passage | None = None
    for left in range(depth, -1, -1):
        plain = undisguise(view)
        passage = Passage(text, readable(plain), wrapping, before)
        yield passage
        if (bare := without_markup(plain)) is not plain:
            yield Passage(text, readable(bare), wrapping, before)
        if not left:
            return
        for encoding, span, decoded, invisible in _packed(view, plain):
            if decoded not in seen:
                seen.add(decoded)
                yield from _passages(decoded, _within(wrapping, encoding, span, invisible), left - 1, seen)
        if (view := unescape(plain)) is plain:
            return
        before = passage
        if not (wrapping and wrapping.encodings[-1] == _ESCAPES):
            wrapping = _within(wrapping, _ESCAPES, (0, len(text)), False)


def _packed(view: MappedText, plain: MappedText) -> Iterator[tuple[str, tuple[int, int], str, bool]]:
    for blob in (*invisible_blobs(view.text), *reversed_blobs(view.text)):
        yield blob.encoding, view.span(blob.start, blob.end), blob.text, True
    for blob in visible_blobs(plain.text):
        yield blob.encoding, plain.span(blob.start, blob.end), blob.text, False


def _within(outer: Wrapping | None, encoding: str, span: tuple[int, int], invisible: bool) -> Wrapping:
    if outer is None:
        return Wrapping((encoding,), *span, invisible)
    if outer.encodings == (_ESCAPES,):  # Its views still lead back to the string itself.
        return Wrapping((_ESCAPES, encoding), *span)
    return Wrapping((*outer.encodings, encoding), outer.start, outer.end, outer.invisible)
