"""Expected values: literals, or constraints such as `{"$gte": 1}`."""

import math
import operator
from collections.abc import Iterator
from functools import partial
from typing import Any, TypeGuard

import regex

from webmcp_crawl.config.keys import reject_unknown

_BOUNDS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
EMPTY: dict[str, Any] = {
    "string": "",
    "number": 0,
    "boolean": False,
    "array": [],
    "object": {},
    "null": None,
}
_MATCH_SECONDS = 1.0


class NoExample(Exception):
    """Neither a constraint nor the schema suggests a value that meets it."""


def is_constraint(value: object) -> TypeGuard[dict[str, Any]]:
    return isinstance(value, dict) and bool(value) and all(key.startswith("$") for key in value)


def _kind(value: object) -> str:
    plain = 0 if type(value) is float else value
    return next(name for name, empty in EMPTY.items() if type(plain) is type(empty))


def check_constraints(expected: object) -> None:
    """Raise for a constraint that could never be applied."""
    if is_constraint(expected):
        reject_unknown(
            expected, (*_BOUNDS, "$pattern", "$contains", "$type", "$any"), "expectedCall", "operator"
        )
        for name, operand in expected.items():
            needed = "number" if name in _BOUNDS else "boolean" if name == "$any" else "string"
            if _kind(operand) != needed:
                raise ValueError(f"{name} needs a {needed}.")
        if "$type" in expected:
            reject_unknown([expected["$type"]], EMPTY, "$type", "type")
        try:
            regex.compile(expected.get("$pattern", ""))
        except regex.error as error:
            raise ValueError(f"$pattern is not a regular expression: {error}.") from None
    elif isinstance(expected, dict | list):
        for part in expected.values() if isinstance(expected, dict) else expected:
            check_constraints(part)


def matches(expected: Any, actual: Any, *, subset: bool = False) -> bool:
    """With `subset`, an object may have more keys than those expected."""
    if is_constraint(expected):
        return all(_meets(name, operand, actual) for name, operand in expected.items())
    if _kind(expected) != _kind(actual):
        return False
    if isinstance(expected, dict):
        keys_fit = expected.keys() <= actual.keys() if subset else expected.keys() == actual.keys()
        return keys_fit and all(matches(part, actual[key], subset=subset) for key, part in expected.items())
    if isinstance(expected, list):
        return len(expected) == len(actual) and all(map(partial(matches, subset=subset), expected, actual))
    return bool(expected == actual)


def _meets(name: str, operand: Any, actual: Any) -> bool:
    if name in _BOUNDS:
        return _kind(actual) == "number" and bool(_BOUNDS[name](actual, operand))
    if name == "$type":
        return bool(_kind(actual) == operand)
    if name == "$contains":
        return isinstance(actual, str) and operand in actual
    if name == "$pattern":
        try:
            return isinstance(actual, str) and bool(regex.search(operand, actual, timeout=_MATCH_SECONDS))
        except TimeoutError:
            return False
    return True


def example(expected: Any, schema: object) -> Any:
    """A value that matches `expected`, for running a call when no model chooses one."""
    schema = schema if isinstance(schema, dict) else {}
    if is_constraint(expected):
        for candidate in _candidates(expected, schema):
            if matches(expected, candidate):
                return candidate
        raise NoExample
    if isinstance(expected, dict):
        properties = known if isinstance(known := schema.get("properties"), dict) else {}
        return {key: example(part, properties.get(key)) for key, part in expected.items()}
    if isinstance(expected, list):
        return [example(part, schema.get("items")) for part in expected]
    return expected


def _candidates(constraint: dict[str, Any], schema: dict[str, Any]) -> Iterator[Any]:
    yield from (schema[key] for key in ("const", "default") if key in schema)
    for key in ("examples", "enum"):
        yield from schema[key] if isinstance(schema.get(key), list) else ()
    if "$contains" in constraint:
        yield constraint["$contains"]
    if _kind(schema.get("minimum")) == "number":
        yield schema["minimum"]
    if bounds := [constraint[name] for name in _BOUNDS if name in constraint]:
        yield from (
            *bounds,
            math.floor(min(bounds)) + 1,
            math.ceil(max(bounds)) - 1,
            sum(bounds) / len(bounds),
        )
    kind = str(constraint.get("$type") or schema.get("type"))
    plain = {**EMPTY, "string": "example", "number": 1, "integer": 1}
    if kind in plain:
        yield plain[kind]
