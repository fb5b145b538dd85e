"""Where a tool is written. With a hook, a wrapper or a loop, that is not where it was registered."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from webmcp_crawl.code import literals
from webmcp_crawl.code.checkout import Checkout, Place, is_test
from webmcp_crawl.code.trace import Trace
from webmcp_crawl.records.tool import Tool

# How far a description may stand from the name that it belongs to, in characters.
_REACH = 3000
_MAX_FIELDS = 200
# Shorter texts, such as "string", stand all over a file.
_MIN_TEXT_LENGTH = 16


@dataclass(frozen=True, slots=True)
class _Mention:
    file: str
    offset: int
    # As `name: "…"` or `toolname="…"`, and not just any string.
    declared: bool
    description: literals.Quote | None

    @property
    def strength(self) -> tuple[float, bool, bool, int]:
        share = self.description.share if self.description else 0
        gap = self.description.offset - self.offset if self.description else 0
        return share, self.declared, not is_test(self.file), -gap if gap >= 0 else 8 * gap


def find_definition(checkout: Checkout, tool: Tool, traces: Sequence[Trace]) -> Place | None:
    """`traces` are the registering call's frames, innermost first; for a form, its document."""
    calls = [trace.place for trace in traces if trace.place and tool.api == "imperative"]
    files = list(dict.fromkeys(file for trace in traces for file in trace.files))
    source_calls = [call for call in calls if not checkout.is_built(call.file)]
    source_files = [file for file in files if not checkout.is_built(file)]

    def bundled(text: str) -> list[str]:
        return [file for file in checkout.mentioning(text) if any(file in each.bundled for each in traces)]

    def best(files: list[str], *, described: bool = True) -> Place | None:
        mentions = (
            m for m in _mentions(checkout, tool, files) if (m.description if described else m.declared)
        )
        found = max(mentions, key=lambda mention: mention.strength, default=None)
        return checkout.place(found.file, found.offset) if found else None

    if place := _direct_call(checkout, tool, source_calls):
        return place
    close = source_files + bundled(tool.name)
    # A name alone counts only in code that is known to have run: many projects have a `name: "search"`.
    ran = bool(calls) or (tool.api == "declarative" and traces[0].own_document)
    return (
        best(close)
        or best(checkout.mentioning(tool.name))
        or (best(close, described=False) if ran else None)
        or (
            _description_alone(checkout, tool, source_files + bundled(tool.description[:80]))
            if calls
            else None
        )
        or next(iter(source_calls), None)
        or _direct_call(checkout, tool, calls)
        or best(files)
        or next(iter(calls), None)
    )


def field_lines(checkout: Checkout, tool: Tool, place: Place) -> dict[str, int]:
    """The line of each of the tool's texts that is written in the same file, by its path."""
    code, near = checkout.text(place.file), checkout.offset(place)
    texts = _texts({"title": tool.title, "description": tool.description, "inputSchema": tool.input_schema})
    lines = {}
    for path, text in islice(texts, _MAX_FIELDS):
        quote = literals.find_text(code, text, near, _REACH) or literals.find_text(
            code, text, near, len(code)
        )
        if quote:
            lines[path] = code.count("\n", 0, quote.offset) + 1
    return lines


def _texts(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and len(value) >= _MIN_TEXT_LENGTH:
        yield path, value
    elif isinstance(value, dict) and path.count(".") < 32:
        for key, item in value.items():
            yield from _texts(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and path.count("[") < 32:
        for index, item in enumerate(value):
            yield from _texts(item, f"{path}[{index}]")


def _direct_call(checkout: Checkout, tool: Tool, calls: Iterable[Place]) -> Place | None:
    """The call whose arguments spell out this tool and no other."""
    for call in calls:
        arguments = literals.call_arguments(checkout.text(call.file), checkout.offset(call))
        if (
            not arguments
            or "[" in checkout.text(call.file)[arguments.start : arguments.stop].split("name")[0]
        ):
            continue
        if any(m.declared and m.offset in arguments for m in _mentions(checkout, tool, [call.file])):
            return call
    return None


def _mentions(checkout: Checkout, tool: Tool, files: Iterable[str]) -> Iterator[_Mention]:
    for file in dict.fromkeys(files):
        code = checkout.text(file)
        if not tool.name or tool.name not in code:
            continue
        if tool.api == "declarative":
            found = [(offset, True) for offset in literals.form_tags(code, tool.name)]
        else:
            found = list(literals.name_mentions(code, tool.name))
        for offset, declared in found:
            yield _Mention(file, offset, declared, literals.find_text(code, tool.description, offset, _REACH))


def _description_alone(checkout: Checkout, tool: Tool, files: Iterable[str]) -> Place | None:
    """For a tool whose name is computed."""
    if len(tool.description) < _MIN_TEXT_LENGTH:
        return None
    for file in files:
        if (offset := checkout.text(file).find(tool.description)) >= 0:
            return checkout.place(file, offset)
    return None
