"""A project's source code as listings: one for each file that defines tools."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from webmcp_crawl.code.definitions import find_definitions
from webmcp_crawl.code.module import Module
from webmcp_crawl.code.parsing import parse_file
from webmcp_crawl.errors import UsageError
from webmcp_crawl.listings.source_files import UnreadPath, repository_of, source_files
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records.page import Page, Status
from webmcp_crawl.records.tool import Tool

_CPU_SECONDS = 300.0


def source_listings(paths: Sequence[Path], root: Path | None) -> list[Page]:
    """Reads folders and files together, so that a constant is followed from one to another.

    A record's address is the file's path from `root`, or else from the repository or the folder itself.
    """
    tops = [path.resolve() for path in paths]
    base = root.resolve() if root else _base(tops)
    if outside := next(
        (path for path, top in zip(paths, tops, strict=True) if not top.is_relative_to(base)), None
    ):
        raise UsageError(f"{outside} is outside --source-root {root}. Name a folder that holds it.")
    modules: dict[str, Module] = {}
    pages = []
    for found in (each for top in tops for each in _files(top)):
        if isinstance(found, UnreadPath):
            pages.append(_unread(found.path.relative_to(base).as_posix(), found.reason))
        else:
            name = found.relative_to(base).as_posix()
            modules[name] = parse_file(base, name)
    if not modules and not pages:
        raise UsageError(
            f"{paths[0]} is no run folder, and has no JavaScript, TypeScript or HTML of its own. "
            "Dependencies, tests and builds are left out; for a build, use: webmcp-crawl scan --serve DIR"
        )
    defined = find_definitions(modules.values(), seconds=_CPU_SECONDS)
    tools: dict[str, list[Tool]] = defaultdict(list)
    for tool in (*defined.tools, *defined.unnamed):
        tools[tool.source.url if tool.source else ""].append(tool)
    unread = {each.url: each.reason for each in defined.unread}
    for name in sorted(tools.keys() | unread.keys()):
        found_in = tuple(tools.get(name, ()))
        if name in unread:
            pages.append(_unread(name, f"it {unread[name]}", found_in))
        else:
            pages.append(source_listing(name, found_in))
    return list(map(normalize_page, pages))


def covered(paths: Sequence[Path], root: Path | None, addresses: Iterable[str]) -> list[str]:
    """The addresses that are, or were, files below `paths`."""
    tops = [path.resolve() for path in paths]
    base = root.resolve() if root else _base(tops)
    return [name for name in addresses if any((base / name).is_relative_to(top) for top in tops)]


def source_listing(name: str, tools: tuple[Tool, ...] = ()) -> Page:
    return Page(kind="listing", url=name, status="ok", code_searched=True, tools=tools)


def _unread(name: str, reason: str, tools: tuple[Tool, ...] = ()) -> Page:
    status: Status = "partial" if tools else "failed"
    return Page(kind="listing", url=name, status=status, cause="unreadable", reason=reason, tools=tools)


def _files(top: Path) -> Iterator[Path | UnreadPath]:
    return source_files(top) if top.is_dir() else iter([top])


def _base(tops: Sequence[Path]) -> Path:
    folders = [top if top.is_dir() else top.parent for top in tops]
    shared = next(f for f in (folders[0], *folders[0].parents) if all(t.is_relative_to(f) for t in folders))
    return repository_of(shared) or shared
