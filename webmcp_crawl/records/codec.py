"""Records to JSON and back. The dataclasses' annotations are the one description of the format."""

import dataclasses
import enum
import types
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec
import orjson

from webmcp_crawl.records.page import Page
from webmcp_crawl.records.version import FORMAT
from webmcp_crawl.text.visible import inert_json

T = TypeVar("T")
# Most of a survey's records are screened pages, so those leave out every other field that has its default.
_ALWAYS_WRITTEN = ("format", "kind", "tools")
_PAGE_DEFAULTS = {
    field.name: dataclasses.MISSING if field.name in _ALWAYS_WRITTEN else field.default
    for field in dataclasses.fields(Page)
}


class RecordError(ValueError):
    """JSON that is not a record of the expected type."""


def dumps(record: object) -> bytes:
    """One line of JSON, without the newline. The record must be normalized."""
    if isinstance(record, Page) and record.screened:
        record = {
            name: value
            for name, default in _PAGE_DEFAULTS.items()
            if (value := getattr(record, name)) != default
        }
    line = orjson.dumps(record)
    return line if line.isascii() else inert_json(line.decode()).encode()


def loads(kind: type[T], line: bytes | str) -> T:
    """Unknown keys are ignored, and absent ones take their default."""
    try:
        _check_format(msgspec.json.decode(line, type=_Stamp))
        return msgspec.json.decode(line, type=kind)
    except msgspec.ValidationError as error:
        raise RecordError(f"not a {kind.__name__.lower()} record ({error})") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RecordError(f"not valid JSON ({error})") from None


def from_json(kind: type[T], data: object) -> T:
    """As `loads`, for JSON that is parsed already."""
    try:
        _check_format(msgspec.convert(data, _Stamp))
        return msgspec.convert(data, kind)
    except (msgspec.ValidationError, RecursionError) as error:
        raise RecordError(f"not a {kind.__name__.lower()} record ({error})") from None


class _Stamp(msgspec.Struct):
    format: int = FORMAT


def _check_format(stamp: _Stamp) -> None:
    if stamp.format > FORMAT:
        raise RecordError(f"format {stamp.format} is newer than this release reads; upgrade webmcp-crawl")


def json_schema(kind: Any) -> dict[str, Any]:
    """The JSON Schema of a record type; `records/schemas/` holds these as files.

    The schemas that msgspec writes would leave `format` optional, and put every type behind a reference.
    """
    origin, args = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        return {"anyOf": [json_schema(args[0]), {"type": "null"}]}
    if origin is tuple:
        return {"type": "array", "items": json_schema(args[0])}
    if origin is Literal:
        return {"enum": list(args)}
    if origin is dict:
        return {"type": "object"} | ({} if args[1] is Any else {"additionalProperties": json_schema(args[1])})
    if dataclasses.is_dataclass(kind):
        properties = {name: json_schema(hint) for name, hint in get_type_hints(kind).items()}
        required = [
            field.name
            for field in dataclasses.fields(kind)
            if field.name == "format" or field.default is field.default_factory is dataclasses.MISSING
        ]
        if "format" in properties:
            properties["format"] = {"const": FORMAT}
        return {"type": "object", "properties": properties, "required": required}
    if issubclass(kind, enum.Enum):
        return {"enum": [member.value for member in kind]}
    return {"type": {str: "string", int: "integer", float: "number", bool: "boolean"}[kind]}
