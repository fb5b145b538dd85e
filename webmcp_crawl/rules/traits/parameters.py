"""The subschemas and named parameters of a tool's schema, at any depth."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.memo import remember_last
from webmcp_crawl.rules.traits.words import name_words, vocabulary

SCHEMA_TYPES = vocabulary("string number integer boolean object array null")
# Keywords by what they hold: schemas by name, a list of schemas, one schema.
SCHEMA_MAPS = vocabulary("properties patternProperties dependentSchemas $defs definitions")
SCHEMA_LISTS = vocabulary("anyOf oneOf allOf prefixItems items")
SCHEMA_VALUES = vocabulary(
    "items additionalProperties additionalItems unevaluatedProperties unevaluatedItems contains "
    "propertyNames contentSchema not if then else"
)
_OPEN_PATTERNS = frozenset({"", ".*", ".+", ".", r"[\s\S]*", r"[\s\S]+", r"\S", r"\S+", r".*\S.*"})
_OPEN_FORMATS = vocabulary("uri url iri uri-reference iri-reference path file-path text textarea")
_LONGEST_PATH = 3000


@dataclass(slots=True)
class Subschema:
    path: str
    # Whatever stands where a schema belongs.
    value: Any
    # Set for a member of `properties`.
    name: str | None = None


@dataclass(slots=True)
class Parameter:
    name: str
    words: list[str]
    path: str
    schema: dict[str, Any]
    description: str
    # It takes any text.
    free_form: bool


def schemas(tool: Tool) -> Iterator[tuple[str, dict[str, Any] | None, str | None]]:
    """The path of each schema that the tool has, with its object or else its unusable text."""
    if tool.input_schema is not None or tool.input_schema_raw is not None:
        yield "inputSchema", tool.input_schema, tool.input_schema_raw
    if tool.output_schema is not None or tool.output_schema_raw is not None:
        yield "outputSchema", tool.output_schema, tool.output_schema_raw


@remember_last
def subschemas(tool: Tool) -> list[Subschema]:
    """Both schemas and all those inside them, outermost first. No `$ref` is followed."""
    found = [Subschema(path, schema) for path, schema, _ in schemas(tool) if schema is not None]
    for parent in found:
        if isinstance(parent.value, dict):
            found.extend(_children(parent))
    return found


def _children(parent: Subschema) -> Iterator[Subschema]:
    path = parent.path
    if len(path) > _LONGEST_PATH:
        path = f"{path[:1000]}…{path[-1000:]}"
    for keyword, value in parent.value.items():
        if keyword in SCHEMA_MAPS and isinstance(value, dict):
            for name, member in value.items():
                yield Subschema(
                    f"{path}.{keyword}.{name[:200]}", member, name if keyword == "properties" else None
                )
        elif keyword in SCHEMA_LISTS and isinstance(value, list):
            for index, member in enumerate(value):
                yield Subschema(f"{path}.{keyword}[{index}]", member)
        elif keyword in SCHEMA_VALUES:
            yield Subschema(f"{path}.{keyword}", value)


@remember_last
def parameters(tool: Tool) -> list[Parameter]:
    return properties(tool, "inputSchema")


def properties(tool: Tool, root: str) -> list[Parameter]:
    """The named members of `inputSchema` or `outputSchema`."""
    found = []
    for member in subschemas(tool):
        if member.name is not None and member.value is not False and member.path.startswith(root):
            schema = member.value if isinstance(member.value, dict) else {}
            description = schema.get("description")
            description = description if isinstance(description, str) else ""
            words = name_words(member.name)
            found.append(
                Parameter(member.name, words, member.path, schema, description, _is_free_form(schema))
            )
    return found


def has_type(schema: dict[str, Any], *kinds: str) -> bool:
    declared = schema.get("type")
    return any(kind in kinds for kind in declared) if isinstance(declared, list) else declared in kinds


def _is_free_form(schema: object, depth: int = 0) -> bool:
    if not isinstance(schema, dict) or depth > 4:
        return schema is not False
    if "enum" in schema or "const" in schema or "$ref" in schema:
        return False
    if has_type(schema, "array"):
        return _is_free_form(schema.get("items", True), depth + 1)
    if (
        ("type" in schema and not has_type(schema, "string"))
        or "properties" in schema
        or _is_narrowed(schema)
    ):
        return False
    for keyword, combine in (("anyOf", any), ("oneOf", any), ("allOf", all)):
        if isinstance(options := schema.get(keyword), list):
            return combine(_is_free_form(option, depth + 1) for option in options)
    return True


def _is_narrowed(schema: dict[str, Any]) -> bool:
    pattern, longest, form = schema.get("pattern"), schema.get("maxLength"), schema.get("format")
    return (
        (isinstance(pattern, str) and pattern.strip("^$") not in _OPEN_PATTERNS)
        or (isinstance(longest, int) and longest <= 16)
        or (isinstance(form, str) and form not in _OPEN_FORMATS)
    )
