"""A file's JSON values with their line numbers, whether it holds one document or one value a line."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from webmcp_crawl.text import deep_json


@dataclass(frozen=True, slots=True)
class JsonValue:
    line: int
    data: Any
    # The JSON itself, if it takes more than one line.
    text: str = ""

    def item_lines(self, keys: tuple[str, ...]) -> Iterator[int]:
        """The line of each item of the array that `keys` lead to. Endless for a value on one line."""
        line, counted = self.line, 0
        if self.text:
            start = 0
            for key in keys:
                # As in the parser, the last of a repeated key stands.
                start = [at for name, at in _members(self.text, start) if name == key][-1]
            for _, at in _members(self.text, start):
                line, counted = line + self.text.count("\n", counted, at), at
                yield line
        while True:
            yield line


@dataclass(frozen=True, slots=True)
class BadLine:
    line: int
    cause: str


def json_values(text: Iterator[str]) -> Iterator[JsonValue | BadLine]:
    """JSON Lines are streamed, and a bad line spoils no other."""
    numbered = enumerate(_whole_lines(text), 1)
    first = next(((number, line) for number, line in numbered if line.strip()), None)
    if first is None:
        return
    if isinstance(_line(*first), JsonValue):
        yield from _lines(chain([first], numbered))
        return
    rest = [first, *numbered]
    documents = list(_documents("".join(line for _, line in rest).strip(), first[0]))
    if isinstance(documents[-1], BadLine) and len(documents) == 1 and _is_json_lines(rest):
        yield from _lines(iter(rest))
    else:
        yield from documents


def _whole_lines(text: Iterator[str]) -> Iterator[str]:
    """A very long line is decoded in pieces."""
    pieces: list[str] = []
    for piece in text:
        pieces.append(piece)
        if piece.endswith("\n"):
            yield "".join(pieces)
            pieces.clear()
    yield "".join(pieces)


def _is_json_lines(numbered: list[tuple[int, str]]) -> bool:
    """A file whose first line is bad, as against a document with a fault further in."""
    whole = sum(
        line.startswith("{") and isinstance(_line(number, line), JsonValue) for number, line in numbered
    )
    return whole > 0 and not numbered[0][1].rstrip().endswith("[") and numbered[0][1].strip() != "{"


def _lines(numbered: Iterator[tuple[int, str]]) -> Iterator[JsonValue | BadLine]:
    return (_line(number, line) for number, line in numbered if line.strip())


def _line(number: int, line: str) -> JsonValue | BadLine:
    try:
        return JsonValue(number, deep_json.loads(line.strip()))
    except json.JSONDecodeError as error:
        return _fault(number, error)


def _documents(text: str, line: int) -> Iterator[JsonValue | BadLine]:
    """One document, or several in a row as jq prints them."""
    first_line, start = line, 0
    while start < len(text):
        try:
            data, end = deep_json.read(text, start)
        except json.JSONDecodeError as error:
            yield _fault(first_line + error.lineno - 1, error)
            return
        yield JsonValue(line, data, text[start:end])
        end = deep_json.skip_space(text, end)
        line, start = line + text.count("\n", start, end), end


def _fault(line: int, error: json.JSONDecodeError) -> BadLine:
    return BadLine(line, f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})")


def _members(text: str, start: int) -> Iterator[tuple[str | None, int]]:
    """The key and offset of each member of the valid object or array at `start`."""
    at = start
    while text[at] not in "]}" and text[at := deep_json.skip_space(text, at + 1)] not in "]}":
        key = None
        if text[start] == "{":
            key, at = deep_json.read(text, at)
            at = deep_json.skip_space(text, deep_json.skip_space(text, at) + 1)
        yield key, at
        at = deep_json.skip_space(text, deep_json.read(text, at)[1])
