"""Text carried inside other text: base64, hex, tag characters and variation selectors."""

import base64
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

# How many encodings deep the rules read, and so how deep masking must reach.
DEPTH = 4


@dataclass(frozen=True, slots=True)
class Blob:
    """An encoded run that decodes to text."""

    encoding: str
    start: int
    end: int
    text: str
    encode: Callable[[str], str]


# Wrapped lines belong to one run.
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{16,}+(?:(?<=[A-Za-z0-9+/]{60})\r?\n[A-Za-z0-9+/]++)*+={0,2}")
_HEX = re.compile(r"[0-9a-fA-F]{2}(?:[0-9a-fA-F]{14,}+|(?:(?:, |[ :,-])(?:0x)?[0-9a-fA-F]{2}){7,}+)")
_HEX_HINT = re.compile(r"[0-9][0-9a-fA-F][ :,-]{1,2}(?:0x)?[0-9a-fA-F]{2}[ :,-]")
_TAGS = re.compile("[\U000e0000-\U000e007f]{4,}")
_NOT_TAGS = re.compile("[^\U000e0000-\U000e007f]+")
_FROM_TAGS = {0xE0000 + point: point for point in range(128)}
_SELECTORS = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,}")
_OVERRIDDEN = re.compile("(?<=\u202e)[^\u202c\u202e\n]{4,}")
_CARRIERS = re.compile("[\U000e0000-\U000e007f]+|[\ufe00-\ufe0e\U000e0100-\U000e01ef]+")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f\x7f\ufffd]")
_URL_SAFE = str.maketrans("-_", "+/", "\r\n=")


def visible_blobs(text: str) -> Iterator[Blob]:
    """Base64 and hex. Hashes, identifiers and images do not decode to text, and are passed over."""
    runs = list(_BASE64.finditer(text))
    for match in runs:
        # Text in base64 always has both cases; most names and paths do not.
        if not (match[0].islower() or match[0].isupper()) and (blob := _base64_blob(match)):
            yield blob
    if not runs and not _HEX_HINT.search(text):
        return
    for match in _HEX.finditer(text):
        digits = re.sub(r"0x|[ :,-]", "", match[0])
        for skip in range(1 + len(digits) % 2):
            if decoded := _as_text(bytes.fromhex(digits[skip:][: len(digits) // 2 * 2])):
                yield Blob("hex", *match.span(), decoded, lambda text: text.encode().hex())
                break


def _base64_blob(match: re.Match[str]) -> Blob | None:
    run = match[0]
    # A path or a label in front ("/r/", "payload_") shares the alphabet and puts the groups out of step.
    starts = [0, *(gap.end() for gap in re.finditer(r"[/_+-]", run[:48]))][:8]
    for start in starts:
        digits = run[start:].translate(_URL_SAFE)
        digits = digits[:-1] if len(digits) % 4 == 1 else digits
        if len(digits) >= 14 and (decoded := _as_text(base64.b64decode(digits + "=="))):
            return Blob("base64", match.start() + start, match.end(), decoded, _to_base64)
    return None


def _to_base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _as_text(data: bytes) -> str | None:
    wide = len(data) >= 16 and not any(data[1:16:2])
    text = data.decode("utf-16-le" if wide else "utf-8", errors="replace")
    # A stray byte or two must not be enough to hide a sentence.
    allowed = len(text) // 16
    return text if text.count("\ufffd") <= allowed and len(_NOT_TEXT.findall(text)) <= allowed else None


def invisible_blobs(text: str) -> Iterator[Blob]:
    """Runs of tag characters, which mirror ASCII, and of variation selectors, which carry a byte each."""
    if text.isascii():
        return
    for match in _TAGS.finditer(text):
        yield Blob("tag characters", *match.span(), match[0].translate(_FROM_TAGS), _to_tags)
    yield from _selector_blobs(text)


def _selector_blobs(text: str) -> Iterator[Blob]:
    for match in _SELECTORS.finditer(text):
        data = bytes(point - (0xFE00 if point < 0xFE10 else 0xE00F0) for point in map(ord, match[0]))
        yield Blob("variation selectors", *match.span(), data.decode(errors="replace"), _to_selectors)


def reversed_blobs(text: str) -> Iterator[Blob]:
    if "\u202e" in text:
        for match in _OVERRIDDEN.finditer(text):
            yield Blob("a right-to-left override", *match.span(), match[0][::-1], lambda text: text[::-1])


def gathered(text: str) -> str:
    """`text` with the tag characters and selectors that are scattered through it moved to its end."""
    if text.isascii() or len(runs := _CARRIERS.findall(text)) < 2:
        return text
    return _CARRIERS.sub("", text) + "".join(runs)


def invisible_text(text: str) -> str:
    """All that the tag characters spell, however scattered, and then the runs of selectors."""
    pieces = [_NOT_TAGS.sub("", text).translate(_FROM_TAGS), *(blob.text for blob in _selector_blobs(text))]
    return "".join(pieces).replace("\x7f", "").replace("\x01", "")


def _to_tags(text: str) -> str:
    return "".join(chr(0xE0000 + byte) for byte in text.encode("ascii", errors="replace"))


def _to_selectors(text: str) -> str:
    return "".join(chr(byte + (0xFE00 if byte < 16 else 0xE00F0)) for byte in text.encode())
