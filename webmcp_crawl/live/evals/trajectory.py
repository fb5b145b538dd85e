"""Whether the calls that a model made are the ones that a case expects."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.live.evals.cases import ExpectedCall, Group
from webmcp_crawl.live.evals.constraints import matches


@dataclass(frozen=True, slots=True)
class MadeCall:
    name: str
    arguments: Any
    result: Any = None
    # Why it did not run to its end.
    error: str | None = None


def mismatch(
    expected: Group, made: Sequence[MadeCall], *, finished: bool = True, subset: bool = False
) -> str | None:
    """The first way in which `made` departs from `expected`. Unless `finished`, more calls may follow."""
    remainders = {repr(expected): expected}
    for number, call in enumerate(made, 1):
        following = {
            repr(rest): rest
            for remainder in remainders.values()
            for wanted, rest in _next_calls(remainder)
            if fits(wanted, call, subset=subset)
        }
        if not following:
            return f"call {number}: expected {_choices(remainders)}, got {_describe_made(call)}"
        if call.error:
            return f"call {number}: {call.name} {call.error}"
        remainders = following
    if not finished or any(map(_is_complete, remainders.values())):
        return None
    return f"call {len(made) + 1}: expected {_choices(remainders)}, got no call"


def fits(wanted: ExpectedCall, call: MadeCall, *, subset: bool = False) -> bool:
    return (
        wanted.name == call.name
        and (wanted.arguments is None or matches(wanted.arguments, call.arguments, subset=subset))
        and (
            wanted.result is None
            or bool(call.error)
            or result_matches(wanted.result, call.result, subset=subset)
        )
    )


def result_matches(expected: Any, result: Any, *, subset: bool = False) -> bool:
    """A result counts as its value, its JSON text, or the text in an MCP-style `content` list."""
    readings = [result, result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)]
    match result:
        case {"content": [{"text": str(text)}]}:
            readings.append(text)
    return any(matches(expected, reading, subset=subset) for reading in readings)


def _is_complete(group: Group) -> bool:
    return all(call.optional for call in group.calls())


def _next_calls(group: Group) -> Iterator[tuple[ExpectedCall, Group]]:
    """Each call that may come next, with what would be left after it."""
    for index, step in enumerate(group.steps):
        others = group.steps[index + 1 :] if group.ordered else group.steps[:index] + group.steps[index + 1 :]
        rest = Group(others, group.ordered)
        if isinstance(step, ExpectedCall):
            yield step, rest
        else:
            # A nested group, once begun, is finished before its neighbours.
            for call, inner in _next_calls(step):
                yield call, Group((inner, rest)) if inner.steps else rest
        if group.ordered and not _is_complete(Group((step,))):
            return


def _choices(remainders: dict[str, Group]) -> str:
    calls = (call for remainder in remainders.values() for call, _ in _next_calls(remainder))
    return " or ".join(dict.fromkeys(map(_describe_wanted, calls))) or "no call"


def _describe_wanted(call: ExpectedCall) -> str:
    returning = "" if call.result is None else f" returning {brief(call.result)}"
    return f"{call.name}({'…' if call.arguments is None else brief(call.arguments)}){returning}"


def _describe_made(call: MadeCall) -> str:
    returning = "" if call.result is None else f" returning {brief(call.result)}"
    return f"{call.name}({brief(call.arguments)}){returning}"


def brief(value: Any) -> str:
    return Redactor().shorten(json.dumps(value, ensure_ascii=False), 300)
