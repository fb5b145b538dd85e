"""Works out the value of an expression from the code around it. Nothing is run, and nothing is guessed."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from tree_sitter import Node

from webmcp_crawl.code import calls, names, objects
from webmcp_crawl.code.limits import MAX_DEPTH, MAX_ITEMS, MAX_STEPS, MAX_TEXT
from webmcp_crawl.code.program import View
from webmcp_crawl.code.scopes import NAMES, Binding
from webmcp_crawl.code.syntax import FUNCTIONS, STRINGS, Syntax, field, parts, unescape, unwrap
from webmcp_crawl.code.values import (
    GAP,
    UNDEFINED,
    UNKNOWN,
    Array,
    Choice,
    Expression,
    Function,
    Lazy,
    Namespace,
    Object,
    Unknown,
    Value,
    as_text,
    truth,
    unknown,
)

_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "null": None, "undefined": UNDEFINED}
_CLASSES = ("class", "class_declaration", "abstract_class_declaration")
_GAPS = re.compile(f"{GAP}{{2,}}")
_MAX_NUMBER = 1 << 53


class Evaluator:
    """One attempt at a value, with the choices made so far. Each step is counted."""

    def __init__(self, view: View, chosen: Mapping[int, Sequence[Lazy]] | None = None) -> None:
        self.view, self.chosen = view, chosen or {}
        # Each expression that was looked at, in order.
        self.trail: list[Expression] = []
        # The variables through which an object or a list was reached. Other code may change those.
        self.shared: list[tuple[Syntax, Binding]] = []
        # A limit cut the attempt short.
        self.cut = False
        self._steps = 0
        self._active: set[tuple[int, int]] = set()
        self._known: dict[tuple[int, int], tuple[Expression, Lazy]] = {}

    def value(self, lazy: Lazy) -> Value:
        found = self.follow(lazy)
        if not isinstance(found, Expression):
            return found
        value = self._once(found, computing=True)
        return UNKNOWN if isinstance(value, Expression) else value

    def follow(self, lazy: Lazy, *, into_calls: bool = True) -> Lazy:
        """Goes through names, properties, conditions and calls to the expression that writes the value."""
        seen = set()
        while isinstance(lazy, Expression):
            key = lazy.node.id, id(lazy.calls)
            if key in seen or not self.spend():
                return UNKNOWN
            seen.add(key)
            self.trail.append(lazy)
            if not into_calls and lazy.node.type == "call_expression":
                break
            onward = self._once(lazy, computing=False)
            if isinstance(onward, Expression) and onward.node == lazy.node and onward.calls is lazy.calls:
                break
            lazy = onward
        return lazy

    def spend(self, steps: int = 1) -> bool:
        """Whether the attempt may go on."""
        before, self._steps = self._steps, self._steps + steps
        if before >> 6 != self._steps >> 6:
            self.view.deadline.check()
        self.cut |= self._steps > MAX_STEPS
        return self._steps <= MAX_STEPS

    def member(self, owner: Lazy, key: str) -> Lazy:
        value = self.value(owner)
        if isinstance(value, Object):
            return value.entries.get(key, unknown(value.rest) if value.rest else UNDEFINED)
        if isinstance(value, Namespace):
            return names.exported(self, value.syntax, key)
        if isinstance(value, Function) and value.code.node.type in _CLASSES:
            return self.member(value.code.to(field(value.code.node, "body")), key)
        if isinstance(value, Array):
            if key.isascii() and key.isdigit() and len(key) < 9 and int(key) < len(value.items):
                return value.items[int(key)] if value.rest is None else unknown(value.rest)
            if value.rest is None and (key == "length" or key.isdigit()):
                return len(value.items) if key == "length" else UNDEFINED
        return UNDEFINED if value is UNDEFINED or value is None else unknown(value)

    def join(self, pieces: Iterable[Value]) -> str | Unknown:
        texts, size, gaps = [], 0, []
        for piece in map(as_text, pieces):
            if isinstance(piece, Unknown):
                gaps.append(piece)
            texts.append(piece.text if isinstance(piece, Unknown) else piece)
            size += len(texts[-1])
            if size > MAX_TEXT or not self.spend(len(texts[-1]) >> 8):
                self.cut = True
                return Unknown("".join(texts)[:MAX_TEXT] + GAP)
        return Unknown(_GAPS.sub(GAP, "".join(texts)), unknown(*gaps).choice) if gaps else "".join(texts)

    def choose(self, key: int, options: Sequence[Lazy]) -> Lazy:
        """One of several values, where the code does not say which."""
        if key in self.chosen:
            return self.chosen[key][0]
        return Unknown(choice=Choice(key, [(option,) for option in options]))

    def _once(self, code: Expression, *, computing: bool) -> Lazy:
        key = -code.node.id if computing else code.node.id, id(code.calls)
        if key in self._known:
            return self._known[key][1]
        if key in self._active:
            return UNKNOWN
        if len(self._active) >= MAX_DEPTH:
            self.cut = True
            return UNKNOWN
        self._active.add(key)
        try:
            found = self._compute(code) if computing else self._step(code)
        finally:
            self._active.discard(key)
        # The expression is kept so that the id of its `calls` is not given to another.
        self._known[key] = code, found
        return found

    def _step(self, code: Expression) -> Lazy:
        """What the expression stands for, or the expression itself if it writes a value."""
        node, syntax = code.node, code.syntax
        kind = node.type
        if kind in NAMES:
            return names.resolve(self, code)
        if kind == "member_expression":
            return self._property(code, syntax.text(field(node, "property")))
        if kind == "subscript_expression":
            return self._subscript(code)
        if kind in ("call_expression", "new_expression"):
            return calls.result(self, code)
        if kind == "ternary_expression":
            return self._condition(code)
        if kind == "binary_expression" and syntax.text(field(node, "operator")) in ("&&", "||", "??"):
            return self._logical(code)
        if kind == "assignment_expression":
            return code.to(field(node, "right"))
        if kind == "this":
            return objects.this(code)
        return code.to(unwrap(node))

    def _compute(self, code: Expression) -> Value:
        node, kind = code.node, code.node.type
        if kind in STRINGS:
            return self._string(code)
        if kind in objects.KINDS:
            return objects.read(self, code)
        if kind == "array":
            return self.items(code, parts(node))
        if kind in FUNCTIONS or kind in _CLASSES:
            return Function(code)
        if kind == "number":
            return _number(code.syntax.text(node))
        if kind == "unary_expression":
            return self._unary(code)
        if kind == "binary_expression":
            return self._binary(code)
        return _CONSTANTS.get(kind, UNKNOWN)

    def items(self, code: Expression, nodes: Sequence[Node]) -> Array:
        """The elements of a list or the arguments of a call, with those that are spread."""
        array = Array()
        for node in nodes:
            if node.type != "spread_element":
                array.items.append(code.to(node))
            elif isinstance(spread := self.value(code.to(next(iter(parts(node)), None))), Array):
                array.items += spread.items
                array.rest = array.rest or spread.rest
            else:
                array.rest = unknown(array.rest, spread)
            if len(array.items) > MAX_ITEMS:
                self.cut = True
                return Array(array.items[:MAX_ITEMS], UNKNOWN)
        self.spend(len(array.items) >> 4)
        return array

    def _string(self, code: Expression) -> str | Unknown:
        data, node = code.syntax.data, code.node
        above = code.syntax.parent(node) if node.type == "string" else None
        decode = html.unescape if above and above.type == "jsx_attribute" else unescape
        pieces: list[Value] = []
        start = node.start_byte + 1
        for part in node.named_children if node.type == "template_string" else ():
            if part.type == "template_substitution":
                pieces.append(decode(data[start : part.start_byte].decode(errors="replace")))
                pieces.append(self.value(code.to(next(iter(parts(part)), None))))
                start = part.end_byte
        return self.join([*pieces, decode(data[start : node.end_byte - 1].decode(errors="replace"))])

    def _property(self, code: Expression, key: str) -> Lazy:
        owner = field(code.node, "object")
        if owner and owner.type == "identifier" and code.syntax.text(owner) in names.GLOBAL_OBJECTS:
            return names.global_value(self, code.syntax, key)
        return self.member(code.to(owner), key)

    def _subscript(self, code: Expression) -> Lazy:
        key = as_text(self.value(code.to(field(code.node, "index"))))
        if isinstance(key, str):
            return self._property(code, key)
        owner = self.value(code.to(field(code.node, "object")))
        if key.choice or not isinstance(owner, Array | Object):
            return unknown(key, owner)
        # The choice goes by the text, so that `tools[i].name` and `tools[i].description` agree.
        options = owner.items if isinstance(owner, Array) else list(owner.entries.values())
        return self.choose(hash((code.syntax.url, code.syntax.text(code.node))), options)

    def _condition(self, code: Expression) -> Lazy:
        condition = field(code.node, "condition")
        test = self.value(code.to(condition))
        branches = [code.to(field(code.node, name)) for name in ("consequence", "alternative")]
        key = hash((code.syntax.url, code.syntax.text(condition)))
        holds = self.chosen[key][0] if truth(test) is None and key in self.chosen else truth(test)
        if holds is not None:
            return branches[0 if holds else 1]
        # An agent may be shown either text, so both are kept for the rules.
        texts = [as_text(self.value(branch)) for branch in branches]
        either = self.join([UNKNOWN, texts[0], UNKNOWN, texts[1], UNKNOWN])
        assert isinstance(either, Unknown)
        return Unknown(either.text, unknown(test).choice or Choice(key, [(True,), (False,)]))

    def _logical(self, code: Expression) -> Lazy:
        operator = code.syntax.text(field(code.node, "operator"))
        left, right = code.to(field(code.node, "left")), code.to(field(code.node, "right"))
        value = self.value(left)
        if truth(value) is None:
            # `X || {}` is how compilers start an enum or a namespace, whose members are then assigned.
            empty = isinstance(right, Expression) and code.syntax.text(right.node) == "{}"
            return Object(rest=unknown(value)) if empty else unknown(value)
        if operator == "??":
            return right if value is None or value is UNDEFINED else left
        return left if truth(value) == (operator == "||") else right

    def _unary(self, code: Expression) -> Value:
        operator = code.syntax.text(field(code.node, "operator"))
        if operator == "void":
            return UNDEFINED
        value = self.value(code.to(field(code.node, "argument")))
        if operator == "!" and truth(value) is not None:
            return not truth(value)
        if operator == "-" and isinstance(value, int | float):
            return -value
        if operator == "typeof" and isinstance(value, str | Function | Object | Array):
            return {str: "string", Function: "function"}.get(type(value), "object")
        return "undefined" if operator == "typeof" and value is UNDEFINED else unknown(value)

    def _binary(self, code: Expression) -> Value:
        # A long sum leans to the left, and is walked in a loop so that its length is not its depth.
        operands: list[Node | None] = []
        node: Node | None = code.node
        while node and node.type == "binary_expression" and code.syntax.text(field(node, "operator")) == "+":
            operands.append(field(node, "right"))
            node = field(node, "left")
        if operands:
            return self._sum([self.value(code.to(each)) for each in (node, *reversed(operands))])
        operator = code.syntax.text(field(code.node, "operator"))
        left, right = (self.value(code.to(field(code.node, side))) for side in ("left", "right"))
        if isinstance(left, Unknown) or isinstance(right, Unknown):
            return unknown(left, right)
        if operator in ("==", "!=") and UNDEFINED in (left, right):
            left, right = (None if each is UNDEFINED else each for each in (left, right))
        if operator in ("===", "!==") or (
            operator in ("==", "!=") and (type(left) is type(right) or None in (left, right))
        ):
            return (type(left) is type(right) and left == right) == operator.startswith("=")
        if type(left) is int and type(right) is int and operator in ("-", "*"):
            number = left - right if operator == "-" else left * right
            return number if abs(number) < _MAX_NUMBER else UNKNOWN
        return UNKNOWN

    def _sum(self, values: list[Value]) -> Value:
        total, count = 0, 0
        for value in values:
            if type(value) is not int:
                break
            total, count = total + value, count + 1
        if count == len(values):
            return total if abs(total) < _MAX_NUMBER else UNKNOWN
        values = [total, *values[count:]] if count else values
        return self.join(values) if any(isinstance(v, str | Unknown) for v in values[:2]) else UNKNOWN


def _number(text: str) -> Value:
    with suppress(ValueError, OverflowError):
        number = float(int(text, 0) if text[:2].lower() in ("0x", "0o", "0b") else text)
        if abs(number) < _MAX_NUMBER:
            return int(number) if number.is_integer() else number
    return UNKNOWN
