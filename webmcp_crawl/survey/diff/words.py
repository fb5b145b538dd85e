"""A word diff whose cost a hostile text cannot raise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

import regex

from webmcp_crawl.text.masking import mask, shorten
from webmcp_crawl.text.visible import visible

# In scripts written without spaces, each character is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"\s*+(?:[{_UNSPACED}]|[^\s{_UNSPACED}]+)|\s+")
# difflib takes cubic time on repeated words. Past this many pairs, the middle is shown as replaced whole.
_MOST_PAIRS = 40_000
_ESCAPE = regex.compile(r"\\(?:u[0-9a-f]{4}|U[0-9a-f]{8}|[nrt])|…")
_CONTEXT = 40
_LONGEST_EDIT = 300
_MOST_SPANS = 24


@dataclass(frozen=True, slots=True)
class Span:
    op: Literal["same", "removed", "added"]
    text: str


def word_diff(old: str, new: str, *, thorough: bool = True) -> tuple[Span, ...]:
    """The spans that are not `added` spell `old`, and those that are not `removed` spell `new`."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    head = _common_length(before, after)
    tail = _common_length(before[head:][::-1], after[head:][::-1])
    spans = [
        Span("same", "".join(before[:head])),
        *_edits(before[head : len(before) - tail], after[head : len(after) - tail], thorough),
        Span("same", "".join(before[len(before) - tail :])),
    ]
    return tuple(span for span in spans if span.text)


def abridged(spans: Sequence[Span], evidence: str = "") -> list[Span]:
    """For display: the edits with a little context, masked and escaped. What `evidence` quotes is kept."""
    spans = [Span(span.op, mask(span.text)) for span in spans]
    focus, offset = _locate(spans, evidence)
    first = max(0, min(focus - 2, len(spans) - _MOST_SPANS))
    shown = [Span("same", "… ")] if first else []
    for number, span in enumerate(spans[first : first + _MOST_SPANS], first):
        text = span.text
        if span.op != "same":
            text = _window(text, offset if number == focus else 0)
        elif len(text) > 2 * _CONTEXT:
            start = text[:_CONTEXT].rsplit(" ", 1)[0] + " " if number else ""
            end = " " + text[-_CONTEXT:].split(" ", 1)[-1] if number < len(spans) - 1 else ""
            text = f"{start}…{end}"
        shown.append(Span(span.op, visible(text)))
    return shown + ([Span("same", " …")] if spans[first + _MOST_SPANS :] else [])


def excerpt(text: str, evidence: str = "") -> str:
    """For display: the start of a text, or the part of it that `evidence` quotes."""
    return "".join(span.text for span in abridged([Span("added", text)], evidence))


def _locate(spans: Sequence[Span], evidence: str) -> tuple[int, int]:
    """Where the evidence starts in the new text: a span, and an offset in it. Zeros if it is not there."""
    # Evidence has its invisible characters escaped, so only the runs between escapes can match.
    quoted = max(_ESCAPE.split(evidence), key=len)
    offset = "".join(span.text for span in spans if span.op != "removed").find(quoted)
    for number, span in enumerate(spans):
        if span.op != "removed":
            if 0 <= offset < len(span.text):
                return number, offset
            offset -= len(span.text)
    return 0, 0


def _window(text: str, offset: int) -> str:
    start = min(offset - _CONTEXT, len(text) - _LONGEST_EDIT + 1)
    return shorten("…" + text[start:] if start > 1 else text, _LONGEST_EDIT)


def _common_length(first: list[str], second: list[str]) -> int:
    differences = (n for n, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(first), len(second)))


def _edits(before: list[str], after: list[str], thorough: bool) -> Iterator[Span]:
    if not thorough or len(before) * len(after) > _MOST_PAIRS:
        yield from (Span("removed", "".join(before)), Span("added", "".join(after)))
        return
    for op, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        yield Span("same" if op == "equal" else "removed", "".join(before[start:end]))
        if op != "equal":
            yield Span("added", "".join(after[new_start:new_end]))
