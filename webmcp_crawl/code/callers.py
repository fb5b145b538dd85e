"""From a function to the places that call it, so that a wrapper's parameters get their values."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import field as default
from typing import Generic, TypeVar

from tree_sitter import Node

from webmcp_crawl.code import names, objects
from webmcp_crawl.code.evaluator import Evaluator
from webmcp_crawl.code.exports import bundled_exports, exports_of
from webmcp_crawl.code.limits import MAX_CALLERS
from webmcp_crawl.code.program import View
from webmcp_crawl.code.scopes import NAMES, declared, lookup, references
from webmcp_crawl.code.syntax import Syntax, arguments, field, receiver
from webmcp_crawl.code.values import UNKNOWN, Array, Choice, Expression, Function, Lazy, Value, unknown

T = TypeVar("T")
_MAX_MODULES = 200
_MAX_CANDIDATES = 3
_MAX_USES = 5000
_MAX_ATTEMPTS = 10_000
# Too many objects have a method of these names for the name to say whose is called.
_COMMON_METHODS = frozenset(
    {"get", "set", "add", "push", "call", "apply", "then", "next", "execute", "handler"}
)


@dataclass(slots=True)
class Outcomes(Generic[T]):
    found: list[tuple[T, Evaluator]] = default(default_factory=list)
    # The choices that were made on the way.
    choices: list[Choice] = default(default_factory=list)
    # A limit kept some choice from being made.
    cut: bool = False


def each_way(
    view: View,
    attempt: Callable[[Evaluator], tuple[T, Choice | None]],
    chosen: Mapping[int, Sequence[Lazy]] | None = None,
) -> Outcomes[T]:
    """Makes the attempt, and wherever its result waits for a choice, makes it again with each option."""
    outcomes = Outcomes[T]()
    pending: list[Mapping[int, Sequence[Lazy]]] = [chosen or {}]
    attempts = 0
    while pending:
        view.deadline.check()
        evaluator, attempts = Evaluator(view, pending.pop()), attempts + 1
        result, choice = attempt(evaluator)
        if choice and choice.key not in evaluator.chosen and len(evaluator.chosen) < MAX_CALLERS:
            options = _arguments(evaluator, choice.function) if choice.function else choice.options
            if attempts + len(pending) + len(options) <= _MAX_ATTEMPTS:
                outcomes.choices.append(choice)
                view.note(evaluator.trail, evaluator.shared)
                pending += [{**evaluator.chosen, choice.key: option} for option in reversed(options)]
                continue
            outcomes.cut = True
        view.note(evaluator.trail, evaluator.shared)
        outcomes.found.append((result, evaluator))
    return outcomes


def functions_passed(evaluator: Evaluator, lazy: Lazy) -> list[Expression]:
    """The functions that a value may be, where that is up to the callers of the code around it."""

    def attempt(again: Evaluator) -> tuple[Value, Choice | None]:
        value = again.value(lazy)
        return value, unknown(value).choice

    values = (value for value, _ in each_way(evaluator.view, attempt, evaluator.chosen).found)
    found = {value.code.node.id: value.code for value in values if isinstance(value, Function)}
    return list(found.values()) if len(found) <= _MAX_CANDIDATES else []


def only_method(view: View, name: str) -> list[Expression]:
    """The one function that any object has under this name, if there is just one.

    That is how a service that a framework injects is found. Minifiers keep the names of members.
    """
    modules = view.ask("word", name) if len(name) > 3 and name not in _COMMON_METHODS else ()
    word = re.escape(name.encode())
    defining = re.compile(word + rb"(?<![.\w$]" + word + rb")\s*[(:=,}]")
    found: dict[int, Expression] = {}
    for script in (s for module in modules[:_MAX_MODULES] for s in view.scripts(module, defining)):
        for key in script.matches(defining):
            view.deadline.check()
            if holder := objects.holder(script, key):
                evaluator = Evaluator(view)
                value = evaluator.value(evaluator.member(Expression(script, holder, names.NO_CALLS), name))
                found |= {value.code.node.id: value.code} if isinstance(value, Function) else {}
            if len(found) > 1:
                return []
    return list(found.values())


def _arguments(evaluator: Evaluator, function: Expression) -> list[Sequence[Lazy]]:
    found: list[Sequence[Lazy]] = []
    for use in uses(evaluator.view, function):
        syntax, (user, child) = use.syntax, use.syntax.user(use.node)
        if call := syntax.call_of(use.node):
            given = evaluator.items(use, arguments(call))
            found.append(given.items if given.rest is None else names.Unlisted([unknown(given.rest)]))
        elif user.type in objects.TAGS:
            found.append([use.to(user)])
        elif (call := syntax.call_given(use.node)) and arguments(call)[0] == child:
            if syntax.callee(call) in names.ITERATING:
                listed = Evaluator(evaluator.view, evaluator.chosen).value(use.to(receiver(call)))
                found += names.turns(listed) if isinstance(listed, Array) else [names.Unlisted([UNKNOWN])]
            elif len(arguments(call)) > 1 and arguments(call)[1].type == "object":
                # This is compiled JSX, which hands a component its props.
                found.append([use.to(arguments(call)[1])])
    return found or [names.Unlisted([UNKNOWN])]


def uses(view: View, function: Expression) -> list[Expression]:
    """The expressions that stand for the function. A method is known by its name alone."""
    if function.node.id not in view.uses:
        found: dict[int, Expression] = {}
        for use in _uses(view, function):
            view.deadline.check()
            found[use.node.id] = use
            if len(found) > _MAX_USES:
                break
        view.uses[function.node.id] = list(found.values())
    return view.uses[function.node.id]


def _uses(view: View, function: Expression) -> Iterator[Expression]:
    syntax, node = function.syntax, function.node
    if node.type == "method_definition":
        name = syntax.key(field(node, "name"))
        if name != "constructor":
            yield from _members(view, syntax, name)
            return
        node = list(syntax.ancestors(node))[1]
    yield Expression(syntax, node, names.NO_CALLS)
    while (call := syntax.call_given(node)) and syntax.callee(call) in ("useCallback", "memo", "forwardRef"):
        node = call
    user, _ = syntax.user(node)
    target = field(node, "name") if node.type.endswith("declaration") else None
    if (
        user.type in ("variable_declarator", "assignment_expression", "pair")
        or "field_definition" in user.type
    ):
        target = field(user, "name") or field(user, "left") or field(user, "key") or field(user, "property")
    if target and target.type == "identifier":
        yield from _variable(view, function, target)
    elif target:
        yield from _members(view, syntax, syntax.last_name(target) or syntax.key(target))
    elif user.type == "export_statement":
        yield from _imported(view, function, syntax, {"default"})


def _variable(view: View, function: Expression, identifier: Node) -> Iterator[Expression]:
    syntax, name = function.syntax, function.syntax.text(identifier)
    binding = lookup(syntax, name, identifier)
    if binding is None:
        return
    own = references(syntax, binding, view.deadline)
    for use in own:
        yield Expression(syntax, use, names.NO_CALLS)
        user, child = syntax.user(use)
        if use.type == "shorthand_property_identifier":
            yield from _members(view, syntax, name)
        elif user.type in ("pair", "assignment_expression") and child != user.named_child(0):
            target = user.named_child(0)
            yield from _members(view, syntax, syntax.last_name(target) or syntax.key(target))
    nodes = {node.id for node in (identifier, *own)}
    if binding.scope != syntax.root:
        for number, exports in bundled_exports(syntax).items():
            for exported in (key for key, node in exports.items() if node.id in nodes):
                for module in view.ask("word", number)[:_MAX_MODULES]:
                    for script in view.scripts(module):
                        yield from _same(view, function, script, exported)
    elif names.is_es_module(syntax):
        exported_as = {key for key, node in exports_of(syntax).own.items() if node.id in nodes}
        yield from _imported(view, function, syntax, exported_as)
    elif len(name) > 2:
        for module in view.ask("word", name)[:_MAX_MODULES]:
            for script in view.scripts(module, re.compile(re.escape(name.encode()))):
                yield from _same(view, function, script, name) if script is not syntax else ()


def _imported(view: View, function: Expression, syntax: Syntax, exported: set[str]) -> Iterator[Expression]:
    pending = [(syntax.url, name) for name in sorted(exported)]
    seen: set[tuple[str, str]] = set()
    while pending and len(seen) < _MAX_MODULES:
        url, name = wanted = pending.pop()
        if wanted in seen:
            continue
        seen.add(wanted)
        having = re.compile(
            rb"import|export" if name == "default" else re.escape(name.encode()) + rb"|export \*"
        )
        for script in (s for module in view.ask("importers", url) for s in view.scripts(module, having)):
            local = {name} | {
                binding.name
                for binding in declared(script, script.root).values()
                if binding.kind == "import" and binding.path and binding.path[0].key == name
            }
            for each in sorted(local):
                yield from _same(view, function, script, each)
            exports = exports_of(script)
            pending += [(script.url, name)] if exports.stars else []
            pending += [(script.url, key) for key, (_, was) in exports.passed_on.items() if was == name]
            pending += [(script.url, key) for key, node in exports.own.items() if script.text(node) in local]


def _same(view: View, function: Expression, script: Syntax, name: str) -> Iterator[Expression]:
    """The uses of `name` in another script that turn out to be the function."""
    for node in script.words(name, script.root):
        view.deadline.check()
        used = script.parent(node) if node.type == "property_identifier" else node
        if used is None or (used.type not in NAMES and used.type != "member_expression"):
            continue
        use = Expression(script, used, names.NO_CALLS)
        value = Evaluator(view).value(use)
        if isinstance(value, Function) and value.code.node in (function.node, *_class_of(function)):
            yield use


def _class_of(function: Expression) -> list[Node]:
    constructs = function.syntax.text(field(function.node, "name")) == "constructor"
    return list(function.syntax.ancestors(function.node))[1:2] if constructs else []


def _members(view: View, syntax: Syntax, name: str) -> Iterator[Expression]:
    if len(name) < 3 or name in _COMMON_METHODS:
        return
    calling = re.compile(re.escape(name.encode()) + rb"\s*(?:\?\.)?[(<]")
    for module in view.ask("word", name)[:_MAX_MODULES]:
        # A source tree may also hold a server or an agent, which has a `registerTool` of its own.
        if name == "registerTool" and not (module.is_served or module.names_webmcp):
            continue
        for script in view.scripts(module, calling):
            for node in script.words(name, script.root):
                view.deadline.check()
                above = script.parent(node)
                if above and above.type == "member_expression" and field(above, "property") == node:
                    yield Expression(script, above, names.NO_CALLS)
                elif node.type == "identifier":
                    # As in `const {register} = useTools()`.
                    binding = lookup(script, name, node)
                    if binding and binding.kind != "import" and binding.path and binding.path[-1].key == name:
                        yield Expression(script, node, names.NO_CALLS)
