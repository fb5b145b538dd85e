"""Arguments for a tool, made from its schema and from what earlier calls returned."""

import math
import re
from collections import defaultdict
from datetime import date, timedelta
from itertools import islice
from typing import Any

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.calls.verdicts import parsed
from webmcp_crawl.rules.traits.words import name_words, vocabulary

_DEEPEST = 5
_MOST_ITEMS = 50
_MOST_PARTS = 500
_MOST_CHOICES = 8
_KEPT_VALUES = 3
_MOST_KEYS = 2000
# Dates lie ahead, where a booking app has something to show.
_DAYS_AHEAD = 30
_LATER = vocabulary("out checkout end return inbound until to")
_IDS = vocabulary("id sku slug code key")
# For text of which nothing is known. The second finds something in most searches.
_ANY_TEXT, _COMMON_LETTER = "sample", "a"
_FORMATS = {
    "email": "visitor@example.com",
    "uri": "https://example.com/",
    "url": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "time": "12:00:00",
    "color": "#336699",
    "tel": "5550100",
    "phone": "5550100",
    "zip": "10001",
    "id": "1",
}
_EXAMPLE = re.compile(
    r"""\b(?:e\.g\.?|for example|examples?|such as|like|one of)[,:]? +(?!['"`“])"""
    r"""([\w#@/:-][\w .#@/:-]{0,40}?)(?:[,;)]|\.(?:\s|$)| or |$)"""
    r"""|(?<!\w)['"`“](\w[^'"`”]{0,60})['"`”]""",
    re.IGNORECASE,
)
# In a result that is prose: "Sea view (room id: r-208)".
_NAMED_ID = re.compile(
    r"\b((?:[a-z]{1,20}[ _]?)?(?:id|sku|slug))\b[:=#\s\"'`]{1,4}([\w-]{1,60})", re.IGNORECASE
)
_PATTERN_PART = re.compile(r"(\[[^\]]+\]|\\.|[^()^$])(?:\{(\d{1,2})(?:,\d*)?\}|([*?])|\+)?")
_CLASSES = {r"\d": "1", r"\w": "a", r"\s": " ", r"\S": "a", ".": "a"}


class Samples:
    """The same calls with the same results give the same arguments."""

    def __init__(self) -> None:
        # By the last words of the keys that each stood under, such as ("room", "id") and ("id",).
        self._values: dict[tuple[str, ...], list[Any]] = defaultdict(list)

    def learn(self, result: Any, under: tuple[str, ...] = (), depth: int = 0) -> None:
        if depth > 2 * _DEEPEST:
            return
        if isinstance(result, str) and (under[-1:] in ((), ("text",)) or len(result) > 100):
            if (inner := parsed(result)) is not result:
                self.learn(inner, (), depth + 1)
            for key, value in _NAMED_ID.findall(result[:20_000]) if inner is result else ():
                self._keep(_words(key), value)
        elif isinstance(result, dict):
            for key, item in islice(result.items(), _MOST_ITEMS):
                self.learn(item, (*under[-1:], *_words(key)), depth + 1)
        elif isinstance(result, list):
            for item in result[:_KEPT_VALUES]:
                self.learn(item, under, depth + 1)
        elif type(result) in (str, int) and result != "":
            self._keep(under, result)

    def arguments(self, tool: Tool) -> list[dict[str, Any]]:
        """Ways to call the tool, the likeliest first. Each other takes the next choice of every value."""
        ways: list[dict[str, Any]] = []
        for choice in range(_MOST_CHOICES):
            made = _Sampler(self, tool.input_schema or {}, choice).value()
            if (way := made if isinstance(made, dict) else {}) not in ways:
                ways.append(way)
        return ways

    def text(self, name: str, kind: str, hint: str) -> str:
        """For a field of a form. `kind` is its type, and `hint` its placeholder."""
        schema = {"type": "number" if kind == "number" else "string", "format": kind, "description": hint}
        if kind == "search":
            return _example(schema) or _COMMON_LETTER
        return str(_Sampler(self, schema, 0).value(name))

    def learnt(self, name: str) -> list[Any]:
        words = _words(name)
        # An `id` in a result fits `productId`, but the `date` of something else seldom fits `birthDate`.
        loose = words[-1:] if words and words[-1] in _IDS | {"name"} else words
        # A parameter named `hotel` takes a hotel's id or name.
        endings = words[-2:], loose, (*words[-1:], "id"), (*words[-1:], "name")
        return next((self._values[ending] for ending in endings if words and ending in self._values), [])

    def _keep(self, words: tuple[str, ...], value: object) -> None:
        for ending in {words[-2:], words[-1:]} if len(self._values) < _MOST_KEYS else ():
            if value not in (known := self._values[ending]) and len(known) < _KEPT_VALUES:
                known.append(value)


