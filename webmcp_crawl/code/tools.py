"""The tools that a script defines: what it hands to the API, and what has a tool's shape and a handler."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from tree_sitter import Node

from webmcp_crawl.code import objects
from webmcp_crawl.code.callers import Outcomes, each_way
from webmcp_crawl.code.evaluator import Evaluator
from webmcp_crawl.code.handlers import Head
from webmcp_crawl.code.module import Module
from webmcp_crawl.code.names import NO_CALLS
from webmcp_crawl.code.program import View
from webmcp_crawl.code.schemas import Fields
from webmcp_crawl.code.syntax import STRINGS, Syntax, arguments, field, find_word, unwrap
from webmcp_crawl.code.values import (
    GAP,
    UNDEFINED,
    UNKNOWN,
    Array,
    Choice,
    Expression,
    Function,
    Lazy,
    Object,
    Unknown,
    unknown,
)
from webmcp_crawl.records.tool import Tool

Place = tuple[str, int]
REGISTERING = (re.compile(rb"registerTool\b"), re.compile(rb"provideContext\b"))
_HANDLER_KEY = re.compile(rb"""xecute["']?\s*[:(,}=<]""")
_SCHEMA_KEY = re.compile(rb"""input_?[sS]chema["']?\s*[:,}=]""")
_WEAK_HANDLER_KEY = re.compile(rb"""handler["']?\s*[:(,}=]""")
# As in Angular's `experimentalWebMcpTool: {…}` and React's `<WebMCP.Tool …>`.
_TOOL_WORDS = (re.compile(rb"cp\.?Tool"), re.compile(rb"CP\.?Tool"))
_NAMES_A_TOOL = re.compile(r"mcp\.?tools?$", re.IGNORECASE)
_SERVER = re.compile(rb"@modelcontextprotocol/|tools/list|jsonrpc")
_HANDLERS = ("execute", "onExecute", "handler", "run", "callback", "call", "invoke", "fn")
_INPUTS = ("inputSchema", "input_schema", "input", "schema", "parameters", "params")
_OUTPUTS = ("outputSchema", "output")
_TOOL_NAME = re.compile(rf"[\w.:/{GAP}-]{{1,128}}")


@dataclass(frozen=True, slots=True)
class Found:
    """A tool, with its places as a module's URL and a byte in it."""

    tool: Tool
    # Where its name is given to it.
    site: Place
    # Where each text is written, by its path.
    texts: dict[str, Place]
    # The literals that went into its name.
    name_parts: frozenset[Place] = frozenset()
    # Its handler, and the choices that led to it. They hold syntax trees, so a kept reading drops them.
    run: tuple[Lazy, Mapping[int, Sequence[Lazy]]] | None = None
    # The bytes from its handler's start to that function's body.
    heads: tuple[Head, ...] = ()
    # How many callers, turns and branches were chosen on the way to it. As it is written, it has the fewest.
    choices: int = 0
    # Its description before any wrapper, if the code gives all of it.
    written: str | None = None
    # The name of the function in whose arguments it is spelt out.
    call: Place | None = None
    # It was followed all the way into the API.
    registered: bool = False
    # Agent frameworks and servers write tools like this too, so it counts only close to WebMCP code.
    ambiguous: bool = False


def anchors(data: bytes, *, mentions_api: bool) -> tuple[re.Pattern[bytes], ...]:
    """A script in which none of these is found defines no tool, and is not parsed."""
    keys = (_HANDLER_KEY, _SCHEMA_KEY, *_TOOL_WORDS, *[_WEAK_HANDLER_KEY] * mentions_api)
    return REGISTERING + (
        keys if b"escription" in data else (_HANDLER_KEY,) * (b"..." in data and mentions_api)
    )


def registrations(syntax: Syntax) -> Iterator[Node]:
    for pattern in REGISTERING:
        for word in syntax.matches(pattern):
            named = word if word.type == "identifier" else syntax.parent(word)
            if named and word.type == "string_fragment":
                named = syntax.parent(named)
            call = syntax.call_of(named) if named else None
            if call and syntax.callee(call) in ("registerTool", "provideContext") and arguments(call):
                yield call


