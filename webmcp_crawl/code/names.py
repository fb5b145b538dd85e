"""The value behind a name: a variable, a parameter, an import or a global."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tree_sitter import Node

from webmcp_crawl.code.exports import bundled_exports, exports_of
from webmcp_crawl.code.scopes import NAMES, Binding, Step, declared, lookup, references, written
from webmcp_crawl.code.syntax import FUNCTIONS, STRINGS, Syntax, arguments, field, parts, receiver, unwrap
from webmcp_crawl.code.values import (
    UNDEFINED,
    UNKNOWN,
    Array,
    Choice,
    Expression,
    Lazy,
    Namespace,
    Object,
    Unknown,
    Value,
    unknown,
)

if TYPE_CHECKING:
    from webmcp_crawl.code.evaluator import Evaluator

GLOBAL_OBJECTS = frozenset({"window", "globalThis", "self"})
ITERATING = frozenset({"forEach", "map", "flatMap"})
NO_CALLS: dict[int, Sequence[Lazy]] = {}
_BUILT_IN = GLOBAL_OBJECTS | {
    *("document", "navigator", "location", "console", "fetch", "process", "require", "module", "exports"),
    *("arguments", "Object", "Array", "JSON", "Math", "String", "Number", "Boolean", "Promise", "Symbol"),
    *("Date", "Map", "Set", "URL", "Error", "Reflect", "RegExp", "localStorage", "sessionStorage"),
}
_ADDING = frozenset({"push", "unshift"})
_CHANGING = _ADDING | {"pop", "shift", "splice", "sort", "reverse", "fill"}
_MAX_DEFINERS = 50


def resolve(evaluator: Evaluator, code: Expression) -> Lazy:
    syntax = code.syntax
    name = syntax.text(code.node)
    binding = lookup(syntax, name, code.node)
    if binding is None:
        return global_value(evaluator, syntax, name)
    if binding.kind == "import":
        return _take(
            evaluator, code, namespace(evaluator, syntax, syntax.literal(binding.value)), binding.path
        )
    if binding.value and binding.value.type in FUNCTIONS and binding.kind == "const":
        return code.to(binding.value)
    # What stands at the top of a script depends on no call, and so is worked out once.
    code = Expression(syntax, code.node, NO_CALLS) if binding.scope == syntax.root else code
    uses = references(syntax, binding, evaluator.view.deadline)
    assigned, changed = writes(syntax, binding, uses)
    if binding.kind == "parameter" and not assigned:
        value = _take(evaluator, code, _given(evaluator, code, binding.scope), binding.path)
    elif binding.value and not assigned:
        value = _take(evaluator, code, code.to(binding.value), binding.path)
    elif binding.kind == "variable" and not binding.value and len(assigned) == 1:
        value = code.to(assigned[0])
    else:
        return UNKNOWN
    evaluator.shared.append((syntax, binding))
    return _after_changes(evaluator, code, value, changed) if changed else value


def namespace(evaluator: Evaluator, importer: Syntax, name: str | None) -> Lazy:
    syntax = evaluator.view.imported(importer, name) if name else None
    return Namespace(syntax) if syntax else UNKNOWN


def exported(evaluator: Evaluator, syntax: Syntax, name: str) -> Lazy:
    if evaluator.view.module(syntax).kind == "json":
        data = next((part for statement in parts(syntax.root) for part in parts(statement)), None)
        whole = Expression(syntax, data, NO_CALLS) if data else UNKNOWN
        return whole if name == "default" else evaluator.member(whole, name)
    pending, seen = [(syntax, name)], set()
    while pending and evaluator.spend():
        syntax, name = wanted = pending.pop()
        if wanted in seen:
            continue
        seen.add(wanted)
        exports = exports_of(syntax)
        if name in exports.own:
            return Expression(syntax, exports.own[name], NO_CALLS)
        if exports.whole:
            whole = Expression(syntax, exports.whole, NO_CALLS)
            return whole if name == "default" else evaluator.member(whole, name)
        onward = (
            [exports.passed_on[name]] if name in exports.passed_on else [(s, name) for s in exports.stars]
        )
        for source, original in onward:
            if original is None:
                return namespace(evaluator, syntax, source)
            if found := evaluator.view.imported(syntax, source):
                pending.append((found, original))
    return UNKNOWN


def bundled(evaluator: Evaluator, syntax: Syntax, number: str) -> Lazy:
    """The exports of the module that a bundler gave this number."""
    # In parentheses of its own the number only asks for the module, so such a script need not be parsed.
    digits = re.escape(number.encode())
    word = re.compile(digits + rb"(?<![(\w]" + digits + rb")[:,()]")
    others = (
        script
        for module in evaluator.view.ask("word", number)[:_MAX_DEFINERS]
        if len(number) > 2
        for script in evaluator.view.scripts(module, word)
    )
    for scripts in ([syntax], others):
        for script in scripts:
            if found := bundled_exports(script).get(number):
                return Object({key: Expression(script, n, NO_CALLS) for key, n in found.items()}, UNKNOWN)
    return UNKNOWN


def global_value(evaluator: Evaluator, syntax: Syntax, name: str) -> Lazy:
    """What another script of the page declares at its top, or assigns to `window`."""
    if name in _BUILT_IN or name == "modelContext":
        return UNKNOWN
    view, own = evaluator.view, evaluator.view.module(syntax)
    word = re.escape(name.encode())
    defining = re.compile(word + rb"(?:\s*=[^=]|(?<=function " + word + rb")|(?<=class " + word + rb"))")
    for script in view.scripts(own, re.compile(word)) if own.kind in ("html", "component") else ():
        if script is not syntax and (binding := declared(script, script.root).get(name)):
            return Expression(script, binding.identifier, NO_CALLS)
    found: list[Lazy] = []
    for module in view.ask("word", name)[:_MAX_DEFINERS] if len(name) > 2 else ():
        for script in view.scripts(module, defining):
            binding = declared(script, script.root).get(name)
            if binding and not is_es_module(script):
                found.append(Expression(script, binding.identifier, NO_CALLS))
            for node in script.words(name, script.root):
                view.deadline.check()
                member = script.parent(node) if node.type == "property_identifier" else None
                owner = field(member, "object")
                if member and owner and script.text(unwrap(owner)).split(" ")[0] in GLOBAL_OBJECTS:
                    value = written(script, member)
                    if value and script.text(value) != name:
                        found.append(Expression(script, value, NO_CALLS))
    return found[0] if len(found) == 1 else UNKNOWN


def is_es_module(syntax: Syntax) -> bool:
    if ("module", 0) not in syntax.notes:
        kinds = {statement.type for statement in syntax.root.named_children}
        syntax.notes["module", 0] = bool(kinds & {"import_statement", "export_statement"})
    return bool(syntax.notes["module", 0])


def turns(listed: Array) -> list[Sequence[Lazy]]:
    """The arguments of each call that `forEach` makes."""
    return [(item, UNKNOWN if listed.rest else index) for index, item in enumerate(listed.items)]


def _given(evaluator: Evaluator, code: Expression, scope: Node) -> Lazy:
    """The arguments of a function, or the value of a loop's variable, as a list."""
    syntax = code.syntax
    given = code.calls.get(scope.id, evaluator.chosen.get(scope.id))
    if given is not None:
        return given[0] if isinstance(given, Unlisted) else Array(list(given))
    if scope.type == "catch_clause":
        return UNKNOWN
    call = syntax.call_given(scope)
    method = syntax.callee(call) if call and receiver(call) and arguments(call)[0] == scope else ""
    if call and method == "then":
        return Array([code.to(receiver(call))])
    if call and method in ITERATING:
        listed = evaluator.value(code.to(receiver(call)))
    elif scope.type == "for_in_statement":
        listed = evaluator.value(code.to(field(scope, "right")))
        if syntax.text(field(scope, "operator")) == "in":
            listed = (
                Array(list(listed.entries), listed.rest) if isinstance(listed, Object) else unknown(listed)
            )
    else:
        return Unknown(choice=Choice(scope.id, function=Expression(syntax, scope, NO_CALLS)))
    if not isinstance(listed, Array):
        return unknown(listed)
    if listed.rest and listed.rest.choice:
        return unknown(listed.rest)
    return Unknown(choice=Choice(scope.id, turns(listed), exact=listed.rest is None))


