"""Records to JSON and back. The dataclasses' annotations are the one description of the format."""

import dataclasses
import enum
import types
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import orjson

from webmcp_crawl.records.version import FORMAT
from webmcp_crawl.text.visible import inert_json

T = TypeVar("T")
_Reader = Callable[[Any], Any]


class RecordError(ValueError):
    """JSON that is not a record of the expected type."""


def dumps(record: object) -> bytes:
    """One line of JSON, without the newline. The record must be normalized."""
    line = orjson.dumps(record)
    return line if line.isascii() else inert_json(line.decode()).encode()


def loads(kind: type[T], line: bytes | str) -> T:
    try:
        data = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        raise RecordError(f"not valid JSON ({error})") from None
    return from_json(kind, data)


def from_json(kind: type[T], data: object) -> T:
    """Build a record from parsed JSON. Unknown keys are ignored, and absent ones take their default."""
    if isinstance(data, dict) and isinstance(version := data.get("format"), int) and version > FORMAT:
        raise RecordError(f"format {version} is newer than this release reads; upgrade webmcp-crawl")
    try:
        return cast(T, _reader(cast(Any, kind))(data))
    except (TypeError, ValueError) as error:
        raise RecordError(f"not a {kind.__name__.lower()} record ({error})") from None


def _expect(kind: type) -> _Reader:
    def read(value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError(f"expected {kind.__name__}, found {type(value).__name__}")
        return value

    return read


@cache
def _reader(kind: Any) -> _Reader:
    origin, args = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        present = _reader(args[0])
        return lambda value: None if value is None else present(value)
    if origin is tuple:
        item, sequence = _reader(args[0]), _expect(list)
        return lambda value: tuple(map(item, sequence(value)))
    if origin is Literal:

        def choice(value: Any) -> Any:
            if value not in args:
                raise ValueError(f"{value!r:.40} is not one of {', '.join(args)}")
            return value

        return choice
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        fields = {name: _reader(hint) for name, hint in get_type_hints(kind).items()}
        mapping = _expect(dict)
        return lambda value: kind(**{k: fields[k](v) for k, v in mapping(value).items() if k in fields})
    if origin is None and issubclass(kind, enum.Enum):
        return cast(_Reader, kind)
    return _expect(origin or kind)


def json_schema(kind: Any) -> dict[str, Any]:
    """The JSON Schema of a record type; `records/schemas/` holds these as files."""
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
