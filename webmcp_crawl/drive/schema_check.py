"""Checking a value against a schema that a page wrote.

`arguments` also runs this file as a program, so it imports nothing of the package.
"""

import contextlib
import itertools
import json
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

import regex
from jsonschema import Draft7Validator, Draft202012Validator, ValidationError, validators
from referencing import Registry

_MOST_PROBLEMS = 10
_LIFETIME_SECONDS = 60


def check(schema: dict[str, Any], value: object) -> tuple[list[str], list[str]]:
    """What is wrong with `value`, and the keywords of the schema that could not be applied."""
    unusable: set[str] = set()
    tuples = "draft-0" in str(schema.get("$schema"))
    dialect = Draft7Validator if tuples else Draft202012Validator
    keywords = {**dialect.VALIDATORS, "pattern": _pattern}
    tolerant = {name: _tolerant(name, keyword, unusable) for name, keyword in keywords.items()}
    # jsonschema drops an extended class when a `$ref` leads back to a schema that names its dialect.
    schema = {key: part for key, part in schema.items() if key != "$schema"}
    try:
        # The default registry would download a remote `$ref`. An empty one has no way to.
        validator = validators.extend(dialect, tolerant)(schema, registry=Registry())  # type: ignore[no-untyped-call]
        problems = map(_describe, itertools.islice(validator.iter_errors(value), _MOST_PROBLEMS))
        return list(dict.fromkeys(itertools.chain.from_iterable(problems))), sorted(unusable)
    except Exception:
        return [], ["structure"]


def _tolerant(name: str, keyword: Callable[..., Any], unusable: set[str]) -> Callable[..., Any]:
    """One malformed keyword, which is common, should not stop the rest from being checked."""

    def apply(*arguments: Any) -> Iterator[ValidationError]:
        try:
            yield from keyword(*arguments) or ()
        except RecursionError:
            raise
        except Exception:
            unusable.add(name)

    return apply


def _pattern(_: object, pattern: str, value: object, __: object) -> Iterator[ValidationError]:
    # Pages write JavaScript's patterns, and `re` knows neither \p{L} nor (?<name>...).
    if isinstance(value, str) and not regex.search(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _describe(error: ValidationError) -> Iterator[str]:
    path = [str(step) for step in error.absolute_path]
    field = ".".join(path) or "the arguments"
    schema = error.schema if isinstance(error.schema, dict) else {}
    properties = known if isinstance(known := schema.get("properties"), dict) else {}
    if error.validator == "required" and isinstance(error.instance, dict):
        for name in schema["required"]:
            if name not in error.instance:
                yield f"{'.'.join([*path, str(name)])}: missing; expected {_expected(properties.get(name))}"
    elif error.validator == "additionalProperties":
        yield f"{field}: {error.message}; the fields are {', '.join(properties) or 'none'}"
    elif error.validator in ("type", "enum", "const", "anyOf", "oneOf"):
        yield f"{field}: expected {_expected(schema)}, got {_quote(error.instance)}"
    else:
        yield f"{field}: {error.message}"


def _expected(schema: object) -> str:
    if not isinstance(schema, dict):
        return "a value"
    if "const" in schema:
        return _quote(schema["const"])
    kinds = schema.get("type")
    kind = " or ".join(map(str, kinds)) if isinstance(kinds, list) else str(kinds or "a value")
    if isinstance(choices := schema.get("enum"), list):
        return f"{kind}, one of {', '.join(map(_quote, choices[:20]))}"
    if isinstance(branches := schema.get("anyOf") or schema.get("oneOf"), list):
        return " or ".join(dict.fromkeys(map(_expected, branches[:20])))
    return kind


def _quote(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


if __name__ == "__main__":
    # If the parent is killed, nothing else would end a pattern that backtracks for ever.
    with contextlib.suppress(AttributeError):
        signal.alarm(_LIFETIME_SECONDS)
    print("ready", flush=True)
    json.dump(check(*json.load(sys.stdin)), sys.stdout)
