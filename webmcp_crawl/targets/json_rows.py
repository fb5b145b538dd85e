"""JSON to rows, one item at a time: an array, an object around one, or JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from webmcp_crawl.targets.headers import is_url_header
from webmcp_crawl.targets.rows import SAMPLE_ROWS, ListError, Row, take_text

# What people put around JSON: comment lines, and the fences of Markdown.
_COMMENT = r"(?:(?:#|//|```)[^\n]*+)"
# A line may also open with an IPv6 address in brackets, or with an INI section.
_OPENING = re.compile(
    rf"(?:\s|{_COMMENT})*+" + r"""(?:\{\s*["'}]|\[\s*(?:["'{\[\]/#]|null|true|false|-?[\d.]+\s*[,\]]|$))"""
)
# Commas are skipped with the space, which forgives a trailing one.
_GAP = re.compile(rf"(?:[\s,]|{_COMMENT})*+")
_CHUNK = 1 << 16
_MAX_ITEM = 1 << 26
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)

_Item = tuple[int, Any]


def is_json(head: str) -> bool:
    return bool(_OPENING.match(head))


def read_json(text: Iterator[str]) -> Iterator[Row]:
    """Strings are rows of one cell, arrays rows of several, and objects rows under a header of their keys."""
    items = _items(_JsonScanner(text))
    sample = list(islice(items, SAMPLE_ROWS))
    keys = list(dict.fromkeys(key for _, item in sample if isinstance(item, dict) for key in _flatten(item)))
    if keys:
        yield Row(0, keys, header=True)
    # A bare string among objects goes into the column that is named for URLs.
    url_column = next((index for index, key in enumerate(keys) if is_url_header(key)), 0)
    for line, item in chain(sample, items):
        if isinstance(item, dict):
            fields = _flatten(item)
            cells = [fields.get(key, "") for key in keys]
            yield Row(line, cells if any(cells) else [*cells, _cell(item)])
        elif isinstance(item, list):
            yield Row(line, [_cell(value) for value in item] or [""])
        elif item != "":
            yield Row(line, [""] * url_column + [_cell(item) or "null"])


def _flatten(item: dict[str, Any]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for key, value in item.items():
        if isinstance(value, dict):
            fields |= {f"{key} {inner}": _cell(text) for inner, text in value.items()}
        else:
            fields[key] = _cell(value)
    return fields


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else json.dumps(value, ensure_ascii=False)


class _JsonScanner:
    """Reads one JSON value at a time, holding no more of the text than that value."""

    def __init__(self, text: Iterator[str]) -> None:
        self._text, self._buffer, self._at = text, "", 0
        self.line = 1

    def peek(self) -> str:
        """The next character that matters; empty at the end."""
        while True:
            gap = _GAP.match(self._buffer, self._at)
            end = gap.end() if gap else self._at
            # A comment at the end of the buffer may go on.
            if end < len(self._buffer) - 2 or not self._refill():
                self._advance(end)
                return self._buffer[self._at : self._at + 1]

    def skip(self) -> None:
        self._at += 1

    def value(self) -> _Item:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                cut_short = error.pos >= len(self._buffer) - 12 or error.msg.startswith("Unterminated")
                if cut_short and self._refill():
                    continue
                line = self.line + self._buffer.count("\n", self._at, error.pos)
                raise ListError(
                    f"is not valid JSON on line {line}: {error.msg}. Correct that line."
                ) from None
            except RecursionError:
                raise ListError(f"is nested too deeply on line {self.line}. Make it a flat array.") from None
            # A number near the end of the buffer may go on.
            if end < len(self._buffer) - 2 or not self._refill():
                line = self.line
                self._advance(end)
                return line, value

    def _advance(self, to: int) -> None:
        self.line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _refill(self) -> bool:
        held = len(self._buffer) - self._at
        if held > _MAX_ITEM:
            raise ListError(f"has a JSON value of over 64 MB on line {self.line}. Make it a flat array.")
        more = "".join(take_text(self._text, max(_CHUNK, held)))
        if more:
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)


def _items(scanner: _JsonScanner) -> Iterator[_Item]:
    first = True
    while opening := scanner.peek():
        if opening == "[":
            yield from _array(scanner)
        else:
            line, value = scanner.value()
            alone = first and not scanner.peek()
            yield from ((line, item) for item in (_unwrap(value) if alone else [value]))
        first = False


def _array(scanner: _JsonScanner) -> Iterator[_Item]:
    scanner.skip()
    while (following := scanner.peek()) != "]":
        if not following:
            raise ListError(
                f"is not valid JSON: it ends on line {scanner.line} with no ']'. Is it cut short?"
            )
        yield scanner.value()
    scanner.skip()


def _unwrap(document: dict[str, Any]) -> list[Any]:
    """The array in `{"sites": [...]}`, or else the object as a list's only item."""
    if any(is_url_header(key) and isinstance(value, str) for key, value in document.items()) and not any(
        is_url_header(key) and isinstance(value, list) for key, value in document.items()
    ):
        return [document]
    arrays = [key for key, value in document.items() if isinstance(value, list) and value]
    arrays = [key for key in arrays if is_url_header(key)] or arrays
    if len(arrays) > 1:
        raise ListError(f"holds several arrays ({', '.join(arrays[:5])}). Save the one with the sites alone.")
    return list(document[arrays[0]]) if arrays else [document]