def registered(view: View, syntax: Syntax, call: Node) -> Outcomes[Found | None]:
    given = Expression(syntax, arguments(call)[0], NO_CALLS)
    on_api = b"odelContext" in syntax.data

    def attempt(evaluator: Evaluator) -> tuple[Found | None, Choice | None]:
        tool: Lazy = given
        if syntax.callee(call) == "provideContext":
            listed = evaluator.value(evaluator.member(given, "tools"))
            tool = evaluator.choose(call.id, listed.items) if isinstance(listed, Array) else unknown(listed)
        return _read(evaluator, given, tool, registered=on_api, named=on_api)

    return each_way(view, attempt)


def shaped(view: View, syntax: Syntax, *, mentions_api: bool) -> Iterator[Outcomes[Found | None]]:
    candidates: dict[Node, bool] = {}
    for pattern in (_HANDLER_KEY, _SCHEMA_KEY, *[_WEAK_HANDLER_KEY] * mentions_api):
        for key in syntax.matches(pattern):
            view.deadline.check()
            if holder := objects.holder(syntax, key):
                candidates[holder] = False
    for word in (word for pattern in _TOOL_WORDS for word in syntax.matches(pattern)):
        view.deadline.check()
        candidates |= dict.fromkeys(_called_a_tool(syntax, word), True)
    for node, named in candidates.items():
        code = Expression(syntax, node, NO_CALLS)
        # An object with a handler may be one half of a tool, as in `Object.assign({}, texts, {execute})`.
        while (call := syntax.call_given(code.node)) and _is_last_of_two(code.node, call) and not named:
            if "name" in objects.read(Evaluator(view), code).entries or code.node != node:
                break
            code = Expression(syntax, call, NO_CALLS)
        yield each_way(view, partial(_read, start=code, lazy=code, registered=False, named=named))


def with_literal(view: View, syntax: Syntax, key: str, text: str) -> Iterator[Found]:
    for word in map(syntax.at, find_word(syntax.data, text.encode(errors="replace"), 0, len(syntax.data))):
        view.deadline.check()
        string = syntax.parent(word) if word.type == "string_fragment" else None
        given = field(syntax.parent(string), "key") if string and syntax.literal(string) == text else None
        if given and syntax.key(given) == key and (holder := objects.holder(syntax, given)):
            code = Expression(syntax, holder, NO_CALLS)
            outcomes = each_way(view, partial(_read, start=code, lazy=code, registered=False, named=True))
            yield from (found for found, _ in outcomes.found if found)


def _is_last_of_two(node: Node, call: Node) -> bool:
    return len(given := arguments(call)) > 1 and given[-1] == node and given[0].type not in STRINGS


def _called_a_tool(syntax: Syntax, word: Node) -> list[Node]:
    above = syntax.parent(word)
    if above and above.type == "member_expression":
        word, above = above, syntax.parent(above)
    if above is None or word.end_byte - word.start_byte > 200 or not _NAMES_A_TOOL.search(syntax.text(word)):
        return []
    if above.type in objects.TAGS:
        return [above]
    given = [field(above, "value")] if above.type == "pair" else [*arguments(above)[:1]]
    return [unwrap(node) for node in given if node]


