"""Replacing credentials with markers, wherever the rules could read them."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from os.path import commonprefix

from webmcp_crawl.text.disguise import MappedText, is_ordinary, undisguise, unescape, without_markup
from webmcp_crawl.text.encodings import (
    DEPTH,
    gathered,
    invisible_blobs,
    invisible_text,
    reversed_blobs,
    visible_blobs,
)
from webmcp_crawl.text.secrets import find_secrets

_SHORTEST_SECRET = 12
_LONGEST_REMEMBERED = 2000
# How far past a cut masking reads, so that a credential which straddles the cut is seen whole.
_PAST_THE_CUT = 8192
_Edit = tuple[int, int, str]


def mask(text: str) -> str:
    """`text` with each credential replaced by a marker that names its kind. Masking twice changes nothing.

    An encoded run that holds a credential is encoded again around the marker, so that whatever else it
    says is still there to be judged.
    """
    if len(text) < _SHORTEST_SECRET:
        return text
    return _remembered(text) if len(text) <= _LONGEST_REMEMBERED else _mask(text, DEPTH)


def shorten(text: str, limit: int, clean: Callable[[str], str] = mask) -> str:
    """`text` masked, then cut to at most `limit` characters, of which the last is "…" if any were lost.

    Use this wherever page text is cut, because half a credential no longer looks like one. The work
    depends on `limit` and not on the length of `text`. `clean` may take out more than `mask` does.
    """
    masked = clean(text[: limit + _PAST_THE_CUT])
    if len(text) > limit + _PAST_THE_CUT:
        # What was read may itself end in half a credential, and markers that are shorter than what they
        # replace would pull that half in front of the cut.
        margin = text[limit + _PAST_THE_CUT // 2 : limit + _PAST_THE_CUT]
        masked = masked.removesuffix(commonprefix([masked[::-1], margin[::-1]])[::-1])  # noqa: RUF071
    elif len(masked) <= limit:
        return masked
    return f"{masked[: limit - 1]}…" if limit > 0 else ""


@lru_cache(maxsize=1024)
def _remembered(text: str) -> str:
    """A string is masked at each stage that it passes, and a site repeats its strings on every page."""
    return text if is_ordinary(text) else _mask(text, DEPTH)


def _mask(text: str, depth: int) -> str:
    if (whole := gathered(text)) is not text and any(find_secrets(invisible_text(whole))):
        text = whole
    # Replacing one key can give its neighbour the word boundary that it lacked.
    for _ in range(4):
        if len(text) < _SHORTEST_SECRET or not (edits := list(_edits(text, depth))):
            break
        text = _apply(text, edits)
    return text


def _edits(text: str, depth: int) -> Iterator[_Edit]:
    seen: dict[str, str] = {}
    for view, left in _views(text, depth):
        for secret in find_secrets(view.text):
            yield *view.span(secret.start, secret.end), secret.marker
        if left:
            for blob in (*invisible_blobs(view.text), *reversed_blobs(view.text), *visible_blobs(view.text)):
                if blob.text not in seen:
                    seen[blob.text] = _mask(blob.text, left - 1)
                if seen[blob.text] != blob.text:
                    yield *view.span(blob.start, blob.end), blob.encode(seen[blob.text])


def _views(text: str, depth: int) -> Iterator[tuple[MappedText, int]]:
    """Each reading of `text`, with how many more encodings may be undone beneath it."""
    view = MappedText(text)
    for left in range(depth, -1, -1):
        yield view, left
        if (plain := undisguise(view)) is not view:
            yield plain, left
        if (bare := without_markup(plain)) is not plain:
            yield bare, left
        if (view := unescape(plain)) is plain:
            return


def _apply(text: str, edits: list[_Edit]) -> str:
    """Where readings overlap, the earliest and longest wins, and covers the rest."""
    parts, position = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= position:
            parts += [text[position:start], replacement]
        position = max(position, end)
    return "".join(parts) + text[position:]