class Unlisted(tuple[Lazy]):
    """Arguments whose number is not known. Its one item stands for the whole list."""

    __slots__ = ()


def _take(evaluator: Evaluator, code: Expression, value: Lazy, path: Sequence[Step]) -> Lazy:
    for step in path:
        if step.without is not None:
            whole = evaluator.value(value)
            if isinstance(whole, Object):
                value = Object({k: v for k, v in whole.entries.items() if k not in step.without}, whole.rest)
            elif isinstance(whole, Array) and isinstance(step.key, int):
                value = Array(whole.items[step.key :], whole.rest)
            else:
                value = unknown(whole)
        elif step.key is not None:
            value = evaluator.member(value, str(step.key))
        if step.default and evaluator.value(value) is UNDEFINED:
            value = code.to(step.default)
    return value


def writes(syntax: Syntax, binding: Binding, uses: list[Node]) -> tuple[list[Node], list[Node]]:
    """The values assigned to a variable, and the expressions `a.b` through which its value is changed."""
    key = "writes", binding.identifier.id
    if key not in syntax.notes:
        assigned = [value for use in uses if (value := written(syntax, use))]
        # `x = x || {}` and `x = x || []` only stand in for a missing argument.
        if binding.kind == "parameter":
            default = re.compile(rf"{re.escape(binding.name)}\s*(\|\||\?\?)=?\s*(\{{\}}|\[\])")
            assigned = [value for value in assigned if not default.fullmatch(syntax.text(value))]
        syntax.notes[key] = assigned, [member for use in uses for member in _changes(syntax, use)]
    found: tuple[list[Node], list[Node]] = syntax.notes[key]
    return found