def _read(
    evaluator: Evaluator, start: Expression, lazy: Lazy, *, registered: bool, named: bool
) -> tuple[Found | None, Choice | None]:
    """`named` is set where the code itself says that this is a tool, so that its shape need not."""
    value = evaluator.value(lazy)
    if not isinstance(value, Object):
        return None, unknown(value).choice
    entries = value.entries
    handler = next((key for key in _HANDLERS if key in entries), None)
    schema = next((key for key in _INPUTS if key in entries), None)
    # The handler may be kept apart, in a dispatcher or as another export of the module.
    declared = (
        handler is None and schema == "inputSchema" and _declares_tools(evaluator.view.module(start.syntax))
    )
    if not (named or handler or declared):
        return None, None
    if value.rest and value.rest.choice and not ("name" in entries and "description" in entries):
        return None, value.rest.choice
    if "name" not in entries or not (registered or "description" in entries or value.rest):
        return None, None

    first = len(evaluator.trail)
    name = evaluator.value(entries["name"])
    trail = evaluator.trail[first:]
    if isinstance(name, Unknown) and name.choice and name.choice.key not in evaluator.chosen:
        return None, name.choice
    if not isinstance(name, str | Unknown):
        return None, None
    fields = Fields(evaluator, ["name"] if isinstance(name, Unknown) else [])
    label = name.text if isinstance(name, Unknown) else name
    description = fields.text(evaluator.member(value, "description"), "description")
    waiting = unknown(evaluator.value(entries.get("description")), value.rest).choice
    described = description is not None or "description" in fields.unresolved
    if not (registered and not evaluator.chosen) and not (_TOOL_NAME.fullmatch(label) and described):
        return None, None
    if isinstance(name, Unknown) and not description:
        return None, None
    run = evaluator.follow(entries[handler]) if handler else UNDEFINED
    if not (named or declared or isinstance(evaluator.value(run), Function | Unknown)):
        return None, None
    if not named and "description" not in entries and schema not in _INPUTS[:2]:
        return None, None

    output = next((key for key in _OUTPUTS if key in entries), "outputSchema")
    hints = fields.data(evaluator.member(value, "annotations"), "annotations") or {}
    tool = Tool(
        name=label,
        title=fields.text(evaluator.member(value, "title"), "title"),
        description=description or "",
        input_schema=fields.schema(evaluator.member(value, schema or "inputSchema"), "inputSchema"),
        output_schema=fields.schema(evaluator.member(value, output), "outputSchema"),
        annotations={
            key: bool(hint)
            for key, hint in hints.items()
            if isinstance(hint, bool) or (isinstance(hint, str) and key.endswith("Hint"))
        },
        annotation_texts={key: hint for key, hint in hints.items() if isinstance(hint, str)},
        unresolved=tuple(dict.fromkeys(fields.unresolved)),
    )
    standard = handler in _HANDLERS[:2] and schema in (None, "inputSchema")
    if not named and not standard and schema is None and handler != "handler":
        return None, None
    found = Found(
        tool,
        site_of(trail, start),
        fields.places,
        frozenset(each.place for each in trail if each.node.type in STRINGS),
        (run if handler else UNKNOWN, evaluator.chosen),
        call=_spelling_call(entries["name"]),
        registered=registered,
        ambiguous=not (named or (standard and schema)),
    )
    return found, waiting if waiting and waiting.function else None


def _spelling_call(name: Lazy) -> Place | None:
    if not isinstance(name, Expression):
        return None
    member = name.syntax.parent(name.node)
    holder = member and name.syntax.parent(member)
    call = holder and name.node.type in STRINGS and name.syntax.call_given(holder)
    function = field(call, "function") if call else None
    return (
        Expression(name.syntax, field(function, "property") or function, NO_CALLS).place if function else None
    )


def _declares_tools(module: Module) -> bool:
    """An MCP server lists its tools in the same shape, and so does a page that shows or relays them."""
    return not module.is_served and module.names_webmcp and not _SERVER.search(module.data)


def site_of(trail: list[Expression], default: Expression) -> Place:
    """The last place on the way to a name where it is handed over: as `name:`, an argument or an element."""
    for step in reversed(trail):
        user, _ = step.syntax.user(step.node)
        key = step.syntax.key(user.named_child(0)) if user.type in ("pair", "jsx_attribute") else ""
        if key.lower() in ("name", "toolname") or user.type in ("arguments", "array"):
            return step.place
    return (trail[0] if trail else default).place
