"""An in-memory DuckDB whose views read the nights' own files."""

import contextlib
import glob
import os
import tempfile
from collections.abc import Iterator, Sequence
from datetime import date
from importlib.resources import files
from pathlib import Path

import duckdb

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.disk import explaining_disk_faults, replace_lines
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.lines import RecordLines
from webmcp_crawl.survey.store import Night, Store, parse_date, stamp
from webmcp_crawl.text.origins import site_of

VIEWS = ("nights", "pages", "tools", "unreached", "frames", "reach", "findings", "changes")
Database = duckdb.DuckDBPyConnection

_THREADS = 4
_MEMORY = 1200 * 2**20
# DuckDB must be told the longest line, and each thread keeps buffers of several times that.
_ORDINARY_LINE = 8 * 2**20


def nights_at(path: Path) -> list[Night]:
    """A store's nights; or a single run folder, as the night on which it started."""
    folder = RunFolder(path)
    if not folder.pages_file.is_file():
        return Store.open(path).nights()
    with contextlib.suppress(UsageError):
        return [Night(parse_date(path.resolve().name), folder)]
    run = folder.run()
    day = parse_date(run.started_at[:10]) if run else date.fromtimestamp(folder.pages_file.stat().st_mtime)
    return [Night(day, folder)]


def script(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


@contextlib.contextmanager
def open_database(nights: Sequence[Night], *, writes_to: Path | None = None) -> Iterator[Database]:
    """The views over `nights`. No other file can be read, and no extension fetched or loaded."""
    with tempfile.TemporaryDirectory(prefix="webmcp-crawl-") as scratch:
        stored = _files_of(nights, Path(scratch))
        longest = max(_line_bound(path) for paths in stored.values() for path in paths)
        settings: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": f"{max(_MEMORY, 24 * longest)} bytes",
            "threads": min(_THREADS, os.cpu_count() or 1) if longest < 4 * _ORDINARY_LINE else 1,
            "temp_directory": scratch,
        }
        with duckdb.connect(config=settings) as database:
            try:
                readable = _name_files(database, stored)
                database.execute("SET VARIABLE longest_line = ?", [longest])
                _define_views(database, nights)
                database.execute("SET enable_progress_bar = false")
                database.execute("SET allowed_paths = ?", [readable])
                database.execute("SET allowed_directories = ?", [[str(writes_to or scratch)]])
                database.execute("SET enable_external_access = false")
                database.execute("SET lock_configuration = true")
                yield database
            except duckdb.Error as error:
                # What follows points into our own statement, not the user's.
                raise UsageError(str(error).partition("\n\nLINE ")[0].strip()) from None


def _files_of(nights: Sequence[Night], scratch: Path) -> dict[str, list[Path]]:
    # `read_json` refuses an empty list of files.
    nothing = scratch / "nothing.jsonl"
    nothing.touch()
    stored = {kind: [nothing] for kind in ("pages", "findings", "changes")}
    for night in nights:
        for path in _checked_files(night, scratch / night.date.isoformat()):
            stored[path.stem].append(path.absolute())
    return stored


def _checked_files(night: Night, copies: Path) -> list[Path]:
    """The night's files. One with repeats, a torn last line or a byte-order mark is copied without them."""
    folder, run = night.folder, night.folder.run()
    wanted = [folder.page_lines()]
    if folder.findings_file.is_file() or (run and run.finding_count):
        wanted.append(folder.finding_lines())
    if night.changes_file.is_file():
        wanted.append(RecordLines(night.changes_file))
    paths = [lines.path for lines in wanted]
    # The check reads every line, so a store remembers the nights that passed it.
    note, state = Store(folder.path.parent).cache / f"checked-{night.date}", stamp(folder.run_file, *paths)
    with contextlib.suppress(OSError):
        if note.read_bytes() == state.encode():
            return paths
    checked = [lines.path if lines.check() else _copy(lines, copies) for lines in wanted]
    if checked == paths and folder.path.name == night.date.isoformat():
        with contextlib.suppress(OSError):
            note.write_text(state)
    return checked


def _copy(lines: RecordLines, folder: Path) -> Path:
    with explaining_disk_faults("Put that right and run this again."):
        folder.mkdir(exist_ok=True)
        replace_lines(folder / lines.path.name, (line.text for line in lines))
    return folder / lines.path.name


def _line_bound(path: Path) -> int:
    """No line is longer than this. A long one must span one of the points probed, so little is read."""
    longest_rest = 0
    with path.open("rb") as file:
        for start in range(0, path.stat().st_size, _ORDINARY_LINE):
            if start >= file.tell():
                file.seek(start)
                longest_rest = max(longest_rest, len(file.readline()))
    return _ORDINARY_LINE + longest_rest


def _name_files(database: Database, stored: dict[str, list[Path]]) -> list[str]:
    """Tell the views their files. Returns the paths that DuckDB must be allowed to read."""
    readable = []
    for kind, paths in stored.items():
        patterns = [glob.escape(str(path)) for path in paths]
        database.execute(f"SET VARIABLE {kind}_files = ?", [patterns])
        readable += [*map(str, paths), *patterns]
    return readable


def _define_views(database: Database, nights: Sequence[Night]) -> None:
    database.execute("SET VARIABLE only_night = ?::DATE", [nights[0].date if len(nights) == 1 else None])
    database.create_function("site_of", site_of, ["VARCHAR"], "VARCHAR")
    database.execute(script("records.sql"))
    database.execute(script("views.sql"))
    rows = [_row(night) for night in nights]
    database.executemany("INSERT INTO stored.nights VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _row(night: Night) -> tuple[object, ...]:
    if (run := night.folder.run()) is None:
        return (night.date, *[None] * 10)
    progress = (run.state, run.started_at, run.finished_at, run.left)
    versions = (run.product_version, run.rules_version, run.browser_version)
    return (night.date, *progress, *versions, run.list_hash, run.judge or "built-in", run.audit_share)
