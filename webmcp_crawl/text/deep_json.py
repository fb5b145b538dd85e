"""JSON that a page can make and the usual parsers refuse: any depth, lone surrogates, endless integers."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

_DECODER = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < 25 else float(digits))
_SPACE = re.compile(r"[ \t\r\n]*")
_CLOSERS = {"{": "}", "[": "]"}


def loads(text: str) -> Any:
    """Like `json.loads`, at any depth. Raises `json.JSONDecodeError`."""
    value, end = read(text, 0)
    if (end := skip_space(text, end)) != len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def read(text: str, start: int) -> tuple[Any, int]:
    """The value that begins at or after `start`, and where it ends."""
    start = skip_space(text, start)
    try:
        return _DECODER.raw_decode(text, start)
    except RecursionError:
        return _read_without_recursion(text, start)


def skip_space(text: str, start: int) -> int:
    space = _SPACE.match(text, start)
    return space.end() if space else start


def _expect(text: str, start: int, mark: str) -> int:
    start = skip_space(text, start)
    if not text.startswith(mark, start):
        raise json.JSONDecodeError(f"Expecting {mark!r}", text, start)
    return start + 1


def _read_without_recursion(text: str, at: int) -> tuple[Any, int]:
    root: list[Any] = []
    unclosed: list[tuple[Any, str]] = [(root, "")]
    while True:
        parent, key = unclosed[-1][0], None
        if isinstance(parent, dict):
            key, at = _DECODER.raw_decode(text, _expect(text, at, '"') - 1)
            at = _expect(text, at, ":")
        at = skip_space(text, at)
        value: Any
        if closer := _CLOSERS.get(text[at : at + 1]):
            value, at = ({} if closer == "}" else []), at + 1
            unclosed.append((value, closer))
        else:
            value, at = _DECODER.raw_decode(text, at)
        if key is None:
            parent.append(value)
        else:
            parent[key] = value
        while len(unclosed) > 1 and text.startswith(unclosed[-1][1], at := skip_space(text, at)):
            unclosed.pop()
            at, closer = at + 1, None
        if len(unclosed) == 1:
            return root[0], at
        if not closer:
            at = _expect(text, at, ",")


def dumps(value: object, clean: Callable[[str], str]) -> str:
    """JSON text with every string passed through `clean`. A cycle is cut with null."""
    parts: list[str] = []
    unclosed: list[tuple[Iterator[tuple[str, object]], str, int]] = [(iter([("", value)]), "", 0)]
    ancestors: set[int] = set()
    while unclosed:
        members, closer, identity = unclosed[-1]
        if (member := next(members, None)) is None:
            parts.append(closer)
            ancestors.discard(identity)
            unclosed.pop()
            continue
        prefix, item = member
        if id(item) in ancestors:
            parts.append(f"{prefix}null")
        elif isinstance(item, Mapping | list | tuple):
            brackets = "{}" if isinstance(item, Mapping) else "[]"
            parts.append(prefix + brackets[0])
            ancestors.add(id(item))
            unclosed.append((_members(item, clean), brackets[1], id(item)))
        else:
            parts.append(prefix + _scalar(item, clean))
    return "".join(parts)


def _members(container: Any, clean: Callable[[str], str]) -> Iterator[tuple[str, object]]:
    for index, member in enumerate(container):
        comma = "," if index else ""
        if isinstance(container, Mapping):
            yield f"{comma}{_scalar(str(member), clean)}:", container[member]
        else:
            yield comma, member


def _scalar(value: object, clean: Callable[[str], str]) -> str:
    if isinstance(value, int) and value.bit_length() > 1024:
        return "null"
    if value is None or isinstance(value, int | float):
        return json.dumps(value)
    return json.dumps(clean(str(value)), ensure_ascii=False)
