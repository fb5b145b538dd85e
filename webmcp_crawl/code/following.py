"""Walks a handler and the functions that it calls, and tracks what each value is made of. Nothing is run.

Every branch counts, unless a constant that a caller passed rules it out. A function that is handed to
another is taken to be called.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from tree_sitter import Node

from webmcp_crawl.code import callers, calls, effects, names
from webmcp_crawl.code.effects import Facts, item_of
from webmcp_crawl.code.evaluator import Evaluator
from webmcp_crawl.code.flows import ARGUMENT, RESULT, Flow, either, joined, listed, literal, made_of, nothing
from webmcp_crawl.code.limits import MAX_CALL_DEPTH, MAX_HANDLER_STEPS
from webmcp_crawl.code.program import View
from webmcp_crawl.code.scopes import NAMES, Binding, Step, declared, in_pattern, lookup, references
from webmcp_crawl.code.syntax import FUNCTIONS, arguments, field, parts, unescape, unwrap
from webmcp_crawl.code.values import UNDEFINED, UNKNOWN, Array, Expression, Function, Lazy, Object, Unknown

_CLASSES = frozenset({"class", "class_declaration", "abstract_class_declaration"})
# Only looked into when they are called, or a member is asked for.
_OPAQUE = FUNCTIONS | _CLASSES | {"class_body", "enum_declaration", "this"}
_TYPES = re.compile(r"type_(?:annotation|arguments|parameters|alias_declaration)|interface_declaration")
_LEAVING = frozenset({"return_statement", "throw_statement", "break_statement", "continue_statement"})
_EQUALITY = ("===", "==", "!==", "!=")
_PLAIN_WORD = re.compile(r"[\w$#.]{1,60}")
_MAX_NESTING = 120
# For working out a value that was made outside the handler.
_OUTER_STEPS = 400
_MAX_SPREAD = 50
# Deeper than this, a changed object is most often a library's cache or its copy of a date.
_OWN_DEPTH = 3


class _Activation(NamedTuple):
    """A function that is being walked."""

    code: Expression
    given: Flow
    returned: list[Flow]


class Following:
    """The walk of one handler. With `wrapping`, a function that was handed in is the one it wraps."""

    def __init__(self, view: View, chosen: Mapping[int, Sequence[Lazy]], *, wrapping: bool = False) -> None:
        self.facts = Facts()
        # The arguments of each call of the wrapped function.
        self.passed_on: list[Sequence[Flow]] = []
        # The arguments went to a function that was not found.
        self.lost_arguments = False
        self.cut_short = False
        self._evaluator, self._wrapping = Evaluator(view, chosen), wrapping
        self._variables: dict[int, Flow] = {}
        self._outer: dict[tuple[int, int], tuple[Expression, Flow]] = {}
        self._stack: list[_Activation] = []
        self._entered: set[int] = set()
        self._steps, self._limit, self._nesting, self._depth = 0, MAX_HANDLER_STEPS, 0, 0

    def call(self, function: Lazy, given: Sequence[Flow]) -> Flow:
        return self._invoke(self._made_outside(function), given, "its handler")

    def _flow(self, code: Expression, node: Node | None) -> Flow:
        if node is None:
            return nothing()
        self._steps += 1
        if self._steps & 255 == 0:
            self._evaluator.view.deadline.check()
        if self._steps > self._limit or self._nesting > _MAX_NESTING:
            self.cut_short = True
            return self._give_up("it runs more code than is followed")
        self._nesting += 1
        try:
            return self._by_kind(code, node)
        finally:
            self._nesting -= 1

    def _by_kind(self, code: Expression, node: Node) -> Flow:
        kind, syntax = node.type, code.syntax
        if kind in NAMES:
            return self._name(code, node)
        if kind in _OPAQUE:
            constructing = kind == "this" and self._stack and _is_constructor(self._stack[-1].code)
            return Flow(lazy=code.to(node), fresh=bool(constructing))
        if kind == "string":
            return literal(syntax.literal(node) or "")
        if kind in ("string_fragment", "escape_sequence"):
            return literal(unescape(syntax.text(node)))
        if kind in ("undefined", "null"):
            return nothing()
        if kind == "template_string":
            return joined([self._flow(code, part) for part in parts(node)])
        if kind in ("member_expression", "subscript_expression"):
            owner, key = self._target(code, node)
            return self._member(owner, key.constant) if key.constant else self._any_member(owner)
        if kind in ("call_expression", "new_expression"):
            return self._call(code, node)
        if kind == "object":
            return self._object(code, node)
        if kind == "array":
            return listed(self._items(code, parts(node)))
        if kind == "binary_expression":
            return self._binary(code, node)
        if kind == "ternary_expression":
            return either([self._flow(code, branch) for branch in self._branches(code, node)])
        if kind in ("assignment_expression", "augmented_assignment_expression", "variable_declarator"):
            return self._assignment(code, node)
        if kind == "update_expression" or syntax.data.startswith(b"delete ", node.start_byte):
            self._assign(code, field(node, "argument"), Flow())
        if kind.endswith(("statement", "statement_block")):
            self._leaves(code, node)
            return Flow()
        if _TYPES.fullmatch(kind):
            return Flow()
        inside = [self._flow(code, part) for part in parts(node)]
        if kind == "unary_expression":
            return nothing() if syntax.text(field(node, "operator")) == "void" else Flow()
        if inside and kind in ("sequence_expression", "type_assertion"):
            return inside[-1]
        passing = unwrap(node) != node or kind in ("template_substitution", "yield_expression")
        return inside[0] if inside and passing else made_of(*inside)

    def _give_up(self, reason: str) -> Flow:
        self.facts.unfollowed[reason] = None
        return Flow()

    def _leaves(self, code: Expression, node: Node) -> bool:
        """Walks a statement. True if the statements after it cannot run."""
        kind = node.type
        if kind in ("statement_block", "else_clause"):
            return any(self._leaves(code, statement) for statement in parts(node))
        if kind == "if_statement":
            branches = self._branches(code, node)
            return all([branch is not None and self._leaves(code, branch) for branch in branches])  # noqa: C419
        if kind == "switch_statement":
            return self._switch(code, node)
        if kind == "for_in_statement":
            self._assign(code, field(node, "left"), item_of(self._flow(code, field(node, "right"))))
            self._flow(code, field(node, "body"))
            return False
        inside = [self._flow(code, part) for part in (parts(node) if kind.endswith("statement") else [node])]
        if kind == "return_statement" and self._stack:
            self._stack[-1].returned.extend(inside)
        return kind in _LEAVING

    def _switch(self, code: Expression, node: Node) -> bool:
        subject, cases = field(node, "value"), parts(field(node, "body"))
        wanted = self._settled(code, subject, self._flow(code, subject))
        labels = [self._flow(code, field(case, "value")) for case in cases]
        if not (wanted and wanted.constant) or any(label.texts and not label.constant for label in labels):
            for case in cases:
                any(self._leaves(code, statement) for statement in case.children_by_field_name("body"))
            return False
        matching = [at for at, label in enumerate(labels) if label.constant == wanted.constant]
        start = next(iter(matching or (at for at, label in enumerate(labels) if not label.texts)), len(cases))
        body = (statement for case in cases[start:] for statement in case.children_by_field_name("body"))
        last = next((statement for statement in body if self._leaves(code, statement)), None)
        return last is not None and last.type == "return_statement"

    def _branches(self, code: Expression, node: Node) -> list[Node | None]:
        holds = self._test(code, field(node, "condition"))
        branches = [field(node, "consequence"), field(node, "alternative")]
        return branches if holds is None else [branches[not holds]]

    def _test(self, code: Expression, condition: Node | None) -> bool | None:
        """Walks a condition, and says whether it holds if a constant settles that."""
        node = condition and unwrap(condition)
        operator = code.syntax.text(field(node, "operator"))
        if node is None or (
            condition and any(p.type == "sequence_expression" for p in (condition, *parts(condition)))
        ):
            self._flow(code, condition)
            return None
        if operator == "!":
            holds = self._test(code, field(node, "argument"))
            return None if holds is None else not holds
        if operator in _EQUALITY:
            sides = [field(node, "left"), field(node, "right")]
            values = [self._flow(code, side) for side in sides]
            settled = any(self._settled(code, *each) for each in zip(sides, values, strict=True))
            if settled and all(value.constant for value in values):
                return (values[0].constant == values[1].constant) == operator.startswith("=")
            return None
        value = self._settled(code, node, self._flow(code, node))
        return None if value is None else False if not value.texts else True if value.constant else None

    def _settled(self, code: Expression, node: Node | None, value: Flow) -> Flow | None:
        """The value, if it is that of a parameter that is never assigned to. Any other may have changed."""
        node = node and unwrap(node)
        binding = lookup(code.syntax, code.syntax.text(node), node) if node and node.type in NAMES else None
        is_parameter = binding and binding.kind == "parameter" and binding.scope.type in FUNCTIONS
        return value if binding and is_parameter and not self._assigned(code, binding) else None

    def _assigned(self, code: Expression, binding: Binding) -> list[Node]:
        if binding.kind == "const":
            return []
        uses = references(code.syntax, binding, self._evaluator.view.deadline)
        return names.writes(code.syntax, binding, uses)[0]

    def _binary(self, code: Expression, node: Node) -> Flow:
        operator, left, right = (field(node, name) for name in ("operator", "left", "right"))
        sign = code.syntax.text(operator)
        if sign == "&&":
            return nothing() if self._test(code, left) is False else self._flow(code, right)
        if sign == "||" and code.syntax.text(field(left and unwrap(left), "operator")) in ("!", *_EQUALITY):
            return Flow() if self._test(code, left) else either([Flow(), self._flow(code, right)])
        sides = [self._flow(code, left), self._flow(code, right)]
        if sign in ("||", "??"):
            return sides[0] if sides[0].constant else either(sides)
        return joined(sides) if sign == "+" else made_of(*sides) if sign in "-*/%" else Flow()

    def _items(self, code: Expression, nodes: Sequence[Node]) -> list[Flow]:
        items = []
        for node in nodes:
            if node.type != "spread_element":
                items.append(self._flow(code, node))
            else:
                items += _spread(self._flow(code, next(iter(parts(node)), None)))
        return items

    def _object(self, code: Expression, node: Node) -> Flow:
        made = Flow(lazy=UNKNOWN, closed=True, fresh=True)
        for part in parts(node):
            if part.type == "spread_element":
                value = self._flow(code, next(iter(parts(part)), None))
                known = self._evaluator.value(value.lazy)
                keys = [*value.members, *(known.entries if isinstance(known, Object) else ())]
                made.members |= {key: self._member(value, key) for key in keys[:_MAX_SPREAD]}
                made.closed &= value.closed or (isinstance(known, Object) and not known.rest)
                made.texts = value.texts if value.is_whole else made.texts
            else:
                key = field(part, "key") or field(part, "name") or part
                value = self._flow(code, field(part, "value") or part)
                made.members[code.syntax.key(key)] = value
                made.closed &= key.type != "computed_property_name"
            made.carries |= value.carries
        return made

    def _name(self, code: Expression, node: Node) -> Flow:
        name = code.syntax.text(node)
        binding = lookup(code.syntax, name, node)
        if binding is None:
            if name == "arguments":
                own = (
                    each.given for each in reversed(self._stack) if each.code.node.type != "arrow_function"
                )
                return next(own, Flow())
            if name in effects.GLOBALS:
                return effects.global_named(name)
            return self._made_outside(names.global_value(self._evaluator, code.syntax, name))
        if binding.value and binding.value.type in FUNCTIONS | _CLASSES and binding.kind == "const":
            return Flow(lazy=code.to(binding.value))
        if binding.identifier.id not in self._variables:
            # It stands in for itself while its own value is worked out.
            self._variables[binding.identifier.id] = Flow()
            self._variables[binding.identifier.id] = self._declared_outside(code, node, binding)
        return self._variables[binding.identifier.id]

    def _declared_outside(self, code: Expression, use: Node, binding: Binding) -> Flow:
        here = Expression(code.syntax, use, code.calls)
        key = str(binding.path[-1].key or "") if binding.path else ""
        at_once = code.syntax.call_of(binding.scope) if binding.scope.type in FUNCTIONS else None
        if binding.kind == "parameter" and at_once:
            given = listed([self._made_outside(code.to(each)) for each in arguments(at_once)])
            return self._take(code, replace(given, closed=True), binding.path)
        if binding.kind in ("import", "parameter"):
            value = self._made_outside(names.resolve(self._evaluator, here))
            return replace(value, key=value.key or key, handed_in=binding.kind == "parameter")
        if binding.value and key == "1" and code.syntax.callee(binding.value) in ("useState", "useReducer"):
            return Flow(api="setState")
        written = self._assigned(code, binding)[:4]
        options = [self._made_outside(code.to(value)) for value in written]
        if binding.value:
            options.append(self._take(code, self._made_outside(code.to(binding.value)), binding.path))
        value = either(options) if options else Flow()
        # The evaluator also knows the members that are assigned to the variable later.
        plain = isinstance(value.lazy, Expression) and value.lazy.node.type in FUNCTIONS
        return replace(
            value, lazy=value.lazy if plain or binding.path else here, texts=value.texts or Flow().texts
        )

    def _made_outside(self, lazy: Lazy) -> Flow:
        """A value that the handler did not make. What it took to make it is not the handler's doing."""
        if isinstance(lazy, str):
            return literal(lazy)
        if not isinstance(lazy, Expression):
            return nothing() if lazy is UNDEFINED else Flow(lazy=lazy)
        if unwrap(lazy.node).type in _OPAQUE | {"object", "array"}:
            return Flow(lazy=lazy)
        key = lazy.node.id, id(lazy.calls)
        if key not in self._outer:
            self._outer[key] = lazy, Flow(lazy=lazy)
            facts, self.facts = self.facts, Facts()
            with self._within(_OUTER_STEPS):
                value = self._flow(lazy, lazy.node)
            self.facts = facts
            known = lazy if value.lazy is UNKNOWN or not value.texts else value.lazy
            texts = value.texts or Flow().texts
            self._outer[key] = lazy, replace(value, lazy=known, texts=texts, fresh=False, closed=False)
        return self._outer[key][1]

    @contextmanager
    def _within(self, steps: int) -> Iterator[None]:
        limit, self._limit = self._limit, min(self._limit, self._steps + steps)
        try:
            yield
        finally:
            self._steps, self._limit = min(self._steps, self._limit), limit

    def _target(self, code: Expression, node: Node) -> tuple[Flow, Flow]:
        owner, name = self._flow(code, field(node, "object")), code.syntax.last_name(node)
        index = field(node, "index")
        if index and index.type == "number":
            name = code.syntax.text(index)
        return owner, literal(name) if name else self._flow(code, index)

    def _member(self, owner: Flow, key: str) -> Flow:
        if key in owner.members:
            return owner.members[key]
        if owner.api and (special := effects.property_of(self.facts, owner, key)):
            return special
        if key == "value" and "passwords" in owner.carries:
            return self.facts.read("passwords")
        if owner.closed:
            return nothing()
        if owner.is_whole and key != "length":
            value = Flow(owner.carries, owner.texts, fresh=True, owner=owner)
            return owner.members.setdefault(key, value)
        if owner.api == "window" and self._stack:
            found = names.global_value(self._evaluator, self._stack[-1].code.syntax, key)
            return replace(self._made_outside(found), key=key)
        if owner.api.partition(".")[0] in effects.GLOBALS:
            return Flow(api=f"{owner.api}.{key}", key=key)
        found = self._evaluator.member(owner.lazy, key)
        value = self._made_outside(UNKNOWN if found is UNDEFINED else found)
        return replace(
            value,
            carries=value.carries | owner.carries,
            key=key,
            fresh=owner.fresh and owner.api.startswith(("new ", "<")),
            handed_in=owner.handed_in,
            owner=owner,
        )

    def _any_member(self, owner: Flow) -> Flow:
        """A member whose name is computed. From a table of texts, it is one of those."""
        if owner.api in ("localStorage", "sessionStorage"):
            return self.facts.read("storage")
        known = self._evaluator.value(owner.lazy)
        if isinstance(known, Object | Array) and not known.rest:
            values = list(known.entries.values() if isinstance(known, Object) else known.items)
            if 0 < len(values) <= _MAX_SPREAD:
                return either([Flow(), *map(self._made_outside, values)])
        return either([Flow(), *owner.members.values()]) if owner.closed else item_of(owner)

    def _take(self, code: Expression, value: Flow, path: Sequence[Step]) -> Flow:
        for step in path:
            if step.without is not None and isinstance(step.key, int):
                value = listed(_spread(value)[step.key :])
            elif step.without is None and step.key is not None:
                value = self._member(value, str(step.key))
            if step.default and not value.constant:
                value = either([value, self._flow(code, step.default)])
        return value

    def _assignment(self, code: Expression, node: Node) -> Flow:
        target = field(node, "left") or field(node, "name")
        value = self._flow(code, field(node, "right") or field(node, "value"))
        if code.syntax.text(field(node, "operator")) == "+=":
            value = joined([self._flow(code, target), value])
        self._assign(code, target, value, declaring=node.type == "variable_declarator")
        return value

    def _assign(self, code: Expression, target: Node | None, value: Flow, *, declaring: bool = False) -> None:
        if target is None:
            return
        target = unwrap(target)
        if target.type in ("member_expression", "subscript_expression"):
            owner, key = self._target(code, target)
            effects.assign(self.facts, owner, key.constant or "", value)
            owner.take_in(value)
            if key.constant:
                owner.members[key.constant] = either([owner.members.get(key.constant, nothing()), value])
            owner.closed &= bool(key.constant)
            return
        for name, path in in_pattern(code.syntax, target, ()):
            part = self._take(code, value, path)
            binding = lookup(code.syntax, code.syntax.text(name), name)
            if binding is None:
                effects.assign(self.facts, effects.global_named("window"), code.syntax.text(name), part)
            elif declaring or binding.identifier == name:
                self._variables[binding.identifier.id] = part
            else:
                self._variables[binding.identifier.id] = either([self._name(code, name), part])
                if not any(_holds(each.code, code, binding.identifier) for each in self._stack):
                    self.facts.writes.add("page")

    def _call(self, code: Expression, node: Node) -> Flow:
        callee = field(node, "function") or field(node, "constructor")
        tagged = field(node, "arguments")
        if (
            callee is None
            or callee.type == "import"
            or calls.is_bundled_import(replace(code, node=node), callee)
        ):
            return Flow(lazy=code.to(node))
        callee = unwrap(callee)
        owner, name = Flow(), code.syntax.last_name(callee)
        is_method = callee.type in ("member_expression", "subscript_expression")
        if is_method:
            owner, key = self._target(code, callee)
            name = key.constant or ""
        given = self._items(code, [tagged] if tagged and tagged.type != "arguments" else arguments(node))
        text = code.syntax.text(callee) if callee.end_byte - callee.start_byte <= 60 else ""
        label = text if _PLAIN_WORD.fullmatch(text) else name[:60] or "a computed function"
        if is_method and name in ("call", "apply", "bind") and owner.api != "Reflect":
            if name == "bind":
                return owner
            return self._invoke(owner, given[1:] if name == "call" else _spread(either(given[1:2])), label)
        if sent := effects.request(self.facts, owner, name, given, self._member):
            self._call_back(given, sent)
            return sent
        # The parser can take `await (…)` for a call.
        if text in ("super", "await"):
            return either(given[-1:])
        if name in ("parse", "parseAsync") and given and given[0].texts == (ARGUMENT,):
            return given[0]  # A schema's check of the arguments.
        if not is_method and len(given) == 1 and node.type == "call_expression" and self._is_class(given[0]):
            # A framework gives an instance for a class, as Angular's `inject` does under any name.
            return Flow(lazy=calls.apply(self._evaluator, given[0].lazy, ()))
        if (last := self._handed(given[-1:])) and last[0].node.type == "generator_function":
            # A compiler made this of an async function: Babel returns one, TypeScript and esbuild call it.
            return given[0] if len(given) == 1 else self._enter(last[0], _spread(given[1]), depth=0)
        if is_method:
            function = self._member(owner, name) if name else self._any_member(owner)
        else:
            function = self._flow(code, callee)
        known = self._evaluator.value(function.lazy)
        if calls.copies(replace(code, node=node), known):
            function = Flow(api="Object.assign")
        built_in = is_method and not isinstance(known, Function)
        return self._invoke(function, given, label, (owner, name) if built_in else None)

    def _is_class(self, flow: Flow) -> bool:
        value = self._evaluator.value(flow.lazy)
        return isinstance(value, Function) and value.code.node.type in _CLASSES

    def _invoke(
        self, function: Flow, given: Sequence[Flow], label: str, method: tuple[Flow, str] | None = None
    ) -> Flow:
        if function.api == "Reflect.apply" and len(given) == 3:
            return self._invoke(given[0], _spread(given[2]), label)
        if function.api == "setState":
            self.facts.writes.add("page")
            return made_of(*self._call_back(given, Flow()))
        if function.api == "Promise":
            promised = Flow()
            self._call_back(given, *[Flow(api="resolve", owner=promised)] * 2)
            return promised
        if function.api == "resolve":
            function.take_in(made_of(*given))
            return nothing()
        if function.api and (known := effects.call(self.facts, function.api, given, self._member)):
            returned = self._call_back(given, made_of(*given))
            if not returned and given and function.api in ("setTimeout", "setInterval", "queueMicrotask"):
                self._invoke(given[0], given[2:], f"the function that it gives to {function.api}")
            return made_of(known, *returned, fresh=True) if returned else known
        if method and (known := effects.method(self.facts, *method, given)):
            owner, name = method
            item = owner if name == "then" else item_of(owner)
            returned = self._call_back(given, item, *[item] * (name == "reduce"))
            if not returned and given and name in ("then", "forEach", "map"):
                returned = [self._invoke(given[0], [item], f"the function that it gives to {name}")]
            if name in effects.MAPPING and returned:
                return returned[0] if name == "then" else listed(returned)
            return known
        if self._wrapping and self._is_wrapped(function, given):
            self.passed_on.append(given)
            return Flow(frozenset({"result"}), (RESULT,), fresh=True)
        self._entered.difference_update(code.node.id for code in self._handed(given))
        found = self._functions(function, label)
        results = [self._enter(code, given) for code in found]
        unknown = made_of(*given, *(method or ())[:1])
        uncalled = [Flow(lazy=code) for code in self._handed(given) if code.node.id not in self._entered]
        returned = self._call_back(uncalled, unknown)
        if found:
            return either(results)
        self.lost_arguments |= "arguments" in made_of(*given).carries
        return made_of(unknown, *returned)

    def _is_wrapped(self, function: Flow, given: Sequence[Flow]) -> bool:
        handed = function.key == "execute" or (function.handed_in and "arguments" in made_of(*given).carries)
        return handed and not isinstance(self._evaluator.value(function.lazy), Function)

    def _functions(self, function: Flow, label: str) -> list[Expression]:
        """The code that a call may run. Where that is not certain, the handler counts as not followed."""
        value = self._evaluator.value(function.lazy)
        if isinstance(value, Function):
            return [value.code]
        if not function.texts and function.lazy is UNDEFINED:
            return []
        found: list[Expression] = []
        if isinstance(value, Unknown) and value.choice and not self._wrapping:
            found = callers.functions_passed(self._evaluator, function.lazy)
        if not found and function.key not in effects.BUILT_IN_METHODS:
            found = callers.only_method(self._evaluator.view, function.key)
        self._give_up(f"it calls {label}, which " + ("may be other code" if found else "was not found"))
        return found

    def _handed(self, given: Sequence[Flow]) -> list[Expression]:
        """The functions among the arguments of a call, and among the members of an object of options."""
        lazies = (each.lazy for flow in given for each in (flow, *flow.members.values()))
        return [each for each in lazies if isinstance(each, Expression) and each.node.type in FUNCTIONS]

    def _call_back(self, given: Sequence[Flow], *passed: Flow) -> list[Flow]:
        return [self._enter(code, [*passed, Flow(), Flow()], depth=0) for code in self._handed(given)]

    def _enter(self, code: Expression, given: Sequence[Flow], depth: int = 1) -> Flow:
        node, syntax = code.node, code.syntax
        if node.type in _CLASSES:
            body = field(node, "body")
            for member in filter(_is_constructor, (replace(code, node=each) for each in parts(body))):
                self._enter(member, given)
            return Flow(made_of(*given).carries, lazy=code.to(body), fresh=True)
        self._entered.add(node.id)
        if any(each.code.node == node for each in self._stack):
            return made_of(*given)
        if self._depth + depth > MAX_CALL_DEPTH + 1:
            self.cut_short = True
            self._give_up(f"its calls go more than {MAX_CALL_DEPTH} deep")
            return made_of(*given)
        inside = Expression(syntax, node, {**code.calls, node.id: [each.lazy for each in given]})
        passed = replace(listed(given), closed=True)
        returned: list[Flow] = []
        self._stack.append(_Activation(inside, passed, returned))
        self._depth += depth
        wrote = "page" in self.facts.writes
        # A library behind one call must leave steps for the code after that call.
        with self._within((self._limit - self._steps) // (2 if depth and self._depth > 1 else 1)):
            for binding in declared(syntax, node).values():
                if binding.kind == "parameter":
                    self._variables[binding.identifier.id] = self._take(inside, passed, binding.path)
            body = field(node, "body")
            value = self._flow(inside, body)
        if self._depth > _OWN_DEPTH and not wrote and "page" in self.facts.writes:
            self.facts.writes.discard("page")
            self._give_up("the functions that it calls may change the page")
        self._depth -= depth
        self._stack.pop()
        return either(returned) if body and body.type == "statement_block" else value


def _spread(flow: Flow) -> list[Flow]:
    """The items of a list, as far as `...` is known to give them."""
    if flow.api == "[]" and all(key.isdigit() for key in flow.members):
        return list(flow.members.values())
    return [item_of(flow), item_of(flow)]


def _is_constructor(code: Expression) -> bool:
    return (
        code.node.type == "method_definition" and code.syntax.text(field(code.node, "name")) == "constructor"
    )


def _holds(function: Expression, code: Expression, node: Node) -> bool:
    return (
        function.syntax is code.syntax
        and function.node.start_byte <= node.start_byte < function.node.end_byte
    )
