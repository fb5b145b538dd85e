"""What a script exports: as an ES module, in CommonJS, or as a module of a webpack or Turbopack bundle."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from dataclasses import field as default

from tree_sitter import Node

from webmcp_crawl.code.syntax import FUNCTIONS, Syntax, arguments, field, parts, receiver, unwrap

_TURBOPACK = re.compile(rb"s(?<=\.s)\(\[")
_WEBPACK = re.compile(rb"d(?<=\.d)\([\w$]+,\s*\{")


@dataclass(slots=True)
class Exports:
    # The expression behind each name.
    own: dict[str, Node] = default(default_factory=dict)
    # `export {a as b} from "m"` is {"b": ("m", "a")}; for `export * as b`, the second is None.
    passed_on: dict[str, tuple[str, str | None]] = default(default_factory=dict)
    # The modules of `export * from`.
    stars: list[str] = default(default_factory=list)
    # The value of `module.exports`.
    whole: Node | None = None


def exports_of(syntax: Syntax) -> Exports:
    found: Exports | None = syntax.notes.get(("exports", 0))
    if found is None:
        found = Exports()
        for statement in syntax.root.named_children:
            if statement.type == "export_statement":
                _add_export(syntax, statement, found)
            elif statement.type == "expression_statement" and (inside := parts(statement)):
                target, value = syntax.text(field(inside[0], "left")), field(inside[0], "right")
                if target == "module.exports":
                    found.whole = value
                elif value and target.startswith(("exports.", "module.exports.")):
                    found.own[target.rpartition(".")[2]] = value
        syntax.notes["exports", 0] = found
    return found


def _add_export(syntax: Syntax, statement: Node, found: Exports) -> None:
    source = syntax.literal(field(statement, "source"))
    declaration = field(statement, "declaration")
    if any(child.type == "default" for child in statement.children):
        if value := field(declaration, "name") or declaration or field(statement, "value"):
            found.own["default"] = value
        return
    if declaration:
        names = [field(each, "name") for each in (declaration, *parts(declaration))]
        listed = declaration.type in ("lexical_declaration", "variable_declaration")
        found.own |= {syntax.text(name): name for name in (names if listed else names[:1]) if name}
        return
    clause = next((part for part in parts(statement) if part.type != "string"), None)
    if source and clause is None:
        found.stars.append(source)
    for each in parts(clause):
        name = field(each, "name")
        exported = syntax.key(field(each, "alias") or name or each)
        if source:
            found.passed_on[exported] = source, syntax.key(name) if name else None
        elif name:
            found.own[exported] = name


def bundled_exports(syntax: Syntax) -> dict[str, dict[str, Node]]:
    """The exports of each module in a bundle, by the module's number."""
    found: dict[str, dict[str, Node]] | None = syntax.notes.get(("bundled", 0))
    if found is None:
        found = {}
        for pattern, read in ((_TURBOPACK, _turbopack), (_WEBPACK, _webpack)):
            for name in syntax.matches(pattern):
                member = syntax.parent(name)
                call = syntax.call_of(member) if member and name.type == "property_identifier" else None
                if call and receiver(call) and arguments(call):
                    for number, exported, value in read(syntax, call):
                        found.setdefault(number, {})[exported] = _behind_getter(value)
        syntax.notes["bundled", 0] = found
    return found


def _turbopack(syntax: Syntax, call: Node) -> Iterator[tuple[str, str, Node]]:
    """`7, e => { e.s(["a", () => a, "b", 0, b]) }`, where `e.s` may name another number after the list."""
    listed, *number = arguments(call)
    factory = _factory(syntax, call)
    key = syntax.text(number[0] if number else factory and factory.prev_named_sibling)
    items, at = parts(listed), 0
    while at + 1 < len(items):
        name, step = syntax.literal(items[at]), 2 if items[at + 1].type == "number" else 1
        if name and at + step < len(items):
            yield key, name, items[at + step]
        at += step + 1 if name else 1


def _webpack(syntax: Syntax, call: Node) -> Iterator[tuple[str, str, Node]]:
    """`7: (e, t, n) => { n.d(t, {a: () => a}) }`"""
    factory = _factory(syntax, call)
    key = factory and (field(factory, "name") or field(syntax.user(factory)[0], "key"))
    for pair in parts(arguments(call)[-1]):
        if value := field(pair, "value"):
            yield syntax.key(key), syntax.key(field(pair, "key")), value


def _factory(syntax: Syntax, node: Node) -> Node | None:
    return next((above for above in syntax.ancestors(node) if above.type in FUNCTIONS), None)


def _behind_getter(value: Node) -> Node:
    body = field(value, "body")
    if (
        value.type not in FUNCTIONS
        or body is None
        or field(value, "parameter")
        or parts(field(value, "parameters"))
    ):
        return value
    if body.type == "statement_block" and len(inside := parts(body)) == 1:
        body = next(iter(parts(inside[0])), body)
    return body if unwrap(body).type in ("identifier", "member_expression") else value
