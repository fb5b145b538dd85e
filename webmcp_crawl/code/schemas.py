"""A tool's schema as JSON: from a JSON Schema literal, or from the calls that build one in Zod."""

import math
from dataclasses import dataclass, field
from typing import Any

from webmcp_crawl.code.calls import from_json
from webmcp_crawl.code.evaluator import Evaluator
from webmcp_crawl.code.syntax import arguments, receiver
from webmcp_crawl.code.values import GAP, UNDEFINED, Array, Expression, Lazy, Object, Unknown

_MAX_DEPTH = 24
_TYPES = {
    **{name: name for name in ("string", "number", "integer", "boolean", "null", "array", "object")},
    **dict.fromkeys(("strictobject", "looseobject", "record"), "object"),
    **dict.fromkeys(("email", "url", "uuid", "datetime", "enum", "picklist"), "string"),
    "int": "integer",
}
_OPTIONAL = frozenset({"optional", "nullish", "default"})
_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
}
_BUILDING = (
    _TYPES.keys() | _OPTIONAL | {"describe", "literal", "union", "extend", "min", "max", "nullable", "meta"}
)
_MISSING: Any = object()


@dataclass(slots=True)
class Fields:
    """Reads the fields of one tool, and notes by path which are unknown and where each text stands."""

    evaluator: Evaluator
    unresolved: list[str] = field(default_factory=list)
    places: dict[str, tuple[str, int]] = field(default_factory=dict)

    def text(self, lazy: Lazy, path: str) -> str | None:
        found = self._data(lazy, path, 0)
        return found if isinstance(found, str) else None

    def data(self, lazy: Lazy, path: str) -> dict[str, Any] | None:
        found = self._data(lazy, path, 0)
        return found if isinstance(found, dict) else None

    def schema(self, lazy: Lazy, path: str) -> dict[str, Any] | None:
        if self._builder(lazy) is None:
            value = self.evaluator.value(lazy)
            if isinstance(value, str):
                lazy = from_json(value)
            elif isinstance(value, Object) and self._is_shape(value):
                self.unresolved.append(path)
                return self._object(value, path, 0)
        return self.data(lazy, path)

    def _is_shape(self, value: Object) -> bool:
        """Whether it is `{query: z.string()}`, which hooks take in place of a schema."""
        if any(
            self._builder(value.entries.get(key)) is None
            for key in value.entries.keys() & {"type", "properties"}
        ):
            return False
        return any(self._builder(item) for item in value.entries.values())

    def _data(self, lazy: Lazy, path: str, depth: int) -> Any:
        if depth > _MAX_DEPTH or not self.evaluator.spend():
            self.evaluator.cut = True
            self.unresolved.append(path)
            return _MISSING
        if path.startswith(("inputSchema", "outputSchema")) and (call := self._builder(lazy)):
            # The library decides what else goes into the schema.
            self.unresolved.append(path)
            return self._built(call, path, depth)[0]
        start = len(self.evaluator.trail)
        written = self.evaluator.follow(lazy)
        value = self.evaluator.value(written)
        if isinstance(value, Object | Array) and value.rest:
            self.unresolved.append(path)
        if isinstance(value, Object):
            entries = ((k, self._data(v, f"{path}.{k}", depth + 1)) for k, v in value.entries.items())
            return {key: item for key, item in entries if item is not _MISSING}
        if isinstance(value, Array):
            items = (self._data(item, f"{path}[{at}]", depth + 1) for at, item in enumerate(value.items))
            return [item for item in items if item is not _MISSING]
        if isinstance(value, str | Unknown) and len(self.evaluator.trail) > start:
            self.places[path] = self._place(written, start)
        if isinstance(value, Unknown):
            self.unresolved.append(path)
            return (
                value.text
                if value.text.strip(GAP)
                else {}
                if ".properties." in path[-40:] and path.split(".")[-2] == "properties"
                else _MISSING
            )
        if isinstance(value, str):
            self.evaluator.spend(len(value) >> 5)
        plain = (
            value is None
            or isinstance(value, str | int)
            or (isinstance(value, float) and math.isfinite(value))
        )
        return value if plain else _MISSING

    def _place(self, written: Lazy, start: int) -> tuple[str, int]:
        """A text that is put together stands at its start, unless its longest piece is elsewhere."""
        trail = self.evaluator.trail[start:]
        first = written if isinstance(written, Expression) else trail[0]
        pieces = [each for each in trail if each.node.type in ("string", "template_string")]
        longest = max(pieces, key=lambda each: each.node.end_byte - each.node.start_byte, default=first)
        inside = longest.syntax is first.syntax and 0 <= longest.node.start_byte - first.node.start_byte < (
            first.node.end_byte - first.node.start_byte
        )
        return (first if inside else longest).place

    def _builder(self, lazy: Lazy, depth: int = 0) -> Expression | None:
        """The call, if the value is made by a chain such as `z.string().describe("…")`."""
        call = self.evaluator.follow(lazy, into_calls=False)
        if isinstance(lazy, Expression) and lazy.syntax.last_name(lazy.node) == "shape" and depth < 4:
            return self._builder(lazy.to(lazy.node.child_by_field_name("object")), depth + 1)
        if not isinstance(call, Expression) or call.node.type != "call_expression" or depth > 8:
            return None
        owner, given = receiver(call.node), arguments(call.node)
        if owner and call.syntax.text(owner) == "Math":
            return None
        if owner and call.syntax.callee(call.node).lower() in _BUILDING:
            return call
        if owner and owner.type == "call_expression" and self._builder(call.to(owner), depth + 1):
            return call
        if not given or isinstance(self.evaluator.value(call), str | Array):
            return None
        # A converter such as `zodToJsonSchema(input)`, or a builder whose name was minified.
        first = call.to(given[0])
        if inner := self._builder(first, depth + 1):
            return inner
        shape = self.evaluator.value(first) if given[0].type == "object" else None
        return call if isinstance(shape, Object) and depth < 3 and self._is_shape(shape) else None

    def _built(self, call: Expression, path: str, depth: int) -> tuple[dict[str, Any], bool]:
        """The schema, and whether its value may be left out."""
        if depth > _MAX_DEPTH or not self.evaluator.spend():
            return {}, False
        name, given = call.syntax.callee(call.node).lower(), [call.to(node) for node in arguments(call.node)]
        inner = self._builder(call.to(receiver(call.node)))
        schema, optional = self._built(inner, path, depth + 1) if inner else ({}, False)
        first = given[0] if given else UNDEFINED
        if name in _TYPES and (not inner or name == "int"):
            schema["type"] = _TYPES[name]
        if name == "describe":
            self._set(schema, "description", first, path)
        elif name in ("enum", "picklist", "literal", "default"):
            self._set(schema, {"literal": "const", "picklist": "enum"}.get(name, name), first, path)
        elif name in ("min", "max") and schema.get("type") in _BOUNDS:
            self._set(schema, _BOUNDS[schema["type"]][name == "max"], first, path)
        elif name == "array":
            items = schema if inner else self._property(first, f"{path}.items", depth)[0]
            schema = {"type": "array", "items": items}
        elif name in ("optional", "nullable", "nullish") and not inner:
            schema = self._property(first, path, depth)[0]
        elif name in ("union", "discriminatedunion") and given:
            options = self.evaluator.value(given[-1])
            schema["anyOf"] = [
                self._property(option, f"{path}.anyOf[{at}]", depth)[0]
                for at, option in enumerate(options.items if isinstance(options, Array) else ())
            ]
        elif given and (not inner or name in ("extend", "meta")):
            value = self.evaluator.value(first)
            if isinstance(value, Object) and (name.endswith(("object", "extend")) or self._is_shape(value)):
                added = self._object(value, path, depth)
                added["properties"] = schema.get("properties", {}) | added["properties"]
                added["required"] = schema.get("required", []) + added["required"]
                schema |= added
            elif isinstance(value, Object) and "description" in value.entries:
                self._set(schema, "description", value.entries["description"], path)
        if name == "partial":
            schema.pop("required", None)
        return schema, optional or name in _OPTIONAL

    def _property(self, lazy: Lazy, path: str, depth: int) -> tuple[dict[str, Any], bool]:
        call = self._builder(lazy)
        schema, optional = self._built(call, path, depth + 1) if call else ({}, False)
        if not schema.keys() & {"type", "anyOf", "const"}:
            self.unresolved.append(path)
        return schema, optional

    def _object(self, shape: Object, path: str, depth: int) -> dict[str, Any]:
        read = {
            key: self._property(item, f"{path}.properties.{key}", depth)
            for key, item in shape.entries.items()
        }
        return {
            "type": "object",
            "properties": {key: schema for key, (schema, _) in read.items()},
            "required": [key for key, (_, optional) in read.items() if not optional],
        }

    def _set(self, schema: dict[str, Any], key: str, lazy: Lazy, path: str) -> None:
        if (value := self._data(lazy, f"{path}.{key}", _MAX_DEPTH - 4)) is not _MISSING:
            schema[key] = value
