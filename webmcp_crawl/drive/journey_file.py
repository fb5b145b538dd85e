"""Loading a journey's file, which may hold what `playwright codegen` writes for any of its Python targets."""

import ast
import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from playwright.async_api import Page, expect

from webmcp_crawl.errors import UsageError
from webmcp_crawl.text.decoding import NotText, decode

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_SHAPE = "Put the lines that `playwright codegen` writes into: async def journey(page):"
# What a recording does to get a page and to be rid of it. A journey is given its page.
_SCAFFOLDING = re.compile(
    r"browser = (await )?playwright\.\w+\.launch\(|context = (await )?browser\.new_context\("
    r"|page = (await )?context\.new_page\(|(await )?(page|context|browser)\.close\("
    r"|with sync_playwright\(|asyncio\.run\(main\("
)
_FINISH = "__finish__"


@dataclass(frozen=True, slots=True)
class JourneyCode:
    function: Callable[[Page], Awaitable[object]]
    lines: tuple[str, ...]

    async def run(self, page: Page) -> None:
        # A recording uses these without defining them, and the `expect` that it imports may be the sync one.
        self.function.__globals__.update(page=page, context=page.context, expect=expect)
        await self.function(page)


@cache
def load_journey(file: Path) -> JourneyCode:
    """Raises UsageError. The file's top-level code runs now, once in a process."""
    try:
        text = decode(file.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read --journey {file}: {error.strerror}. Check the path.") from None
    except NotText as error:
        raise UsageError(f"--journey {file} {error}. Save it as UTF-8.") from None
    names: dict[str, Any] = {"__name__": "journey", "__file__": str(file), "re": re, _FINISH: _finish}
    try:
        tree = _without_scaffolding(ast.parse(text, str(file)))
        entry = _entry(tree)
        tree.body = [_as_async(each) if each is entry or _takes_page(each) else each for each in tree.body]
        exec(compile(ast.fix_missing_locations(tree), str(file), "exec"), names)
    except (Exception, SystemExit) as error:
        raise UsageError(
            f"--journey {file} does not load: {type(error).__name__}: {error}. {_SHAPE}"
        ) from None
    if entry is None:
        raise UsageError(f"--journey {file} defines no function `journey`. {_SHAPE}")
    try:
        inspect.signature(names[entry.name]).bind(None)
    except TypeError:
        raise UsageError(f"`{entry.name}` in {file} must take the page, and nothing else. {_SHAPE}") from None
    return JourneyCode(names[entry.name], tuple(text.split("\n")))


def _without_scaffolding(tree: ast.Module) -> ast.Module:
    for scope in (tree, *(each for each in tree.body if isinstance(each, _Function))):
        scope.body = [each for each in scope.body if not _SCAFFOLDING.match(ast.unparse(each))] or [
            ast.Pass()
        ]
    return tree


def _entry(tree: ast.Module) -> _Function | None:
    """`journey`, or else the one function that codegen writes."""
    functions = {each.name: each for each in tree.body if isinstance(each, _Function)}
    recorded = [each for name, each in functions.items() if name == "run" or name.startswith("test_")]
    return functions.get("journey") or (recorded[0] if len(recorded) == 1 else None)


def _takes_page(node: ast.stmt) -> bool:
    return isinstance(node, _Function) and any(each.arg == "page" for each in node.args.args)


def _as_async(function: Any) -> ast.stmt:
    """Codegen leaves `await` out by default, and such a line would silently do nothing."""
    awaiting = _Awaiting(everywhere=not any(isinstance(each, ast.Await) for each in ast.walk(function)))
    function.body = list(map(awaiting.visit, function.body))
    return _retyped(function, ast.AsyncFunctionDef)


def _retyped(node: ast.stmt, kind: type[ast.stmt]) -> ast.stmt:
    return ast.copy_location(kind(**dict(ast.iter_fields(node))), node)


async def _finish(value: Any) -> Any:
    return await value if inspect.iscoroutine(value) else value


class _Awaiting(ast.NodeTransformer):
    """Code that has an `await` of its own may hand coroutines on, so there only whole lines are awaited."""

    def __init__(self, *, everywhere: bool) -> None:
        self._everywhere = everywhere

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, _Function | ast.Lambda | ast.GeneratorExp | ast.ClassDef):
            return node
        self.generic_visit(node)
        match node:
            case ast.With(items=[ast.withitem(context_expr=opened)]) if ".expect_" in ast.unparse(opened):
                return _retyped(node, ast.AsyncWith)
            case ast.Call() if self._everywhere:
                return _awaited(node)
            case ast.Attribute(attr="value", ctx=ast.Load()) if self._everywhere:
                return _awaited(node)
            case ast.Expr(value=ast.Call()) | ast.Assign(value=ast.Attribute(attr="value")):
                node.value = _awaited(node.value)
        return node


def _awaited(node: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Await(ast.Call(ast.Name(_FINISH, ast.Load()), [node], [])), node)
