"""The result of a call: of the code's own small functions, and of the built-in ones that assemble data."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tree_sitter import Node

from webmcp_crawl.code import names, objects
from webmcp_crawl.code.limits import MAX_ITEMS, MAX_TEXT
from webmcp_crawl.code.scopes import lookup
from webmcp_crawl.code.syntax import FUNCTIONS, arguments, field, parts, receiver, unwrap
from webmcp_crawl.code.values import (
    GAP,
    UNDEFINED,
    UNKNOWN,
    Array,
    Expression,
    Function,
    Lazy,
    Object,
    Unknown,
    Value,
    as_text,
    truth,
    unknown,
)

if TYPE_CHECKING:
    from webmcp_crawl.code.evaluator import Evaluator

# These give back their first argument, or something that stands for it.
_PASSING = frozenset(
    {
        *("Object.freeze", "Object.seal", "Promise.resolve", "Promise.all", "structuredClone"),
        *("useCallback", "markRaw", "memo", "forwardRef"),
    }
)
_ELEMENT_FACTORIES = frozenset({"jsx", "jsxs", "jsxDEV", "_jsx", "_jsxs", "createElement"})
# Compilers turn `{...a, b}` into a call of a function that copies properties, under any name.
_COPYING_NAME = re.compile(
    r"_+(extends|assign|object_?spread(_props)?|spreadValues|spreadProps)\d*", re.IGNORECASE
)
_COPYING_CODE = re.compile(
    r"for ?\(var [\w$]+ in |Object\.assign(\.bind|\?|\|\|)|getOwnPropertyDescriptor"
    r"|^\(([\w$]+),([\w$]+)\)=>[\w$]+\(\2,[\w$]+\(\3\)\)$"
)
_MAX_COPYING_CODE = 700
_NOTHING = re.compile(r"return\s*(null|undefined|void 0|\[\])?;?")
_RETURN = re.compile(rb"return\b")
_TRIMS: dict[str, Callable[[str], str]] = {
    "trim": str.strip,
    "toLowerCase": str.lower,
    "toUpperCase": str.upper,
    "toString": str,
}


def result(evaluator: Evaluator, code: Expression) -> Lazy:
    syntax, node = code.syntax, code.node
    callee = field(node, "function") or field(node, "constructor")
    if callee is None:
        return UNKNOWN
    name, owner, tagged = syntax.callee(node), receiver(node), field(node, "arguments")
    if tagged and tagged.type == "template_string":
        # A tag such as `dedent` may change the text, which is still worth judging.
        return evaluator.join([evaluator.value(code.to(tagged)), UNKNOWN])
    listed = evaluator.items(code, arguments(node))
    given = listed.items if listed.rest is None else names.Unlisted([unknown(listed.rest)])
    first = given[0] if given else UNDEFINED
    if callee.type == "import" or (name == "require" and not owner):
        path = evaluator.value(first)
        return names.namespace(evaluator, syntax, path) if isinstance(path, str) else unknown(path)
    if is_bundled_import(code, callee):
        return names.bundled(evaluator, syntax, syntax.text(arguments(node)[0]))
    whole_name = f"{syntax.text(owner)}.{name}" if owner and owner.type == "identifier" else name
    if name in _PASSING or whole_name in _PASSING or (name == "Set" and node.type == "new_expression"):
        return first
    if name == "useMemo":
        return apply(evaluator, first, ())
    if name == "useRef":
        return Object({"current": first})
    if name in _ELEMENT_FACTORIES and len(given) > 1:
        props = Object({"children": Array(list(given[2:]))} if name == "createElement" else {})
        objects.merge(evaluator, props, given[1])
        return props
    if whole_name == "String":
        return as_text(evaluator.value(first))
    if whole_name.startswith(("Object.", "JSON.", "Array.")):
        return _static(evaluator, whole_name, given)
    if owner and name in ("then", "catch", "finally", "bind"):
        return apply(evaluator, first, [code.to(owner)]) if name == "then" else code.to(owner)
    if owner:
        value = evaluator.value(code.to(owner))
        if isinstance(value, Array):
            return _array_method(evaluator, value, name, given)
        if isinstance(value, str) or (isinstance(value, Unknown) and value.text != GAP):
            return _string_method(evaluator, value, name, [evaluator.value(each) for each in given])
    function = evaluator.value(code.to(callee))
    if copies(code, function):
        return _static(evaluator, "Object.assign", given)
    return apply(evaluator, function, given)


def apply(evaluator: Evaluator, lazy: Lazy, given: Sequence[Lazy]) -> Lazy:
    function = evaluator.value(lazy)
    if not isinstance(function, Function):
        return unknown(function)
    code, body = function.code, field(function.code.node, "body")
    if body is None or "generator" in code.node.type or not evaluator.spend(8):
        return UNKNOWN
    if body.type == "class_body":
        made = (m for m in parts(body) if code.syntax.text(field(m, "name")) == "constructor")
        return Expression(code.syntax, body, {**code.calls, **{each.id: given for each in made}})
    inside = Expression(code.syntax, body, {**code.calls, code.node.id: given})
    return _returned(evaluator, inside) if body.type == "statement_block" else inside


def _returned(evaluator: Evaluator, body: Expression) -> Lazy:
    pending = [body.node]
    while pending and evaluator.spend():
        statement = pending.pop()
        if statement.type == "return_statement":
            return body.to(inside[0]) if (inside := parts(statement)) else UNDEFINED
        if statement.type in ("statement_block", "else_clause"):
            pending += reversed(parts(statement))
        elif not (returns := _returns(body, statement)):
            continue
        elif statement.type == "try_statement":
            pending += parts(statement)[:1]
        elif statement.type == "if_statement":
            test = evaluator.value(body.to(field(statement, "condition")))
            if (holds := truth(test)) is not None:
                pending += filter(None, [field(statement, "consequence" if holds else "alternative")])
            # A guard that returns nothing leaves the value to the rest of the function.
            elif not all(_NOTHING.fullmatch(body.syntax.text(each)) for each in returns):
                return unknown(test)
        else:
            return UNKNOWN
    return UNKNOWN


def _returns(body: Expression, statement: Node) -> list[Node]:
    """The statement's own `return`s, without those of the functions in it."""
    syntax = body.syntax
    if statement.type.endswith("declaration") or statement.type == "expression_statement":
        return []
    return [
        node
        for node in syntax.matches(_RETURN, statement)
        if node.type == "return_statement"
        and next((a for a in syntax.ancestors(node) if a.type in FUNCTIONS or a == statement), None)
        == statement
    ]


