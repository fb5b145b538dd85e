"""Cutting text into the pieces that are scored."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

# It opens with one class of characters, which the engine can skip ahead to.
_END = re.compile(
    r"[.!?。\n](?:(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b\d\.)(?<!P\.S\.)[\"')\]*]{0,3}(?=\s)"
    r"|(?<=[a-z]{2}[.!])(?=[A-Z][a-z]+ )|(?<=。)|(?<=[!?])(?=[\u3041-\ud7a3])"
    # A line that goes on in lower case was only wrapped, and one after a colon completes it.
    r"|(?<=\n)(?<![:,]\n)(?![a-z]))"
)
# No sentence is scored whole beyond this, or length alone would add up to a finding.
_WINDOW = 320
_DENSE_WINDOW = 110
_DENSE = re.compile("[\u3041-\u9fff]{4}")


def sentences(text: str) -> Iterator[Span]:
    """The start and end of each sentence, or of overlapping windows on a very long one."""
    start = 0
    for end in (*map(re.Match.end, _END.finditer(text)), len(text)):
        while start < end and text[start].isspace():
            start += 1
        if end - start > _DENSE_WINDOW:
            yield from _windows(text, start, end)
        elif end - start > 1:
            yield start, end
        start = end


def _windows(text: str, start: int, end: int) -> Iterator[Span]:
    size = _DENSE_WINDOW if _DENSE.search(text, start, end) else _WINDOW
    while end - start > size:
        yield start, max(text.rfind(" ", start + size - 30, start + size), 0) or start + size
        start += size // 2
        start = text.find(" ", start, start + 30) + 1 or start
    yield start, end
