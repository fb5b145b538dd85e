"""Source maps (ECMA-426), plain and indexed. A map is page data: a broken one is no map."""

import base64
import json
import re
from array import array
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import unquote_to_bytes

_DIGITS = {
    digit: value
    for value, digit in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
}
_COMMENT = re.compile(r"(?://|/\*)[#@] ?sourceMappingURL=([^\s*]+)")
_SEGMENT = re.compile(r"[^,;]+|;")
_MAX_MAP_BYTES = 64 << 20
_MAX_SEGMENTS = 3_000_000
_MAX_SEGMENT_LENGTH = 35  # Five numbers of 32 bits.
_UNMAPPED = -1


@dataclass(frozen=True, slots=True)
class Original:
    """A file that went into a bundle, as the map names it."""

    name: str
    content: str | None


def map_reference(script: str) -> str | None:
    """The URL in a script's closing `sourceMappingURL` comment."""
    for line in reversed(script.rstrip().rsplit("\n", 4)[-4:]):
        # In HTML, positions count from the top of the document, and the map's from the top of its script.
        if "</script" in line[-40:] or "</html" in line[-40:]:
            return None
        if found := _COMMENT.findall(line):
            return str(found[-1])
    return None


def inline_content(url: str) -> bytes | None:
    kind, _, data = url.partition(",")
    try:
        content = unquote_to_bytes(data)
        return base64.b64decode(content + b"==") if kind.endswith(";base64") else content
    except ValueError:
        return None


class SourceMap:
    def __init__(self) -> None:
        self.originals: list[Original] = []
        # Each generated position is packed as line and column in one number, so one search finds it.
        self._generated = array("q")
        self._targets = array("i")

    @classmethod
    def parse(cls, content: bytes) -> "SourceMap | None":
        if len(content) > _MAX_MAP_BYTES:
            return None
        parsed = cls()
        try:
            # Servers may put `)]}'` in front, so that the map cannot be loaded as a script.
            data = json.loads(content.partition(b"\n")[2] if content.startswith(b")]}") else content)
            for section in data.get("sections") or [{"offset": {"line": 0, "column": 0}, "map": data}]:
                parsed._add(section["map"], section["offset"]["line"], section["offset"]["column"])
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
            return None
        return parsed

    def lookup(self, line: int, column: int) -> tuple[Original, int, int] | None:
        """The original file, line and column of a generated position. All count from 1."""
        index = bisect_right(self._generated, ((line - 1) << 32) + column - 1) - 1
        if index < 0 or self._generated[index] >> 32 != line - 1:
            return None
        source, line, column = self._targets[3 * index : 3 * index + 3]
        return None if source == _UNMAPPED else (self.originals[source], line + 1, column + 1)

    def _add(self, data: dict[str, Any], row: int, start: int) -> None:
        first, root, contents = len(self.originals), data.get("sourceRoot"), data.get("sourcesContent") or []
        for number, name in enumerate(data["sources"]):
            content = contents[number] if number < len(contents) else None
            content = content.replace("\r\n", "\n") if isinstance(content, str) else None
            self.originals.append(Original(f"{root.rstrip('/')}/{name}" if root else str(name), content))
        source, line, column = first, 0, 0
        for match in _SEGMENT.finditer(data["mappings"]):
            if match[0] == ";":
                row, start = row + 1, 0
                continue
            if len(match[0]) > _MAX_SEGMENT_LENGTH or len(self._generated) >= _MAX_SEGMENTS:
                raise ValueError("too large")
            steps = _numbers(match[0])
            start += steps[0]
            self._generated.append((row << 32) + start)
            if len(steps) == 1:
                self._targets.extend((_UNMAPPED, 0, 0))
                continue
            source, line, column = source + steps[1], line + steps[2], column + steps[3]
            if not first <= source < len(self.originals) or line < 0 or column < 0:
                raise ValueError("a position outside the sources")
            self._targets.extend((source, line, column))


@lru_cache(maxsize=1 << 14)
def _numbers(segment: str) -> tuple[int, ...]:
    """Decode base-64 variable-length quantities: five bits a digit, lowest first, the sign in bit 0."""
    numbers, value, shift = [], 0, 0
    for digit in map(_DIGITS.__getitem__, segment):
        value |= (digit & 31) << shift
        shift += 5
        if not digit & 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return tuple(numbers)
