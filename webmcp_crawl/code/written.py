"""Where a tool is written. With a hook, a wrapper or a loop, that is not where it was registered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from webmcp_crawl.code.checkout import Checkout, Place, is_test
from webmcp_crawl.code.definitions import Definition, definitions_with, find_definitions
from webmcp_crawl.code.module import Module
from webmcp_crawl.code.parsing import parse
from webmcp_crawl.code.program import Program
from webmcp_crawl.code.trace import Trace
from webmcp_crawl.code.unreached import fits
from webmcp_crawl.code.values import GAP
from webmcp_crawl.records.tool import Tool

_CPU_SECONDS = 60.0


class Written:
    """The tools that a checkout defines. It is read once, when the first tool is looked for."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._with = lru_cache(maxsize=1024)(lambda key, text: definitions_with(self._program, key, text))

    def find(self, tool: Tool, traces: Sequence[Trace]) -> tuple[Place | None, Definition | None]:
        """`traces` are the registering call's frames, innermost first; for a form, its document."""
        calls = [trace.place for trace in traces if trace.place and tool.api == "imperative"]
        # The files that may be the very ones that were served, the likeliest first.
        own = list(dict.fromkeys(file for trace in traces for file in trace.files))
        files = {*own, *(file for trace in traces for file in trace.bundled)}
        ran = bool(calls) or (tool.api == "declarative" and traces[0].own_document)

        def strength(found: Definition) -> tuple[int, ...]:
            file = _place(found).file
            described = fits(found.tool.description, tool.description)
            whole = found.tool.description.split() == tool.description.split()
            at_call = any(_is_in(found, call) for call in calls)
            return (
                not self._checkout.is_built(file),
                described,
                at_call,
                whole,
                file in files,
                not is_test(file),
                -own.index(file) if file in own else -len(own),
            )

        def is_credible(found: Definition) -> bool:
            text = found.tool.description.strip(GAP)
            if "name" in found.tool.unresolved or not (ran and _place(found).file in files):
                # A name alone counts only in code that is known to have run: many projects have a `search`.
                return bool(text) and fits(found.tool.description, tool.description)
            return True

        found = max(filter(is_credible, self._candidates(tool, files)), key=strength, default=None)
        source_calls = [call for call in calls if not self._checkout.is_built(call.file)]
        if found is None or (source_calls and self._checkout.is_built(_place(found).file)):
            return next(iter(source_calls + calls), None), None
        return next((call for call in calls if _is_in(found, call)), _place(found)), found

    def _candidates(self, tool: Tool, files: set[str]) -> Iterator[Definition]:
        known = [*self._defined.get(tool.name, ()), *self._with("name", tool.name)]
        computed = [
            *self._defined.get(GAP, ()),
            *([] if known else self._with("description", tool.description)),
        ]
        known += (
            each for each in computed if "name" in each.tool.unresolved and fits(each.tool.name, tool.name)
        )
        if not known:
            # A build is better than nothing.
            built = Program(self._parse(file) for file in sorted(files) if self._checkout.is_built(file))
            known = [
                each
                for each in find_definitions(built.modules.values()).details
                if each.tool.name == tool.name
            ]
        return (each for each in known if each.tool.api == tool.api)

    def _parse(self, file: str) -> Module:
        return parse(file, self._checkout.text(file).encode())

    @cached_property
    def _program(self) -> Program:
        return Program(parse(file, text.encode()) for file, text in self._checkout.sources())

    @cached_property
    def _defined(self) -> dict[str, list[Definition]]:
        by_name = defaultdict(list)
        for found in find_definitions(self._program.modules.values(), seconds=_CPU_SECONDS).details:
            by_name[GAP if "name" in found.tool.unresolved else found.tool.name].append(found)
        return by_name


def _place(found: Definition) -> Place:
    source = found.tool.source
    assert source and source.file and source.line and source.column
    return Place(source.file, source.line, source.column)


def _is_in(found: Definition, call: Place) -> bool:
    """Whether the call is the one in whose arguments the tool is spelt out."""
    return found.call is not None and (found.call.file, found.call.line) == (call.file, call.line)