def _changes(syntax: Syntax, use: Node) -> Iterator[Node]:
    user, child = syntax.user(use)
    if user.type in ("member_expression", "subscript_expression") and field(user, "object") == child:
        last = user
        while (above := syntax.parent(last)) and field(above, "object") == last:
            last = above
        if written(syntax, last) or (syntax.last_name(last) in _CHANGING and syntax.call_of(last)):
            yield user
    elif user.type == "binary_expression" and (call := syntax.call_given(user)):
        # TypeScript compiles an enum to `(function (e) { e.A = "a" })(X || (X = {}))`.
        function = field(call, "function")
        for parameter in declared(syntax, unwrap(function)).values() if function else ():
            for inner in syntax.words(parameter.name, parameter.scope):
                member = syntax.parent(inner)
                if member and member.type == "member_expression" and written(syntax, member):
                    yield member


def _after_changes(evaluator: Evaluator, code: Expression, lazy: Lazy, members: list[Node]) -> Lazy:
    syntax, value = code.syntax, evaluator.value(lazy)
    evaluator.spend(len(members) >> 2)
    if isinstance(value, Array):
        adding = (syntax.call_of(member) for member in members if syntax.last_name(member) in _ADDING)
        added = evaluator.items(code, [item for call in adding if call for item in arguments(call)])
        return Array(value.items + added.items, value.rest or UNKNOWN)
    if not isinstance(value, Object):
        return lazy
    changed = Object(dict(value.entries), value.rest)
    for member in members:
        key, new = syntax.last_name(member), written(syntax, member)
        if not key:
            changed.rest = changed.rest or UNKNOWN
        elif key not in changed.entries:
            changed.entries[key] = code.to(new)
        elif key == "current" and new:
            # A React ref is kept up to date with the value that it started from.
            changed.entries[key] = code.to(new)
        else:
            before, after = (_if_text(evaluator, each) for each in (changed.entries[key], code.to(new)))
            changed.entries[key] = evaluator.join([before, UNKNOWN, after])
    return changed


def _if_text(evaluator: Evaluator, lazy: Lazy) -> Value:
    """Both texts of a member that is set twice are kept for the rules. Others are not worth the work."""
    if isinstance(lazy, Expression) and lazy.node.type not in STRINGS | NAMES:
        is_sum = lazy.syntax.text(field(unwrap(lazy.node), "operator")) == "+"
        return evaluator.value(lazy) if is_sum else UNKNOWN
    return evaluator.value(lazy)
