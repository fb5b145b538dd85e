"""Where the bytes of a user's file become text. chardet names the encoding."""

import io
from collections.abc import Iterator
from typing import IO

import chardet

# Left to choose among all code pages, chardet takes a short file with one accent for Baltic or DOS text.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# DOS tools end a file with Ctrl-Z, which is no part of its text.
_END_OF_FILE = "\x1a"
# A longer line comes in pieces, so that a file without line breaks need not fit in memory.
_MAX_LINE = 1 << 20


class NotText(ValueError):
    """The bytes are in no encoding that is read. The message goes on from the file's name."""


def decode(data: bytes) -> str:
    """A whole file as text in which every line ends in a line feed. Raises NotText."""
    return "".join(decode_lines(io.BytesIO(data)))


def decode_lines(stream: IO[bytes]) -> Iterator[str]:
    """The lines of a seekable stream, each ending in a line feed. Raises NotText.

    UTF-16 and UTF-32 show in a file's first bytes. The others agree on ASCII, and the first accent may come a
    million lines in, so there the encoding is named line by line.
    """
    encoding = _encoding_of(stream.read(4096), "is not a text file")
    stream.seek(0)
    wide = encoding.startswith(("utf-16", "utf-32"))
    # Latin-1 maps each byte to one character and back, so it splits lines without deciding anything.
    with io.TextIOWrapper(stream, encoding if wide else "latin-1", "replace") as text:
        number = 1
        while line := _next_line(text):
            if not wide and not line.isascii():
                data = line.encode("latin-1")
                line = data.decode(_encoding_of(data, f"is not text on line {number}"), "replace")
            # A byte-order mark recurs where files were joined.
            yield line.lstrip("\ufeff").strip(_END_OF_FILE)
            number += line.endswith("\n")


def _encoding_of(data: bytes, complaint: str) -> str:
    sample = data.rstrip(_END_OF_FILE.encode())
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=2 * _MAX_LINE, compat_names=False)
    if found["encoding"] is None:
        raise NotText(complaint)
    return found["encoding"]


def _next_line(text: IO[str]) -> str:
    line = text.readline(_MAX_LINE)
    # A piece of a long line must not end inside a character.
    while not line[-1:].isascii() and len(line) < 2 * _MAX_LINE and (more := text.readline(1021)):
        line += more
    return line
