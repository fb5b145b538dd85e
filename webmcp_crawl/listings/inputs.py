"""The inputs of `lint` as one stream of page records."""

import lzma
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO

from webmcp_crawl.errors import UsageError
from webmcp_crawl.listings.entries import Cursor, Entry, entries
from webmcp_crawl.listings.json_values import Fault, Value, json_values
from webmcp_crawl.normalize import normalize_page, normalize_text, normalize_tool
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.tool import Source, Tool
from webmcp_crawl.targets.rows import ListError
from webmcp_crawl.targets.unpack import unpack
from webmcp_crawl.text.decoding import NotText, decode_lines
from webmcp_crawl.text.masking import mask

_EXPECTED = "Give a run folder, a JSON array of tools, an MCP tools/list result, or JSON Lines of tools."


class Inputs:
    """Run folders and files of tools; `-` is standard input.

    A listing's address leaves the file's name out where it can, so that `old.json` serves as the baseline
    of `new.json`. Each finding's `source` has the file and line.
    """

    def __init__(self, names: Sequence[str], warn: Callable[[str], None]) -> None:
        self._names = list(dict.fromkeys(name if name == "-" else Path(name).as_posix() for name in names))
        self._warn = warn
        self._groups: dict[str, list[Tool]] = {}
        self._lone: Counter[str] = Counter()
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

    def pages(self) -> Iterator[Page]:
        """Normalized records. Those of servers and arrays come last: any later line may add to them."""
        for name in self._names:
            if Path(name).is_dir():
                yield from map(normalize_page, RunFolder(Path(name)).pages())
            else:
                yield from self._file(name)
        for address, tools in self._groups.items():
            yield _listing(address, tools)

    def _file(self, name: str) -> Iterator[Page]:
        label = "stdin" if name == "-" else normalize_text(name)
        faults: list[Fault] = []
        readable = False
        for found in _read(name, label):
            if isinstance(found, Fault):
                faults.append(found)
                continue
            readable = True
            if isinstance(found, Cursor):
                self._warn(f"{label}, line {found.line}: nextCursor says that the server has more tools.")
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

    def _place(self, entry: Entry, label: str) -> Page | None:
        """File a tool with its group, or return the page that it makes alone."""
        source = Source(url=label, line=entry.line)
        tools = [] if entry.tool is None else [replace(normalize_tool(entry.tool), source=source)]
        if entry.group or entry.listed:
            address = entry.group or f"listing:{label if len(self._names) > 1 else 'input'}"
            self._groups.setdefault(normalize_text(address), []).extend(tools)
            return None
        address = mask(f"tool:{tools[0].name[:200]}")
        self._lone[address] += 1
        return _listing(address if self._lone[address] == 1 else f"{address}#{self._lone[address]}", tools)


def _listing(address: str, tools: list[Tool]) -> Page:
    return Page(kind="listing", url=address, status="ok", tools=tuple(tools))


def _read(name: str, label: str) -> Iterator[Entry | Page | Cursor | Fault]:
    try:
        with ExitStack() as stack:
            stream, is_workbook = unpack(stack.enter_context(_seekable(name)), stack)
            if is_workbook:
                raise ListError("is a workbook")
            for value in json_values(decode_lines(stream)):
                yield from entries(value) if isinstance(value, Value) else [value]
    except (ListError, NotText) as error:
        raise UsageError(f"{label} is not JSON text: it {str(error).split('. ')[0]}. {_EXPECTED}") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise UsageError(f"Cannot read {label}: {getattr(error, 'strerror', None) or error}.") from None


@contextmanager
def _seekable(name: str) -> Iterator[IO[bytes]]:
    if name == "-" and sys.stdin is None:
        raise UsageError("Standard input is closed. Pipe tools in, or name a file.")
    with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as stream:
        if name != "-" and stream.seekable():
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy
