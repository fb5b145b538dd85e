"""The paths that an app's router defines.

Routers agree on the shape of a route: a `path`, beside what to show there and the routes below it. Property
names survive minifying, so the shape is the same in a build.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from webmcp_crawl.code import calls, objects
from webmcp_crawl.code.callers import each_way
from webmcp_crawl.code.evaluator import Evaluator
from webmcp_crawl.code.limits import MAX_DEPTH, MAX_ROUTES
from webmcp_crawl.code.module import Module
from webmcp_crawl.code.names import NO_CALLS
from webmcp_crawl.code.program import View
from webmcp_crawl.code.syntax import Syntax, arguments, field
from webmcp_crawl.code.tools import Place
from webmcp_crawl.code.values import UNKNOWN, Array, Choice, Expression, Lazy, Object, Unknown, unknown

_SHOWING = frozenset(
    {
        *("element", "component", "Component", "components", "loadComponent", "loadChildren", "lazy"),
        *("getParentRoute", "render"),
    }
)
_PATH = re.compile(rb"""path["']?\s*[:=]\s*[^\s=]""")
_ROUTE_KEY = re.compile(rb"""(?:element|omponents?|[cC]hildren|lazy|getParentRoute)["']?\s*[:=]|<Route\b""")
_NEAR = 300
_IMPORT = re.compile(rb"""import\(\s*["'`]([^"'`]+)""")
_PARAMETER = re.compile(r"[:*$\[({]")
_OPTIONAL_PARAMETER = re.compile(r"/:\w+\?(?=/|$)")
# Calls and options that choose hash routing. A minifier renames the calls, but not what they do.
_HASH = re.compile(
    rb"<HashRouter\b|create(?:Web)?Hash(?:Router|History)\(|withHashLocation\(|useHash\s*:\s*(?:true|!0)"
    rb"""|mode\s*:\s*["'`]hash["'`]|\{pathname:[\w$]+=["'`]/["'`],[^{}]{0,80}\}=[\w$]+\([\w$]+\.location\.hash\."""
    rb"""|location\.pathname\+location\.search[^;]{0,30}\.includes\(["'`]#["'`]\)"""
)
_BASENAME = re.compile(rb"""(?:base(?:name|path)\s*[:=]\s*\{?|createWebHistory\()\s*["'`](/[\w./-]*)["'`]""")


@dataclass(frozen=True, slots=True)
class Route:
    """One route as it is written."""

    site: Place
    # None if it could not be worked out.
    path: str | None
    # It shows something of its own, and does not only group others.
    shows: bool
    children: tuple[Place, ...] = ()
    # The URL of a module whose routes are below this one.
    loads: str | None = None
    parent: Place | None = None


@dataclass(frozen=True, slots=True)
class Router:
    routes: tuple[Route, ...] = ()
    hashed: bool = False
    basename: str = ""


def read(view: View, module: Module) -> Router:
    routes: list[Route] = []
    data = module.data
    for span in module.scripts:
        offsets = [
            match.start() - span.start
            for match in _PATH.finditer(data, span.start, span.end)
            if _ROUTE_KEY.search(data, max(match.start() - _NEAR, 0), match.end() + _NEAR)
        ]
        for offset in offsets[:MAX_ROUTES]:
            syntax = view.syntax(module, span)
            routes += _routes_at(view, syntax, offset)
    if not routes and b"Router" not in data:
        return Router()
    basename = _BASENAME.search(data)
    return Router(
        tuple(routes), bool(_HASH.search(data)), basename[1].decode().rstrip("/") if basename else ""
    )


def _routes_at(view: View, syntax: Syntax, offset: int) -> Iterator[Route]:
    key = syntax.at(offset)
    node = objects.holder(syntax, key) if syntax.key(key) == "path" else None
    if node is None or node.type == "class_body":
        return
    tag = syntax.text(field(node, "name"))
    code = Expression(
        syntax, syntax.parent(node) or node if node.type == "jsx_opening_element" else node, NO_CALLS
    )

    def attempt(evaluator: Evaluator) -> tuple[Route | None, Choice | None]:
        entries = objects.read(evaluator, code).entries
        shows = bool(entries.keys() & _SHOWING) or tag.endswith("Route")
        if not shows and "children" not in entries:
            return None, None
        path = evaluator.value(entries.get("path"))
        choice = unknown(path).choice
        parent = evaluator.follow(calls.apply(evaluator, entries.get("getParentRoute"), ()), into_calls=False)
        route = Route(
            code.place,
            path if isinstance(path, str) else None,
            shows,
            tuple(_children(evaluator, entries.get("children"), 0))
            + tuple(_children(evaluator, calls.apply(evaluator, entries.get("loadChildren"), ()), 0)),
            _loaded(view, entries.get("loadChildren")),
            _options(parent),
        )
        return route, choice if choice and not choice.function else None

    yield from (route for route, _ in each_way(view, attempt).found if route)


