"""Every view as a file."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.disk import drafting
from webmcp_crawl.survey.data.database import VIEWS, Database, open_database
from webmcp_crawl.survey.data.rows import Rows, write_csv
from webmcp_crawl.survey.store import Night


class FileFormat(StrEnum):
    PARQUET = "parquet"
    CSV = "csv"


def export(nights: Sequence[Night], out: Path, kind: FileFormat, *, overwrite: bool) -> dict[Path, int]:
    """Write one file for each view into `out`. Returns each file with its number of rows."""
    targets = {view: out / f"{view}.{kind}" for view in VIEWS}
    if not overwrite and (taken := next((path for path in targets.values() if path.exists()), None)):
        raise UsageError(f"{taken} already exists. Choose another --out, or pass --overwrite.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        with open_database(nights, writes_to=out.absolute()) as database:
            return {path: _write(database, view, path, kind) for view, path in targets.items()}
    except OSError as error:
        raise UsageError(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from None


def _write(database: Database, view: str, path: Path, kind: FileFormat) -> int:
    with drafting(path) as draft:
        if kind is FileFormat.CSV:
            with draft.open("w", encoding="utf-8", newline="") as file:
                return write_csv(Rows(database, view), file)
        copy = f"COPY (FROM {view}) TO ? (FORMAT parquet, COMPRESSION zstd)"
        [(count,)] = database.execute(copy, [str(draft)]).fetchall()
        return int(count)
