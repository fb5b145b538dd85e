"""Schemas that an agent cannot rely on."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import orjson

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.traits.parameters import (
    SCHEMA_LISTS,
    SCHEMA_MAPS,
    SCHEMA_TYPES,
    SCHEMA_VALUES,
    Subschema,
    has_type,
    schemas,
    subschemas,
)
from webmcp_crawl.rules.traits.words import vocabulary
from webmcp_crawl.text import deep_json

_MOST_FINDINGS = 10


def _distinct_strings(value: Any) -> bool:
    return (
        isinstance(value, list) and all(isinstance(v, str) for v in value) and len(set(value)) == len(value)
    )


def _all(keywords: str | frozenset[str], test: Callable[[Any], bool]) -> dict[str, Callable[[Any], bool]]:
    return dict.fromkeys(vocabulary(keywords) if isinstance(keywords, str) else keywords, test)


# jsonschema takes milliseconds a schema, so it is asked only about what these cannot vouch for.
# Whatever stands inside a keyword that holds schemas is checked in its own turn.
_PLAINLY_VALID = {
    **_all(SCHEMA_MAPS, lambda value: isinstance(value, dict)),
    **_all(SCHEMA_LISTS, lambda value: isinstance(value, list) and bool(value)),
    **_all(SCHEMA_VALUES | {"default", "const"}, lambda value: True),
    **_all("title description format pattern $schema $ref", lambda value: isinstance(value, str)),
    **_all("enum examples", lambda value: isinstance(value, list)),
    **_all("minimum maximum exclusiveMinimum exclusiveMaximum", lambda value: type(value) in (int, float)),
    **_all("minLength maxLength minItems maxItems", lambda value: type(value) is int and value >= 0),
    "type": lambda value: isinstance(value, str) and value in SCHEMA_TYPES,
    "required": _distinct_strings,
}


@rule(
    category=Category.QUALITY,
    severities=(Severity.LOW, Severity.MEDIUM),
    fix='Give each schema as a self-contained JSON Schema object, and inputSchema with type: "object".',
    cwe=(20,),
    bad='inputSchema: { type: "object", properties: { size: { type: "int" } } }',
    good='inputSchema: { type: "object", properties: { size: { type: "integer" } } }',
)
def invalid_schema(tool: Tool) -> Iterator[Hit]:
    """A tool's input or output schema is not valid JSON Schema.

    Agents drop such a tool or guess at its arguments. An input schema that cannot be read at all is medium,
    since only its text could be checked and not its parameters. A remote $ref is reported and never fetched.
    """
    for path, schema, text in schemas(tool):
        if schema is None and text is not None:
            severity = Severity.MEDIUM if path == "inputSchema" else Severity.LOW
            yield Hit(severity, Confidence.HIGH, f"The schema {_why_unusable(text)}.", path, text[:120])
    faults = (fault for part in subschemas(tool) for fault in _faults(part))
    for path, message, value in islice(faults, _MOST_FINDINGS):
        yield Hit(Severity.LOW, Confidence.HIGH, message, path, orjson.dumps(value).decode()[:120])


def _why_unusable(text: str) -> str:
    try:
        parsed = deep_json.loads(text)
    except ValueError as error:
        return f"is not valid JSON ({error})"
    return "is nested too deeply to use" if isinstance(parsed, dict) else "is not a JSON object"


def _faults(part: Subschema) -> Iterator[tuple[str, str, object]]:
    if not isinstance(part.value, dict):
        if not isinstance(part.value, bool):
            yield part.path, "A schema must be an object or a boolean.", part.value
        return
    for keyword, value in part.value.items():
        if keyword == "$ref" and isinstance(value, str) and "//" in value and not value.startswith("#"):
            yield f"{part.path}.$ref", "The schema refers to a remote one, which was not inspected.", value
        elif keyword in _PLAINLY_VALID and _PLAINLY_VALID[keyword](value):
            if part.path == "inputSchema" and keyword == "type" and not has_type(part.value, "object"):
                yield (
                    "inputSchema.type",
                    "A tool takes an object, but the schema describes another type.",
                    value,
                )
        elif complaint := _complaint(keyword, value):
            yield f"{part.path}.{keyword}", f"The schema's {keyword} is not valid: {complaint}.", value


def _complaint(keyword: str, value: object) -> str | None:
    fragment = orjson.dumps({keyword: value})
    return (_ask_jsonschema if len(fragment) < 1000 else _ask_jsonschema.__wrapped__)(fragment)


@lru_cache(maxsize=1024)
def _ask_jsonschema(fragment: bytes) -> str | None:
    from jsonschema import Draft202012Validator  # A tenth of a second that most runs need not spend.
    from jsonschema.exceptions import best_match

    schema = orjson.loads(fragment)
    if isinstance(schema.get("exclusiveMinimum", schema.get("exclusiveMaximum")), bool):
        return None  # Draft 4's spelling, which OpenAPI converters still write.
    # No format checker: it would hold JavaScript's patterns to Python's syntax.
    metaschema = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    try:
        error = best_match(metaschema.iter_errors(_abridged(schema)))
    except RecursionError:
        return "it is nested too deeply to check"
    return None if error is None else f"{error.message:.160}"


def _abridged(value: Any) -> Any:
    """jsonschema's test for unique items is quadratic."""
    if isinstance(value, dict):
        return {key: _abridged(member) for key, member in islice(value.items(), 100)}
    return [_abridged(item) for item in value[:100]] if isinstance(value, list) else value