def is_bundled_import(code: Expression, callee: Node) -> bool:
    """webpack's `n(123)` and Turbopack's `e.i(123)`, where `n` and `e` are given to the module's function."""
    given, syntax = arguments(code.node), code.syntax
    if len(given) != 1 or given[0].type != "number":
        return False
    loader = field(callee, "object") if syntax.last_name(callee) in ("i", "r") else None
    binding = lookup(syntax, syntax.text(loader or callee), callee)
    return binding is not None and binding.kind == "parameter" and binding.scope.id not in code.calls


def copies(call: Expression, function: Value) -> bool:
    """Whether the call is what a compiler made of `{...a, b}`."""
    if _COPYING_NAME.fullmatch(call.syntax.callee(call.node)):
        return True
    given = arguments(call.node)
    if not isinstance(function, Function) or len(given) < 2:
        return False
    node = function.code.node
    return (
        unwrap(given[0]).type in ("object", "call_expression")
        and node.end_byte - node.start_byte < _MAX_COPYING_CODE
        and _COPYING_CODE.search(function.code.syntax.text(node)) is not None
    )


def _static(evaluator: Evaluator, name: str, given: Sequence[Lazy]) -> Lazy:
    if name == "Object.assign":
        merged = Object()
        for each in given:
            objects.merge(evaluator, merged, each)
        return merged
    value = evaluator.value(given[0]) if given else UNDEFINED
    if isinstance(value, Object) and name in ("Object.keys", "Object.values", "Object.entries"):
        evaluator.spend(len(value.entries) >> 3)
        if name == "Object.entries":
            return Array([Array([key, item]) for key, item in value.entries.items()], value.rest)
        return Array(list(value.entries if name == "Object.keys" else value.entries.values()), value.rest)
    if name == "Array.from" and isinstance(value, Array):
        return _array_method(evaluator, value, "map", given[1:]) if given[1:] else value
    if name == "Array.isArray" and not isinstance(value, Unknown):
        return isinstance(value, Array)
    if name == "JSON.parse" and isinstance(value, str):
        return from_json(value)
    return unknown(value)


