"""Reading a file of cases in the shape of Chrome's WebMCP evals."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from webmcp_crawl.config.keys import reject_unknown
from webmcp_crawl.drive.arguments import refuse_constant
from webmcp_crawl.errors import UsageError
from webmcp_crawl.live.evals.constraints import check_constraints
from webmcp_crawl.text.decoding import NotText, decode
from webmcp_crawl.text.deep_json import skip_space
from webmcp_crawl.text.masking import shorten

_EXAMPLE = '{"messages": [...], "expectedCall": [{"functionName": "search", "arguments": {}}]}'
_ROLES = {"user": "user", "model": "assistant", "assistant": "assistant", "system": "system"}


@dataclass(frozen=True, slots=True)
class ExpectedCall:
    name: str
    # None accepts any.
    arguments: dict[str, Any] | None = None
    result: Any = None
    optional: bool = False


@dataclass(frozen=True, slots=True)
class Group:
    steps: tuple["ExpectedCall | Group", ...]
    ordered: bool = True

    def calls(self) -> Iterator[ExpectedCall]:
        for step in self.steps:
            yield from step.calls() if isinstance(step, Group) else [step]


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    # In the form that a chat completions endpoint takes.
    messages: tuple[dict[str, Any], ...]
    expected: Group


def read_cases(path: Path) -> list[Case]:
    """A JSON array of cases, one case, or one case a line."""
    try:
        documents = list(_documents(decode(path.read_bytes())))
    except OSError as error:
        raise UsageError(f"Cannot read the cases in {path}: {error.strerror}. Check the path.") from None
    except NotText as error:
        raise UsageError(f"{path} {error}. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}. Correct it there.") from None
    entries = [entry for each in documents for entry in (each if isinstance(each, list) else [each])]
    if not entries:
        raise UsageError(f"{path} holds no case. Write a JSON array of cases like {_EXAMPLE}.")
    cases = []
    for number, entry in enumerate(entries, 1):
        try:
            cases.append(_case(entry, number))
        except (ValueError, UsageError, RecursionError) as error:
            raise UsageError(f"{path}, case {number}: {error}") from None
    return cases


def _documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(parse_constant=refuse_constant), 0
    while (position := skip_space(text, position)) < len(text):
        document, position = decoder.raw_decode(text, position)
        yield document


def _case(entry: object, number: int) -> Case:
    if not isinstance(entry, dict) or "expectedCall" not in entry:
        raise ValueError(f"it has no expectedCall. A case looks like {_EXAMPLE}.")
    if not isinstance(written := entry.get("messages"), list):
        raise ValueError('messages must be a list, such as [{"role": "user", "content": "..."}].')
    messages = tuple(_messages(written))
    asked = next((message["content"] for message in reversed(messages) if message["role"] == "user"), "")
    name = str(entry.get("name") or f"{number}. {shorten(' '.join(asked.split()), 70)}".strip())
    expected = [] if entry["expectedCall"] is None else entry["expectedCall"]
    return Case(name, messages, Group(_steps([expected] if isinstance(expected, dict) else expected)))


def _messages(written: list[Any]) -> Iterator[dict[str, Any]]:
    unanswered: list[str] = []
    for number, message in enumerate(written, 1):
        match message:
            case {"type": "functioncall", "name": str(name)}:
                unanswered.append(f"given_{number}")
                function = {"name": name, "arguments": json.dumps(message.get("arguments") or {})}
                call = {"id": unanswered[-1], "type": "function", "function": function}
                yield {"role": "assistant", "content": None, "tool_calls": [call]}
            case {"type": "functionresponse"} if unanswered:
                response = json.dumps(message.get("response"))
                yield {"role": "tool", "tool_call_id": unanswered.pop(0), "content": response}
            case {"role": str(role), "content": str(content)} if role in _ROLES:
                yield {"role": _ROLES[role], "content": content}
            case _:
                raise ValueError(
                    f"message {number} must have a role (user, model or system) and text as its content, "
                    "or be a functioncall with a name, or the functionresponse to one."
                )


def _steps(written: object) -> tuple[ExpectedCall | Group, ...]:
    if not isinstance(written, list):
        raise ValueError("expectedCall, ordered and unordered must be lists of calls.")
    return tuple(map(_step, written))


def _step(step: object) -> ExpectedCall | Group:
    if not isinstance(step, dict):
        raise ValueError("each expected call must be an object with a functionName.")
    if step.keys() in ({"ordered"}, {"unordered"}):
        return Group(_steps(*step.values()), ordered="ordered" in step)
    # A misspelt `arguments` would accept any.
    reject_unknown(step, ("functionName", "arguments", "result", "optional", "mockOutput"), "expectedCall")
    name, arguments = step.get("functionName"), step.get("arguments")
    if not isinstance(name, str) or not name:
        raise ValueError("an expected call has no functionName.")
    if not isinstance(arguments, dict | None):
        raise ValueError(f"the arguments of {name} must be an object.")
    if not isinstance(optional := step.get("optional", False), bool):
        raise ValueError(f"optional, on {name}, must be true or false.")
    check_constraints([arguments, step.get("result")])
    return ExpectedCall(name, arguments, step.get("result"), optional)
