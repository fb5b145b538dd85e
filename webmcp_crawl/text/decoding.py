"""The one place where bytes become text. chardet names a file's encoding, and Python's codec reads it."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import chardet

# Left to choose among all code pages, chardet takes a short file with one accent for Baltic or Chinese text.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "cp1252"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)
# chardet calls a short file binary for one control character, such as the Ctrl-Z with which DOS tools end it.
_BLANK_CONTROLS = bytes.maketrans(bytes(range(0x0E, 0x20)), b" " * 18)
_BLOCK = 4096
# A longer line comes in pieces, so that a file without line breaks need not fit in memory.
_MAX_LINE = 1 << 20


class NotText(ValueError):
    """The bytes cannot be read as text. The message goes on from the file's name."""


class MixedEncodings(NotText):
    """A line is not in the encoding of the rest."""


def decode(data: bytes, *, strict: bool = True) -> str:
    """A whole file as text, read as by `decode_lines`."""
    return "".join(decode_lines(io.BytesIO(data), strict=strict))


def decode_lines(stream: IO[bytes], *, strict: bool = True) -> Iterator[str]:
    """The lines of a seekable stream, with every line ending turned into a line feed. Raises NotText.

    A line that is not in the file's encoding is an error that names it. Without `strict`, its letters become
    U+FFFD, for a reader that needs only a part of each line and can name the row itself.
    """
    encoding = _encoding_of(stream)
    number = 1
    with io.TextIOWrapper(stream, encoding, "strict" if strict else "replace") as text:
        try:
            while line := text.readline(_MAX_LINE):
                if encoding == "cp1252" and _is_garbled(line):
                    if strict:
                        raise MixedEncodings(f"mixes encodings: line {number} is UTF-8, but not all are")
                    line = re.sub(r"[^\0-\x7f]", "\ufffd", line)
                # A byte-order mark recurs where files were joined.
                yield line.lstrip("\ufeff").strip("\x1a")
                number += line.endswith("\n")
        except UnicodeDecodeError as error:
            # The codec reads ahead of the line that was asked for.
            number += error.object.count(b"\n", 0, error.start)
            raise MixedEncodings(f"mixes encodings, or is damaged, on line {number}") from None


def without_bom(utf8: bytes) -> bytes:
    """For this program's own files, which are always UTF-8 but may have been saved again by an editor."""
    return utf8.removeprefix(codecs.BOM_UTF8)


def _encoding_of(stream: IO[bytes]) -> str:
    detector = chardet.UniversalDetector(include_encodings=_ENCODINGS, compat_names=False)
    detector.feed(stream.read(_BLOCK).translate(_BLANK_CONTROLS))
    # The detector keeps all that it is fed, up to 200 kB. Blocks of plain ASCII would fill it and tell it
    # nothing, while the first accent may come a million lines in.
    # An archive that is damaged far in fails again when its lines get there, and those before still count.
    with suppress(Exception):
        while not detector.done and (block := stream.read(_BLOCK)):
            if not block.isascii():
                detector.feed(block.translate(_BLANK_CONTROLS))
    stream.seek(0)
    if (encoding := detector.close()["encoding"]) is None:
        raise NotText("is not a text file")
    return encoding


def _is_garbled(line: str) -> bool:
    """Windows-1252 accepts nearly any byte, so it reads a UTF-8 `ü` as `Ã¼` where other codecs would fail."""
    try:
        return not line.isascii() and bool(line.encode("cp1252").decode("utf-8"))
    except UnicodeError:
        return False
