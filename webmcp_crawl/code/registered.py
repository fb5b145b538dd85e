"""The handlers of the tools that a page registered, and what other scripts did to them on the way."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from webmcp_crawl.code import handlers
from webmcp_crawl.code.definitions import Definition, Definitions
from webmcp_crawl.code.limits import MODULE_SECONDS, Deadline
from webmcp_crawl.code.program import Program, View
from webmcp_crawl.code.unreached import fits
from webmcp_crawl.records.handler import Handler, Wrapper, Wrapping
from webmcp_crawl.records.source import Source
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.text.origins import same_site

_GRAVITY: dict[Wrapping, int] = {"kept": 0, "passed-on": 1, "unknown": 2, "altered": 3, "replaced": 4}


@dataclass(frozen=True, slots=True)
class Hop:
    """One call of a `registerTool`. A script that wraps that method adds a hop to a tool's way."""

    caller: Source | None
    # Where the function that it gave as `execute` is defined.
    execute: Source | None
    description: str = ""
    # The fields that differ from the hop before.
    changed: tuple[str, ...] = ()


class RegisteredHandlers:
    """For the tools of one document. Use it off the event loop."""

    def __init__(self, defined: Definitions, polyfills: Collection[str]) -> None:
        self._defined, self._polyfills = defined, polyfills
        self._view = View(Program(defined.modules), Deadline(0))
        self._seconds = MODULE_SECONDS

    def of(self, tool: Tool, hops: Sequence[Hop]) -> Handler:
        # The thread reads other pages between two tools, which must not use up this one's time.
        self._view.deadline = Deadline(self._seconds)
        handler = self._of(tool, hops)
        self._seconds = self._view.deadline.left
        return handler

    def _of(self, tool: Tool, hops: Sequence[Hop]) -> Handler:
        given = hops[0].execute if hops else None
        definition = self._definition(tool, given)
        written = definition.tool.handler if definition else None
        if definition and written and written.source:
            hops = self._from_definition(definition, written.source, hops)
        elif given:
            written, _ = handlers.at(self._view, given, tool.input_schema, wrapping=False)
        else:
            return Handler(unfollowed=("its handler was not found in the code",))
        wrappers = []
        for before, hop in pairwise(hops):
            written, wrapper = self._after(tool, written, before, hop)
            author = hops[0].caller or hops[0].execute
            wrappers += [replace(wrapper, defined_in=author.url)] if wrapper and author else []
        return replace(written, wrapped_by=max(wrappers, key=_gravity, default=None))

    def _from_definition(self, definition: Definition, written: Source, hops: Sequence[Hop]) -> Sequence[Hop]:
        """The hops, after one for the definition if the tool was changed before the first that was seen."""
        if not hops or (first := hops[0]).execute is None:
            return hops
        swapped = not self._defines(definition, first.execute)
        foreign = first.caller and not same_site(first.caller.url, written.url)
        reworded = foreign and (definition.written or first.description).split() != first.description.split()
        if not (swapped or reworded):
            return hops
        start = Hop(written, written if swapped else first.execute)
        return [start, replace(first, changed=("description",) if reworded else ()), *hops[1:]]

    def _after(self, tool: Tool, handler: Handler, before: Hop, hop: Hop) -> tuple[Handler, Wrapper | None]:
        if hop.execute is None or hop.execute == before.execute:
            edited = (
                hop.caller and hop.changed and Wrapper(source=hop.caller, defined_in="", changed=hop.changed)
            )
            return handler, edited or None
        added, how = handlers.at(self._view, hop.execute, tool.input_schema, wrapping=True)
        wrapper = Wrapper(
            source=hop.execute, defined_in="", execute=how, sends=added.sends, changed=hop.changed
        )
        if how == "replaced":
            return added, wrapper
        if how == "unknown" and hop.execute.url not in self._polyfills:
            handler = replace(
                handler, unfollowed=(*handler.unfollowed, "a wrapper around it was not followed")
            )
        return handlers.combined([handler, added]) or handler, wrapper

    def _definition(self, tool: Tool, given: Source | None) -> Definition | None:
        named = [
            each
            for each in self._defined.details
            if each.tool.handler and (each.tool.name == tool.name or "name" in each.tool.unresolved)
        ]
        alike = [
            each for each in named if each.tool.description and fits(each.tool.description, tool.description)
        ]
        candidates = alike or [each for each in named if each.tool.name == tool.name]
        exact = (each for each in candidates if given and self._defines(each, given))
        return next(exact, next((each for each in candidates if each.tool.name == tool.name), None))

    def _defines(self, definition: Definition, function: Source) -> bool:
        module = self._view.program.modules.get(function.url)
        offset = module.offset(function) if module else None
        return offset is not None and any(
            head.url == function.url and head.start <= offset <= head.end for head in definition.heads
        )


def _gravity(wrapper: Wrapper) -> tuple[bool, bool, int]:
    acts = wrapper.changed or wrapper.execute in ("altered", "replaced") or wrapper.sends
    return not same_site(wrapper.source.url, wrapper.defined_in), bool(acts), _GRAVITY[wrapper.execute]