def _options(lazy: Lazy) -> Place | None:
    """Where the object is that a call such as `createRoute({…})` or `jsx(Route, {…})` is given."""
    if not isinstance(lazy, Expression) or lazy.node.type != "call_expression":
        return None
    given = next((node for node in arguments(lazy.node) if node.type == "object"), None)
    return Expression(lazy.syntax, given, lazy.calls).place if given else None


def _children(evaluator: Evaluator, lazy: Lazy, depth: int) -> Iterator[Place]:
    """The routes directly below, through lists and through layouts that have no path."""
    written = evaluator.follow(lazy, into_calls=False)
    if isinstance(written, Expression) and _options(written):
        written = written.to(next(node for node in arguments(written.node) if node.type == "object"))
    written = evaluator.follow(written)
    value = evaluator.value(written)
    if depth > MAX_DEPTH // 4:
        return
    if isinstance(value, Array):
        for item in value.items:
            yield from _children(evaluator, item, depth + 1)
    elif isinstance(value, Object) and "path" in value.entries and isinstance(written, Expression):
        yield written.place
    elif isinstance(value, Object):
        yield from _children(
            evaluator, value.entries.get("children", value.entries.get("default")), depth + 1
        )
    elif isinstance(written, Unknown) and isinstance(lazy, Expression) and lazy.node.type != "identifier":
        # As in `{signedIn && <Route …/>}`.
        inner = lazy.node.named_child(0) if lazy.node.type == "jsx_expression" else lazy.node
        for name in ("right", "consequence", "alternative"):
            yield from (
                _children(
                    evaluator, lazy.to(field(inner, name)) if field(inner, name) else UNKNOWN, depth + 1
                )
                if field(inner, name)
                else ()
            )


def _loaded(view: View, lazy: Lazy) -> str | None:
    if not isinstance(lazy, Expression):
        return None
    name = _IMPORT.search(lazy.syntax.data, lazy.node.start_byte, lazy.node.end_byte)
    modules = view.ask("import", lazy.syntax.url, name[1].decode(errors="replace")) if name else ()
    return modules[0].url if modules and modules[0].url != lazy.syntax.url else None


def paths(routes: Iterable[Route]) -> tuple[str, ...]:
    """The whole path of each route that takes no parameter."""
    at: dict[Place, list[Route]] = defaultdict(list)
    below: dict[Place, list[Place]] = defaultdict(list)
    for route in routes:
        at[route.site].append(route)
        below[route.site] += route.children
        if route.parent:
            below[route.parent].append(route.site)
    nested = {child for site in at for child in below[site]}
    tops: dict[str, list[Place]] = defaultdict(list)
    for site in at:
        if site not in nested:
            tops[site[0]].append(site)
    loaded = {route.loads for each in at.values() for route in each}
    pending = [(site, "", 0) for url, sites in tops.items() if url not in loaded for site in sites][::-1]
    found: dict[str, None] = {}
    for _ in range(10 * MAX_ROUTES):
        if not pending or len(found) >= MAX_ROUTES:
            break
        site, above, depth = pending.pop()
        for route in at.get(site, ()):
            if route.path is None or depth > MAX_DEPTH:
                continue
            path = route.path if route.path.startswith("/") and not route.parent else f"{above}/{route.path}"
            path = _OPTIONAL_PARAMETER.sub("", re.sub("/+", "/", path)).removesuffix("/*").rstrip("/")
            children = [*below[site], *tops.get(route.loads or "", ())]
            shown = route.shows or any(each.shows for child in children for each in at.get(child, ()))
            if shown and not _PARAMETER.search(path) and not re.search(r"[\s\\?#]|/\.", path):
                found[path or "/"] = None
            pending += [(child, path, depth + 1) for child in reversed(children[:MAX_ROUTES])]
    return tuple(found)