class _Sampler:
    """Makes one value that fits a schema. Where several would do, it takes number `choice`, or the last."""

    def __init__(self, samples: Samples, root: dict[str, Any], choice: int) -> None:
        self._samples, self._root, self._choice = samples, root, choice
        self._parts = 0

    def value(self, name: str = "") -> Any:
        return self._make(self._root, name, 0)

    def _pick(self, values: list[Any]) -> Any:
        return values[min(self._choice, len(values) - 1)]

    def _make(self, schema: Any, name: str, depth: int) -> Any:
        self._parts += 1
        schema = self._resolved(schema) if depth < _DEEPEST and self._parts < _MOST_PARTS else {}
        kind = _kind(schema)
        if suggested := self._suggested(schema, name, kind):
            return self._pick(suggested)
        branches = [*_list(schema, "anyOf"), *_list(schema, "oneOf"), *_list(schema, "allOf")[:1]]
        # A form's <select> has a branch for each option, and the first is often the empty one.
        branches = [
            b for b in branches if isinstance(b, dict) and b.get("type") != "null" and b.get("const") != ""
        ]
        if branches and "properties" not in schema:
            return self._make({"type": schema.get("type")} | self._pick(branches), name, depth + 1)
        if kind == "object":
            return self._object(schema, depth)
        if kind == "array":
            count = int(max(1, min(_bound(schema, "minItems") or 1, 5)))
            return [self._make(schema.get("items"), name, depth + 1) for _ in range(count)]
        if kind in ("number", "integer"):
            return _number(schema, kind, name)
        return self._pick([False, True] if kind == "boolean" else _strings(schema, name))

    def _resolved(self, schema: Any) -> dict[str, Any]:
        if isinstance(schema, dict) and isinstance(pointer := schema.get("$ref"), str):
            schema = self._root
            for key in pointer.split("/")[1:]:
                schema = schema.get(key) if isinstance(schema, dict) else None
        return schema if isinstance(schema, dict) else {}

    def _object(self, schema: dict[str, Any], depth: int) -> dict[str, Any]:
        properties = found if isinstance(found := schema.get("properties"), dict) else {}
        names = [name for name in _list(schema, "required")[:_MOST_ITEMS] if isinstance(name, str)]
        # Where nothing is required, the tool usually wants one of its parameters all the same.
        optional = sorted(islice(properties, _MOST_ITEMS), key=lambda name: not self._samples.learnt(name))
        return {name: self._make(properties.get(name), name, depth + 1) for name in names or optional[:1]}

    def _suggested(self, schema: dict[str, Any], name: str, kind: str) -> list[Any]:
        if "const" in schema:
            return [schema["const"]]
        given = (schema.get("default"), *_list(schema, "examples"), *_list(schema, "enum")[:_MOST_CHOICES])
        free = schema.keys().isdisjoint(("enum", "anyOf", "oneOf"))
        learnt = [
            str(value) if kind == "string" else value
            for value in (self._samples.learnt(name) if free else ())
            if kind == "string" or (kind in ("integer", "number") and _clamped(schema, value) == value)
        ]
        return [*learnt, *(value for value in given if value not in (None, ""))]


def _words(name: str) -> tuple[str, ...]:
    return tuple(word.removesuffix("s") for word in name_words(name))


def _list(schema: dict[str, Any], keyword: str) -> list[Any]:
    return found if isinstance(found := schema.get(keyword), list) else []


def _kind(schema: dict[str, Any]) -> str:
    known = ("object", "array", "string", "integer", "number", "boolean")
    kinds = (kind for kind in _list(schema, "type") or [schema.get("type")] if kind in known)
    return next(kinds, "object" if "properties" in schema else "string")


def _bound(schema: dict[str, Any], keyword: str) -> float | None:
    value = schema.get(keyword)
    return (
        value
        if isinstance(value, int | float) and abs(value) < 2**53 and not isinstance(value, bool)
        else None
    )


def _example(schema: dict[str, Any]) -> str | None:
    found = _EXAMPLE.search(str(schema.get("description", ""))[:500])
    return next(filter(None, found.groups())).strip() if found else None


def _number(schema: dict[str, Any], kind: str, name: str) -> float:
    hinted = _example(schema) or ""
    usual = int(hinted) if hinted.isdecimal() and len(hinted) < 10 else int("index" not in name_words(name))
    number = _clamped(schema, usual) or 0
    if (step := _bound(schema, "multipleOf") or 0) > 1e-9:
        number = math.ceil(number / step) * step
    return math.ceil(number) if kind == "integer" else number


def _clamped(schema: dict[str, Any], value: object) -> float | None:
    if not isinstance(value, int):
        return None
    number: float = value
    for keyword, limit in (("minimum", max), ("maximum", min)):
        if (bound := _bound(schema, keyword)) is not None:
            number = limit(number, bound)
    above, below = _bound(schema, "exclusiveMinimum"), _bound(schema, "exclusiveMaximum")
    if above is not None and number <= above:
        number = above + 1 if below is None else min(above + 1, (above + below) / 2)
    if below is not None and number >= below:
        number = below - 1 if above is None else max(below - 1, (above + below) / 2)
    return number


def _strings(schema: dict[str, Any], name: str) -> list[str]:
    words, form = name_words(name), str(schema.get("format"))
    described = str(schema.get("description")).lower()
    if form in ("date", "date-time") or "date" in words or "yyyy-mm-dd" in described:
        day = date.today() + timedelta(_DAYS_AHEAD + 2 * (not _LATER.isdisjoint(words)))
        return [f"{day}T12:00:00Z" if form == "date-time" else str(day)]
    known = _FORMATS.get(form) or _example(schema) or _like(schema.get("pattern"))
    known = known or _FORMATS.get(words[-1] if words else "", "")
    shortest, longest = _bound(schema, "minLength") or 0, _bound(schema, "maxLength")
    end = None if longest is None else max(0, int(longest))
    texts = [known] if known else [_ANY_TEXT, _COMMON_LETTER]
    return [text.ljust(int(min(shortest, 1000)), "a")[:end] for text in texts]


def _like(pattern: object) -> str:
    """The shortest text that fits a plain pattern, such as `^[A-Z]{3}-\\d+$`. The pattern is never run."""
    if not isinstance(pattern, str):
        return ""
    first_branch = re.sub(r"\([^()]*\)[?*]|\|[^()]*|\?:", "", pattern[:200])
    text = ""
    for atom, count, optional in _PATTERN_PART.findall(first_branch):
        atom = atom[1 : 3 if atom[1] == "\\" else 2].replace("^", "a") if len(atom) > 2 else atom
        text += _CLASSES.get(atom, atom[-1]) * (0 if optional else int(count or 1))
    return text
