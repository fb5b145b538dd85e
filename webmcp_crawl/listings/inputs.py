"""The inputs of `lint` as one stream of page records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from webmcp_crawl.errors import UsageError
from webmcp_crawl.listings.json_values import BadLine, JsonValue, json_values
from webmcp_crawl.listings.saved_tools import Found, ListRequest, ListResult, SavedTool, saved_tools
from webmcp_crawl.listings.source_files import is_source
from webmcp_crawl.listings.source_tree import covered, source_listing, source_listings
from webmcp_crawl.normalize import normalize_page, normalize_text, normalize_tool
from webmcp_crawl.records import limits
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.tool import Source, Tool
from webmcp_crawl.targets.input_file import InputFile
from webmcp_crawl.text.decoding import NotText, decode_lines

_EXPECTED = (
    "Give a run folder, source code, a JSON array of tools, an MCP tools/list result, or JSON Lines of tools."
)


@dataclass(slots=True)
class _ToolList:
    """The tools of one server, page or array, which may be spread over many lines."""

    tools: list[Tool] = field(default_factory=list)
    # The `nextCursor` of the latest result.
    cursor: object = None
    # Each of these says where a page is missing: the one after the latest result, or one before it.
    unfinished: str | None = None
    skipped: str | None = None

    def turn_page(self, step: ListRequest | ListResult, label: str) -> None:
        place = f"{label}, line {step.line}"
        if isinstance(step, ListResult):
            self.cursor = step.next_cursor
            more = f"{place}: nextCursor says that the server has more tools; save every page in this file"
            self.unfinished = None if self.cursor is None else more
        elif step.cursor is not None and step.cursor != self.cursor:
            self.skipped = f"{place}: the page of tools before this request is missing"


class Inputs:
    """Run folders, source code and files of tools; `-` is standard input.

    A listing's address leaves the file's name out where it can, so that `old.json` serves as the baseline
    of `new.json`. Each finding's `source` has the file and line.
    """

    def __init__(self, names: Sequence[str], warn: Callable[[str], None], root: Path | None = None) -> None:
        self._names = list(dict.fromkeys(name if name == "-" else Path(name).as_posix() for name in names))
        self._warn = warn
        self._groups: defaultdict[str, _ToolList] = defaultdict(_ToolList)
        self._lone: Counter[str] = Counter()
        self._root = root
        self._sources = [Path(name) for name in self._names if _is_source_code(Path(name))]
        self._names = [name for name in self._names if Path(name) not in self._sources]
        for name in self._names:
            if Path(name).is_dir():
                RunFolder.open(Path(name))
            elif name != "-" and not Path(name).exists():
                scan = " To check a live page, use: webmcp-crawl scan URL" if name.startswith("http") else ""
                raise UsageError(f"{name} does not exist. {_EXPECTED}{scan}")

    def runs(self) -> list[Run]:
        """How the run folders among the inputs were made."""
        folders = (RunFolder(Path(name)) for name in self._names if Path(name).is_dir())
        return [run for folder in folders if (run := folder.run())]

    @cached_property
    def source_listings(self) -> list[Page]:
        return source_listings(self._sources, self._root) if self._sources else []

    def emptied(self, files: Iterable[str]) -> list[Page]:
        """Records for those of `files` that once defined tools, are among the inputs, and define none now."""
        listed = {page.url for page in self.source_listings}
        gone = covered(self._sources, self._root, files) if self._sources else []
        return [source_listing(file) for file in gone if file not in listed]

    def pages(self) -> Iterator[Page]:
        """Normalized records. Those of servers and arrays come last: any later line may add to them."""
        for page in self.source_listings:
            if not page.inspected:
                self._warn(f"{page.url} was not read in full: {page.reason}.")
            yield _within_limits(page)
        for name in self._names:
            if Path(name).is_dir():
                yield from map(normalize_page, RunFolder(Path(name)).pages())
            else:
                yield from self._file(name)
        for address, group in self._groups.items():
            page = _listing(address, group.tools)
            if reason := group.skipped or group.unfinished:
                self._warn(f"{reason}.")
                page = replace(page, status="partial", cause="paginated", reason=reason)
            yield page

    def _file(self, name: str) -> Iterator[Page]:
        label = "stdin" if name == "-" else normalize_text(name)
        faults: list[BadLine] = []
        readable = False
        for found in _read(name):
            if isinstance(found, BadLine):
                faults.append(found)
                continue
            readable |= not isinstance(found, ListRequest)
            if isinstance(found, ListRequest | ListResult):
                self._group(found.group, label).turn_page(found, label)
            elif isinstance(found, Page):
                yield normalize_page(found)
            elif page := self._place(found, label):
                yield page
        if not readable:
            cause = f", line {faults[0].line}: {faults[0].cause}" if faults else " is empty"
            raise UsageError(f"{label}{cause}. {_EXPECTED}")
        for fault in faults:
            reason = normalize_text(f"{label}, line {fault.line}: {fault.cause}")
            self._warn(f"{reason}.")
            url = f"{label}#L{fault.line}"
            yield Page(kind="listing", url=url, status="failed", reason=reason, cause="unreadable")

    def _place(self, entry: SavedTool, label: str) -> Page | None:
        """File a tool with its group, or return the page that it makes alone."""
        source = Source(url=label, line=entry.line)
        tools = [] if entry.tool is None else [replace(normalize_tool(entry.tool), source=source)]
        if entry.group or entry.listed:
            self._group(entry.group, label).tools.extend(tools)
            return None
        # The name is masked already, and stored fingerprints depend on this very cut.
        address = f"tool:{tools[0].name[:200]}"
        self._lone[address] += 1
        return _listing(address if self._lone[address] == 1 else f"{address}#{self._lone[address]}", tools)

    def _group(self, name: str | None, label: str) -> _ToolList:
        return self._groups[normalize_text(name or f"listing:{label if len(self._names) > 1 else 'input'}")]


def _is_source_code(path: Path) -> bool:
    if not path.is_dir():
        return is_source(path) and path.is_file()
    # A run that has lost its records must not pass as a folder without tools.
    folder = RunFolder(path)
    return not any(file.exists() for file in (folder.pages_file, folder.findings_file, folder.run_file))


def _listing(address: str, tools: list[Tool]) -> Page:
    return _within_limits(Page(kind="listing", url=address, status="ok", tools=tuple(tools)))


def _within_limits(page: Page) -> Page:
    tools = tuple(map(limits.cut_tool, page.tools))
    if tools == page.tools:
        return page
    return replace(page, tools=tools, status="partial", cause="limit", reason=limits.TEXT_CUT)


def _read(name: str) -> Iterator[Found]:
    with InputFile(name, f"That is not JSON text. {_EXPECTED}").unpacked() as (stream, is_workbook):
        if is_workbook:
            raise NotText("is a workbook")
        for value in json_values(decode_lines(stream)):
            yield from saved_tools(value) if isinstance(value, JsonValue) else [value]
