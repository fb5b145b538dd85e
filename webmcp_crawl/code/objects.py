"""Whatever has named members: an object literal, a JSX element's props, a class's instance, an enum."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from webmcp_crawl.code.limits import MAX_ITEMS
from webmcp_crawl.code.scopes import written
from webmcp_crawl.code.syntax import FUNCTIONS, Syntax, field, parts
from webmcp_crawl.code.values import UNKNOWN, Array, Expression, Lazy, Object, Unknown, as_text, unknown

if TYPE_CHECKING:
    from webmcp_crawl.code.evaluator import Evaluator

TAGS = frozenset({"jsx_opening_element", "jsx_self_closing_element"})
KINDS = TAGS | {"object", "class_body", "enum_declaration", "jsx_element"}
_MEMBERS = frozenset(
    {"pair", "method_definition", "jsx_attribute", "field_definition", "public_field_definition"}
)
_ASSIGNED_TO_THIS = re.compile(rb"this\.[\w$#]+\s*[-+|&?]*=[^=]")


def holder(syntax: Syntax, key: Node) -> Node | None:
    """The object, tag or class in which `key` is the name of a member."""
    if key.type == "string_fragment":
        key = syntax.parent(key) or key
    member = key if key.type == "shorthand_property_identifier" else syntax.parent(key)
    if member is None or (member != key and (member.type not in _MEMBERS or _key(member) != key)):
        return None
    found = syntax.parent(member)
    return found if found and found.type in KINDS else None


def this(code: Expression) -> Lazy:
    for above in code.syntax.ancestors(code.node):
        if above.type == "class_body":
            return code.to(above)
        if above.type in FUNCTIONS and above.type != "arrow_function":
            owner = code.syntax.parent(above)
            owner = code.syntax.parent(owner) if owner and owner.type == "pair" else owner
            return code.to(owner) if owner and owner.type in KINDS else UNKNOWN
    return UNKNOWN


def read(evaluator: Evaluator, code: Expression) -> Object:
    node, found = code.node, Object()
    if node.type == "jsx_element":
        found.entries["children"] = Array([code.to(child) for child in parts(node)[1:-1]])
        node = field(node, "open_tag") or node
    members = parts(field(node, "body") if node.type == "enum_declaration" else node)
    evaluator.spend(len(members) >> 3)
    for member in members:
        kind = member.type
        if kind in ("spread_element", "jsx_expression"):
            spread = parts(member) if kind == "spread_element" else parts(next(iter(parts(member)), None))
            merge(evaluator, found, code.to(spread[0]) if spread else UNKNOWN)
        elif kind == "shorthand_property_identifier":
            found.entries[code.syntax.text(member)] = code.to(member)
        elif (kind in _MEMBERS or kind == "enum_assignment") and (key := _key(member)):
            name: str | Unknown = code.syntax.key(key)
            if key.type == "computed_property_name":
                name = as_text(evaluator.value(code.to(next(iter(parts(key)), None))))
            if isinstance(name, Unknown):
                found.rest = unknown(found.rest, name)
            elif (value := _value(evaluator, code, member)) is not None:
                found.entries[name] = value
    if node.type == "class_body":
        _add_assigned(code, found)
    return found


def merge(evaluator: Evaluator, target: Object, lazy: Lazy) -> None:
    """Does what `{...target, ...lazy}` does."""
    value = evaluator.value(lazy)
    if isinstance(value, Object) and len(target.entries) < MAX_ITEMS:
        evaluator.spend(len(value.entries) >> 4)
        target.entries |= value.entries
        target.rest = target.rest or value.rest
    elif isinstance(value, Object | Unknown):
        target.rest = unknown(target.rest, value)


def _key(member: Node) -> Node | None:
    if member.type == "jsx_attribute":
        return member.named_child(0)
    return field(member, "key") or field(member, "name") or field(member, "property")


def _value(evaluator: Evaluator, code: Expression, member: Node) -> Lazy:
    if member.type == "jsx_attribute":
        return code.to(member.named_child(1)) if member.named_child_count > 1 else True
    if member.type != "method_definition":
        return code.to(value) if (value := field(member, "value")) else None
    if any(child.type == "get" for child in member.children):
        body = parts(field(member, "body"))
        plain = len(body) == 1 and body[0].type == "return_statement"
        return code.to(next(iter(parts(body[0])), None)) if plain else UNKNOWN
    return code.to(member)


def _add_assigned(code: Expression, found: Object) -> None:
    """A field has a known value if it is given one in a single place."""
    syntax, key = code.syntax, ("fields", code.node.id)
    if key not in syntax.notes:
        members = (syntax.parent(node) for node in syntax.matches(_ASSIGNED_TO_THIS, code.node))
        syntax.notes[key] = [(syntax.last_name(m), written(syntax, m)) for m in members if m]
    for name, value in syntax.notes[key]:
        found.entries[name] = UNKNOWN if name in found.entries else code.to(value)
    found.rest = UNKNOWN
