"""A handler's facts, from its definition in the code or from the place of the function that a browser got."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from webmcp_crawl.code.evaluator import Evaluator
from webmcp_crawl.code.flows import ARGUMENT, RESULT, Flow, listed
from webmcp_crawl.code.following import Following
from webmcp_crawl.code.limits import PastLimit
from webmcp_crawl.code.names import NO_CALLS
from webmcp_crawl.code.program import View
from webmcp_crawl.code.syntax import FUNCTIONS, field
from webmcp_crawl.code.values import Expression, Function, Lazy
from webmcp_crawl.records.handler import Carried, Handler, Wrapping
from webmcp_crawl.records.source import Source

_MAX_REASONS = 3
_PROSE = re.compile(r"[^\W\d]{2,}(?:[ ,]+[^\W\d]+){3}")
_ARGUMENTS: frozenset[Carried] = frozenset({"arguments"})


class Head(NamedTuple):
    """The bytes of a function before its body. The browser places a function somewhere among them."""

    url: str
    start: int
    end: int


def of_definition(
    view: View, run: Lazy, chosen: Mapping[int, Sequence[Lazy]], schema: dict[str, Any] | None
) -> tuple[Handler, tuple[Head, ...]]:
    try:
        view.deadline.check()
        function = Evaluator(view, chosen).value(run)
    except (PastLimit, RecursionError):
        return Handler(unfollowed=("it takes too long to read",)), ()
    if not isinstance(function, Function):
        return Handler(unfollowed=("its handler was not found in the code",)), ()
    code = function.code
    (url, start), body = code.place, field(code.node, "body") or code.node
    handler, _ = _follow(view, Following(view, chosen), code, schema)
    return handler, (Head(url, start, code.syntax.offset + body.start_byte),)


def at(
    view: View, source: Source, schema: dict[str, Any] | None, *, wrapping: bool
) -> tuple[Handler, Wrapping]:
    """The function at a position. With `wrapping`, what it does besides calling the one that it wraps."""
    try:
        code = _function_at(view, source)
    except PastLimit:
        code = None
    if code is None:
        return Handler(source=source, unfollowed=("the code of its handler was not read",)), "unknown"
    following = Following(view, {}, wrapping=wrapping)
    handler, result = _follow(view, following, code, schema)
    if not following.passed_on:
        return handler, "unknown" if following.lost_arguments or following.cut_short else "replaced"
    own_arguments = any(_has_own_text(flow, ".") for given in following.passed_on for flow in given[:1])
    own_result = _adds_words(result) if "result" in result.carries else _has_own_text(result, _PROSE)
    return handler, "altered" if own_arguments or own_result else "passed-on"


def combined(handlers: Sequence[Handler]) -> Handler | None:
    """The first one, with what the others that stand around it send and read."""
    if not handlers:
        return None

    def every(name: str) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(fact for handler in handlers for fact in getattr(handler, name)))

    return replace(handlers[0], **{name: every(name) for name in ("sends", "reads", "argument_sinks")})  # type: ignore[arg-type]


def _function_at(view: View, source: Source) -> Expression | None:
    module = view.program.modules.get(source.url)
    offset = module.offset(source) if module else None
    for span in module.scripts if module else ():
        if module and offset is not None and span.start <= offset < span.end:
            syntax = view.syntax(module, span)
            node = syntax.at(offset - span.start)
            function = next(
                (each for each in (node, *syntax.ancestors(node)) if each.type in FUNCTIONS), None
            )
            body = field(function, "body")
            # Past the function's head, the script that ran is not the one that was read.
            if function and body and offset - span.start <= body.start_byte:
                return Expression(syntax, function, NO_CALLS)
    return None


def _follow(
    view: View, following: Following, code: Expression, schema: dict[str, Any] | None
) -> tuple[Handler, Flow]:
    facts, result = following.facts, Flow()
    given = Flow(_ARGUMENTS, (ARGUMENT,), fresh=True)
    given.members = {name: Flow(_ARGUMENTS, fresh=True) for name in _not_free_text(schema)}
    user, _ = code.syntax.user(code.node)
    is_trap = code.syntax.key(field(code.node, "name") or field(user, "key")) == "apply"
    try:
        # A Proxy's trap is given the function behind it, `this`, and the list of arguments.
        passed = [Flow(key="execute"), Flow(), listed([given])] if is_trap else [given, Flow()]
        result = following.call(code, passed)
    except (PastLimit, RecursionError):
        facts.unfollowed["it takes too long to read"] = None
        following.cut_short = True
    facts.reads.update(each for each in result.carries if each != "arguments" and each != "result")
    handler = Handler(
        source=view.module(code.syntax).source(code.place[1]),
        sends=tuple(facts.sends),
        reads=tuple(sorted(facts.reads)),
        writes=tuple(sorted(facts.writes)),
        argument_sinks=tuple(sorted(facts.sinks)),
        unfollowed=tuple(facts.unfollowed)[:_MAX_REASONS],
    )
    return handler, result


def _not_free_text(schema: dict[str, Any] | None) -> Iterable[str]:
    properties = (schema or {}).get("properties")
    for name, rules in properties.items() if isinstance(properties, dict) else ():
        if isinstance(rules, dict) and (
            "enum" in rules or rules.get("type") in ("number", "integer", "boolean")
        ):
            yield name


def _adds_words(flow: Flow, depth: int = 0) -> bool:
    """Whether a sentence is joined to the result, or put into it. An error's message in its place is not."""
    if flow.texts == (RESULT,):
        return _has_own_text(flow, _PROSE)
    if any(RESULT in text and _PROSE.search(text) for text in flow.texts):
        return True
    return depth < 4 and any(_adds_words(each, depth + 1) for each in flow.members.values())


def _has_own_text(flow: Flow, pattern: str | re.Pattern[str], depth: int = 0) -> bool:
    """Whether some of the value is written out in the code."""
    if any(re.search(pattern, re.sub("[\0-\2…]", "", text)) for text in flow.texts):
        return True
    return depth < 4 and any(_has_own_text(each, pattern, depth + 1) for each in flow.members.values())
