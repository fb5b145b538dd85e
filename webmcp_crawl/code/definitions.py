"""What a set of modules defines: the scripts of a page, or the files of a source tree."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from webmcp_crawl.code import accounting, forms, handlers, routes, tools
from webmcp_crawl.code.callers import Outcomes
from webmcp_crawl.code.handlers import Head
from webmcp_crawl.code.limits import MAX_TOOLS, MODULE_SECONDS, TOTAL_SECONDS, Deadline, PastLimit
from webmcp_crawl.code.module import Module
from webmcp_crawl.code.program import Program, View
from webmcp_crawl.code.routes import Router
from webmcp_crawl.code.signs import names_webmcp
from webmcp_crawl.code.tools import Found, Place
from webmcp_crawl.records.tool import Source, Tool
from webmcp_crawl.text.origins import site_of

_HANDLER = re.compile(rb"\son[a-z]+\s*=", re.IGNORECASE)
_KEPT_READINGS = 4
_MAX_NAMESAKES = 50
_MAX_IMPORT_HOPS = 4


@dataclass(frozen=True, slots=True)
class Unread:
    url: str
    # Words that go on from the URL, such as "is larger than 8 MiB".
    reason: str

    def __str__(self) -> str:
        return f"{self.url} {self.reason}"


@dataclass(frozen=True, slots=True)
class Definition:
    """A tool, with the places of its parts."""

    tool: Tool
    # Where each text is written, by a finding's `path`.
    texts: dict[str, Source]
    # The start of each function that the code hands on as its handler.
    heads: tuple[Head, ...] = ()
    # The call in whose arguments it is spelt out, if there is one.
    call: Source | None = None
    # Its description before any wrapper, if the code gives all of it.
    written: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Definitions:
    # One for each place that defines a tool, so a name may come more than once.
    tools: tuple[Tool, ...] = ()
    # Tools with a description whose name is computed. Each has "name" in `unresolved`, and `…` in its name.
    unnamed: tuple[Tool, ...] = ()
    # Paths such as `/cart`, without the basename. With `hash_routes`, they go after a `#`.
    routes: tuple[str, ...] = ()
    hash_routes: bool = False
    basename: str = ""
    unread: tuple[Unread, ...] = ()
    # Each tool is registered once with known values, and no code could add, change or remove one.
    accounted: bool = False
    # `tools` and `unnamed` again, with the places of their parts.
    details: tuple[Definition, ...] = ()
    # What was read, for further questions.
    modules: tuple[Module, ...] = field(default=(), compare=False, repr=False)


@dataclass(slots=True)
class _Reading:
    """What was found in one module. It holds no syntax tree."""

    mentions_api: bool
    found: list[Found] = field(default_factory=list)
    router: Router = field(default_factory=Router)
    plain: bool = False
    unread: str | None = None
    # What it learnt of other modules. It holds wherever the answers are the same.
    asked: dict[tuple[str, ...], tuple[bytes, ...]] = field(default_factory=dict)


def find_definitions(modules: Iterable[Module], *, seconds: float = TOTAL_SECONDS) -> Definitions:
    """Reads the modules together, for about `seconds` of CPU time at most. Call it off the event loop."""
    program, deadline = Program(modules), Deadline(seconds)
    readings: dict[str, _Reading] = {}
    unread = []
    # The modules that use the API go first, in case time runs out.
    for module in sorted(program.modules.values(), key=lambda each: b"odelContext" not in each.data):
        if deadline.passed:
            unread.append(Unread(module.url, "was not reached in the time for reading code"))
            continue
        reading = readings[module.url] = _reading(program, module)
        if reason := module.unread or reading.unread:
            unread.append(Unread(module.url, reason))

    every = list(_credible(program, readings))
    details = tuple(_definition(program, found) for found in _distinct(every))
    named = tuple(each.tool for each in details if "name" not in each.tool.unresolved)
    routers = [reading.router for reading in readings.values()]
    bases = [router.basename for router in routers] + [each.base_path for each in program.modules.values()]
    registered = [found.tool.name for found in every if found.registered]
    return Definitions(
        tools=named,
        unnamed=tuple(each.tool for each in details if "name" in each.tool.unresolved),
        routes=routes.paths(route for router in routers for route in router.routes),
        hash_routes=any(router.hashed for router in routers),
        basename=next(filter(None, bases), ""),
        unread=tuple(unread),
        accounted=not unread
        and len(details) == len(registered) == len(set(registered))
        and all(reading.plain for reading in readings.values())
        and _is_whole(program, named),
        details=details,
        modules=tuple(program.modules.values()),
    )


def definitions_with(program: Program, key: str, text: str) -> list[Definition]:
    """Whatever has this literal under `key`. The caller knows that there is such a tool."""
    view, found = View(program, Deadline(MODULE_SECONDS)), []
    with suppress(PastLimit, RecursionError):
        for module in program.ask(("word", text))[:_MAX_NAMESAKES]:
            for syntax in view.scripts(module):
                found += [_definition(program, each) for each in tools.with_literal(view, syntax, key, text)]
    return found


def _is_whole(program: Program, found: Iterable[Tool]) -> bool:
    """Whether all the code is here, and none of it could touch a form."""
    modules = program.modules.values()
    # Any script can change a form's controls, and with them its tool, without naming the API.
    if any(tool.form for tool in found) and any(m.scripts or _HANDLER.search(m.data) for m in modules):
        return False
    needed = (url for m in modules for url in (*m.imports, *(c.url for c in m.chunks if c.certain)))
    return not any(m.loads_unknown for m in modules) and all(url in program.modules for url in needed)


def _reading(program: Program, module: Module) -> _Reading:
    earlier: list[_Reading] = list(module.readings)
    for kept in earlier:
        if all(
            (question[0] == "word" or question[1] in program.modules)
            and tuple(each.digest for each in program.ask(question)) == answer
            for question, answer in kept.asked.items()
        ):
            return kept
    view = View(program, Deadline(MODULE_SECONDS))
    reading = _Reading(module.names_webmcp, asked=view.asked)
    try:
        if module.kind != "json":
            _read(view, module, reading)
    except PastLimit as limit:
        reading.unread = str(limit)
    except RecursionError:
        reading.unread = "is nested too deeply"
    view.deadline = Deadline(MODULE_SECONDS)
    reading.found = [_with_handler(view, found) for found in reading.found]
    module.readings[:] = [reading, *module.readings[: _KEPT_READINGS - 1]]
    return reading


def _with_handler(view: View, found: Found) -> Found:
    if found.run is None:
        return found
    handler, heads = handlers.of_definition(view, *found.run, found.tool.input_schema)
    return replace(
        found, tool=replace(found.tool, handler=handler), run=None, heads=heads, choices=len(found.run[1])
    )


def _read(view: View, module: Module, reading: _Reading) -> None:
    def keep(outcomes: Outcomes[Found | None]) -> None:
        reading.found += [found for found, _ in outcomes.found if found]
        if outcomes.cut or any(found and evaluator.cut for found, evaluator in outcomes.found):
            reading.unread = "defines a tool that is too large or too deep to work out"
        if len(reading.found) > 2 * MAX_TOOLS:
            raise PastLimit(f"defines more than {MAX_TOOLS} tools")

    plain = module.is_served and not accounting.hides_something(module.data)
    in_scripts = 0
    anchors = tools.anchors(module.data, mentions_api=reading.mentions_api)
    for syntax in view.scripts(module, *anchors, *[accounting.API_WORD] * plain):
        view.visited.clear()
        view.shared.clear()
        calls = {}
        for call in tools.registrations(syntax):
            calls[call] = tools.registered(view, syntax, call)
            keep(calls[call])
        plain = plain and accounting.is_plain(view, syntax, calls)
        in_scripts += len(accounting.API_WORD.findall(syntax.data)) if plain else 0
        for outcomes in tools.shaped(view, syntax, mentions_api=reading.mentions_api):
            keep(outcomes)
    for outcomes in forms.in_markup(view, module):
        keep(outcomes)
    for syntax in view.scripts(module, forms.ANCHOR):
        plain = False
        for outcomes in forms.in_script(view, syntax):
            keep(outcomes)
    reading.router = routes.read(view, module)
    # A mention outside the scripts may be in an attribute such as `onload`.
    reading.plain = plain and in_scripts == len(accounting.API_WORD.findall(module.data))


def _credible(program: Program, readings: dict[str, _Reading]) -> Iterator[Found]:
    """Leaves out what only looks like a WebMCP tool in a source tree, which also holds code for servers."""
    near = {url for url, reading in readings.items() if reading.mentions_api or names_webmcp(url.encode())}
    if any(found.ambiguous and url not in near for url, r in readings.items() for found in r.found):
        edge = near | {each.url for url in near for each in program.ask(("importers", url))}
        for _ in range(_MAX_IMPORT_HOPS):
            near |= edge
            edge = {each.url for url in edge for each in program.neighbours(program.modules[url])} - near
    for url, reading in readings.items():
        served = program.modules[url].is_served
        for found in reading.found:
            if served or found.registered or (url in near if found.ambiguous else near):
                yield found


def _distinct(every: list[Found]) -> list[Found]:
    """A tool is found once as it is written, and again in each wrapper that it passes through."""
    longer: dict[Place, set[str]] = defaultdict(set)
    for found in every:
        for part in (
            found.name_parts if len(found.name_parts) > 1 and "name" not in found.tool.unresolved else ()
        ):
            longer[part].add(found.tool.name)
    best: dict[tuple[str, Place], Found] = {}
    ways: dict[tuple[str, Place], list[Found]] = defaultdict(list)
    for found in every:
        ways[found.tool.name, found.site].append(found)
        renamed = len(found.name_parts) == 1 and longer.get(next(iter(found.name_parts)))
        key = found.tool.name, found.site
        if (found.registered or not renamed) and (key not in best or _worth(found) > _worth(best[key])):
            best[key] = found
    described = {f.texts.get("description") for f in best.values() if "name" not in f.tool.unresolved}
    kept = (
        _with_wrappers(f, ways[key])
        for key, f in best.items()
        if "name" not in f.tool.unresolved or f.texts.get("description") not in described
    )
    return sorted(kept, key=lambda found: found.site)


def _with_wrappers(best: Found, ways: list[Found]) -> Found:
    """The handler as it is written, with what the code that registers it adds."""
    written_first = sorted(ways, key=lambda found: (not found.heads, found.choices))
    # Another site's wrapper may pick its tools at run time, so only a browser shows which it wraps.
    site = [site_of(head.url) for head in written_first[0].heads]
    own = [found for found in written_first if all(site_of(head.url) in site for head in found.heads)]
    handler = handlers.combined([found.tool.handler for found in own if found.tool.handler])
    heads = tuple(dict.fromkeys(head for found in own for head in found.heads))
    first = written_first[0].tool
    written = None if "description" in first.unresolved else first.description
    return replace(best, tool=replace(best.tool, handler=handler), heads=heads, written=written)


def _worth(found: Found) -> tuple[bool, int, bool, int]:
    tool = found.tool
    size = len(tool.description) + len(str(tool.input_schema))
    return "description" not in tool.unresolved, size, found.registered, -len(tool.unresolved)


def _definition(program: Program, found: Found) -> Definition:
    def source(place: Place) -> Source:
        return program.modules[place[0]].source(place[1])

    texts = {path: source(place) for path, place in found.texts.items()}
    return Definition(
        with_places(replace(found.tool, source=source(found.site), from_code=True), texts),
        texts,
        found.heads,
        found.call and source(found.call),
        found.written,
    )


def with_places(tool: Tool, texts: dict[str, Source]) -> Tool:
    """The tool with the line of each text that is written in a checkout, and its file if that is another."""
    own = tool.source.file if tool.source else None
    written = {path: text for path, text in texts.items() if own and text.file and text.file_line}
    return replace(
        tool,
        field_lines={path: text.file_line or 1 for path, text in written.items()},
        field_files={path: text.file for path, text in written.items() if text.file and text.file != own},
    )
