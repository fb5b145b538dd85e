"""The result of a query as a table, CSV or JSON Lines. Page text stays text in each."""

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TextIO

from rich.cells import cell_len

from webmcp_crawl.errors import UsageError
from webmcp_crawl.survey.data.database import VIEWS, Database
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.visible import inert_cell, inert_json, visible

_BATCH = 2000
_WIDEST_PADDING = 60
_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d, ]+\)")


@dataclass(frozen=True, slots=True)
class Rows:
    """A table or view, read as a stream."""

    database: Database
    name: str

    def columns(self) -> dict[str, bool]:
        """Each column's name, and whether it holds numbers."""
        described = self.database.execute(f"DESCRIBE {self.name}").fetchall()
        return {name: bool(_NUMERIC.fullmatch(kind)) for name, kind, *_ in described}

    def as_text(self) -> Iterator[tuple[str | None, ...]]:
        return self._fetch(f"SELECT COLUMNS(*)::VARCHAR FROM {self.name}")

    def as_json(self) -> Iterator[str]:
        return (line for (line,) in self._fetch(f"SELECT to_json(struct_pack(*COLUMNS(*))) FROM {self.name}"))

    def _fetch(self, query: str) -> Iterator[tuple[Any, ...]]:
        self.database.execute(query)
        while batch := self.database.fetchmany(_BATCH):
            yield from batch


def select(database: Database, sql: str) -> Rows:
    """Run one statement that only reads, to its end: an error must not follow half a result."""
    kinds = [statement.type.name for statement in database.extract_statements(sql)]
    if kinds == ["SELECT"]:
        database.execute("CREATE TEMP TABLE result AS FROM query(?)", [sql])
    elif kinds == ["MULTI"]:
        # A PIVOT, which `query` does not take. Anything that writes is a syntax error here.
        database.execute(f"CREATE TEMP TABLE result AS {sql}")
    else:
        raise UsageError(
            f"Give one SELECT statement over the views {', '.join(VIEWS)}. To write files, use export."
        )
    return Rows(database, "result")


def write_table(rows: Rows, out: TextIO) -> None:
    """Columns are sized by the first rows, so that any number of them can stream."""
    columns = rows.columns()
    header = [visible(name) for name in columns]
    lines = (["NULL" if cell is None else visible(mask(cell)) for cell in row] for row in rows.as_text())
    first = list(itertools.islice(lines, _BATCH))
    widths = [min(_WIDEST_PADDING, max(map(cell_len, column))) for column in zip(header, *first, strict=True)]
    for line in itertools.chain([header, ["-" * width for width in widths]], first, lines):
        cells = (_pad(*column) for column in zip(line, widths, columns.values(), strict=True))
        out.write("  ".join(cells).rstrip() + "\n")


def write_csv(rows: Rows, out: TextIO) -> int:
    """Returns the number of rows."""
    columns = rows.columns()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(inert_cell, columns))
    count = 0
    for row in rows.as_text():
        cells = zip(row, columns.values(), strict=True)
        writer.writerow([cell if number or cell is None else inert_cell(cell) for cell, number in cells])
        count += 1
    return count


def write_json_lines(rows: Rows, out: TextIO) -> None:
    for line in rows.as_json():
        out.write(inert_json(mask(line)) + "\n")


def _pad(text: str, width: int, right: bool) -> str:
    space = " " * (width - cell_len(text))
    return space + text if right else text + space
