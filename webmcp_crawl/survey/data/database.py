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
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.survey.store import Night, Store, parse_date
from webmcp_crawl.text.origins import site_of

VIEWS = ("nights", "pages", "tools", "frames", "reach", "findings", "changes")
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
    stored = _files_of(nights)
    longest = max((_line_bound(path) for paths in stored.values() for path in paths), default=_ORDINARY_LINE)
    with tempfile.TemporaryDirectory(prefix="webmcp-crawl-") as scratch:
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
                readable = _name_files(database, stored, Path(scratch))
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


def _files_of(nights: Sequence[Night]) -> dict[str, list[Path]]:
    kinds = {
        "pages": [night.folder.pages_file for night in nights],
        "findings": [night.folder.findings_file for night in nights],
        "changes": [night.changes_file for night in nights],
    }
    return {kind: [path for path in paths if path.is_file()] for kind, paths in kinds.items()}


def _line_bound(path: Path) -> int:
    """No line is longer than this. A long one must span one of the points probed, so little is read."""
    longest_rest = 0
    with path.open("rb") as file:
        for start in range(0, path.stat().st_size, _ORDINARY_LINE):
            if start >= file.tell():
                file.seek(start)
                longest_rest = max(longest_rest, len(file.readline()))
    return _ORDINARY_LINE + longest_rest


def _name_files(database: Database, stored: dict[str, list[Path]], scratch: Path) -> list[str]:
    # `read_json` refuses an empty list of files.
    nothing = scratch / "nothing.jsonl"
    nothing.touch()
    readable = []
    for kind, paths in stored.items():
        states = {str(path.absolute()): _is_torn(path) for path in paths}
        for prefix, wanted in (("whole", False), ("torn", True)):
            names = [name for name, torn in states.items() if torn is wanted] or [str(nothing)]
            patterns = [glob.escape(name) for name in names]
            database.execute(f"SET VARIABLE {prefix}_{kind} = ?", [patterns])
            readable += names + patterns
    return readable


def _is_torn(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
        return file.read(1) not in (b"", b"\n")


def _define_views(database: Database, nights: Sequence[Night]) -> None:
    database.execute("SET VARIABLE only_night = ?::DATE", [nights[0].date if len(nights) == 1 else None])
    database.create_function("site_of", site_of, ["VARCHAR"], "VARCHAR")
    database.execute(script("records.sql"))
    database.execute(script("views.sql"))
    database.executemany("INSERT INTO stored.nights VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", map(_row, nights))


def _row(night: Night) -> tuple[object, ...]:
    if (run := night.folder.run()) is None:
        return (night.date, *[None] * 8)
    progress = (run.state, run.started_at, run.finished_at, run.left)
    return (night.date, *progress, run.product_version, run.rules_version, run.browser_version, run.list_hash)