def from_json(text: str) -> Value:
    def convert(data: Any) -> Value:
        if isinstance(data, dict):
            return Object({key: convert(item) for key, item in data.items()})
        return Array([convert(item) for item in data]) if isinstance(data, list) else data

    try:
        return convert(json.loads(text, parse_constant=lambda _: UNKNOWN))
    except (ValueError, RecursionError):
        return UNKNOWN


def _array_method(evaluator: Evaluator, array: Array, name: str, given: Sequence[Lazy]) -> Lazy:
    if not evaluator.spend(len(array.items) >> 2):
        return UNKNOWN
    if name == "join":
        separator = evaluator.value(given[0]) if given else ","
        values = [*map(evaluator.value, array.items), *filter(None, [array.rest])]
        return evaluator.join([piece for value in values for piece in (separator, value)][1:])
    if name in ("map", "flatMap") and given:
        mapped = Array([apply(evaluator, given[0], turn) for turn in names.turns(array)], array.rest)
        return _flatten(evaluator, mapped) if name == "flatMap" else mapped
    if name in ("concat", "flat"):
        return _flatten(evaluator, Array([array, *given]) if name == "concat" else array)
    if name == "filter" and given:
        by_truth = isinstance(given[0], Expression) and given[0].syntax.text(given[0].node) == "Boolean"
        tests = [turn[0] if by_truth else apply(evaluator, given[0], turn) for turn in names.turns(array)]
        kept = [truth(evaluator.value(test)) for test in tests]
        items = [item for item, keep in zip(array.items, kept, strict=True) if keep is not False]
        return Array(items, array.rest or (UNKNOWN if None in kept else None))
    return array if name in ("slice", "values") and not given else UNKNOWN


def _flatten(evaluator: Evaluator, array: Array) -> Array:
    flat = Array([], array.rest)
    for item in array.items:
        value = evaluator.value(item)
        flat.items += value.items if isinstance(value, Array) else [item]
        flat.rest = flat.rest or (value.rest if isinstance(value, Array) else None)
        if len(flat.items) > MAX_ITEMS:
            evaluator.cut = True
            return Array(flat.items[:MAX_ITEMS], UNKNOWN)
    return flat


def _string_method(evaluator: Evaluator, text: str | Unknown, name: str, given: list[Value]) -> Lazy:
    if name == "concat":
        return evaluator.join([text, *given])
    if isinstance(text, Unknown):
        return text if name in ("trim", "replace", "replaceAll") else unknown(text)
    evaluator.spend(len(text) >> 8)
    if name in _TRIMS:
        return _TRIMS[name](text)
    if name in ("replace", "replaceAll") and len(given) == 2:
        old, new = given
        if (
            isinstance(old, str)
            and isinstance(new, str)
            and "$" not in new
            and len(text) * len(new) < MAX_TEXT
        ):
            return text.replace(old, new, 1 if name == "replace" else -1)
        # A page's own regular expression is never run, since it could take any time.
        return evaluator.join([text, unknown(*given)])
    if name == "split" and len(given) == 1 and isinstance(given[0], str) and given[0]:
        return Array(list(text.split(given[0]))) if text.count(given[0]) < MAX_ITEMS else UNKNOWN
    bounds = [each for each in given if type(each) is int and each >= 0]
    if name in ("slice", "substring") and given and bounds == given:
        start, end = [*bounds, len(text)][:2]
        return text[start:end] if text.isascii() else UNKNOWN
    return unknown(*given)
