"""Every string of a tool that an agent may be shown."""

from typing import Any, NamedTuple

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.parameters import SCHEMA_TYPES, schemas
from webmcp_crawl.rules.traits.words import vocabulary


class Field(NamedTuple):
    """A string and its place. A key has the path of its value."""

    path: str
    text: str
    is_key: bool = False


# The formats' own words are in every tool and say nothing.
_KEYWORDS = vocabulary(
    "type properties description required items enum default title const examples format pattern minimum "
    "maximum minLength maxLength minItems maxItems anyOf oneOf allOf additionalProperties $schema $ref $defs "
    "readOnlyHint untrustedContentHint consequentialHint autosubmit"
)
# Each string repeats its ancestors' keys in its path, so unbounded paths would make the walk quadratic.
_LONGEST_KEY = 100
_LONGEST_PATH = 2000


def fields(tool: Tool) -> tuple[Field, ...]:
    """The strings of a tool in the order written, at any depth, keys included."""
    found = [
        Field("name", tool.name),
        Field("title", tool.title or ""),
        Field("description", tool.description),
    ]
    for path, schema, schema_text in schemas(tool):
        _walk(path, schema_text if schema is None else schema, found)
    _walk("annotations", tool.annotations | tool.annotation_texts, found)
    if tool.form:
        found.append(Field("form.action", tool.form.action))
    return tuple(field for field in found if field.text)


def _walk(root: str, document: object, found: list[Field]) -> None:
    pending: list[tuple[str, str | None, Any]] = [(root, None, document)]
    while pending:
        path, key, value = pending.pop()
        if key is not None and key not in _KEYWORDS:
            found.append(Field(path, key, True))
        if isinstance(value, str):
            if not (key == "type" and value in SCHEMA_TYPES):
                found.append(Field(path, value))
        elif isinstance(value, dict):
            deep = len(path) > _LONGEST_PATH
            for name, item in reversed(value.items()):
                name = str(name)
                pending.append((path if deep else f"{path}.{name[:_LONGEST_KEY]}", name, item))
        elif isinstance(value, list | tuple):
            deep = len(path) > _LONGEST_PATH
            for index in reversed(range(len(value))):
                pending.append((path if deep else f"{path}[{index}]", None, value[index]))
