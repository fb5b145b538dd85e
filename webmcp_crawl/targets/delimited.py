"""Lines of text to rows: one site to a line, or a table with any common separator."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from webmcp_crawl.targets.headers import is_url_header
from webmcp_crawl.targets.rows import (
    COMMENT_MARK,
    SAMPLE_ROWS,
    ListError,
    Note,
    Parse,
    Row,
    attempt,
    is_ranked,
)

_Line = tuple[int, str]

_SPACES = " "
_SEPARATORS = ("\t", ",", ";", "|", _SPACES)
_MAX_LINES_IN_A_CELL = 100
# Markdown's fences and rules count as comments too. `//example.com` does not, since it is a URL.
_COMMENT = re.compile(rf'\s*(?:"?{COMMENT_MARK.pattern}|//\s|//$|```\w*$|[+|: ]*[-=]{{3}}[-=+|: ]*$)')
_TRAILING_COMMENT = re.compile(r"\s(?:#|//\s).*")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
# Excel states the separator in a first line such as `sep=;`.
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)


class _SeparatorFit(NamedTuple):
    # The separator cannot be part of the URLs.
    certain: bool
    rows: int
    headed: bool


def read_delimited(text: Iterator[str], parse: Parse, *, table: bool) -> tuple[Iterator[Row], list[Note]]:
    """The rows of a text. With `table`, a separator is one even where it could be part of a URL."""
    lines = _numbered(text)
    sample = _read_ahead(lines)
    if sample and (declared := _DECLARATION.fullmatch(sample[0][1])):
        return _split(chain(sample[1:], lines), declared[1]), []
    separator, certain = _find_separator(sample, parse)
    if certain or table:
        return _split(chain(sample, lines), separator), []
    doubt = f"every URL has a {separator!r}, read as part of it. If it separates columns, add --column 1."
    return _split(chain(sample, lines), None), [Note(doubt)]


def _numbered(text: Iterator[str]) -> Iterator[_Line]:
    for number, line in enumerate(text, 1):
        if len(line) > 1_000_000:
            raise ListError(f"has over a million characters on line {number}. Put one site on each line.")
        yield number, line.removesuffix("\n")


def _read_ahead(lines: Iterator[_Line]) -> list[_Line]:
    """Enough lines to judge by, however long the comments at the top are."""
    sample: list[_Line] = []
    filled = 0
    for line in islice(lines, 100 * SAMPLE_ROWS):
        if sample or line[1].strip():
            sample.append(line)
        filled += bool(line[1].strip()) and not _COMMENT.match(line[1])
        if filled == SAMPLE_ROWS:
            break
    return sample


def _find_separator(sample: list[_Line], parse: Parse) -> tuple[str | None, bool]:
    """The separator of most rows that hold a URL, if any, and whether it surely is one."""
    whole = {row.line for row in _split(sample, None) if not row.comment and attempt(parse, row.cells[0])}
    scores = {
        separator: score for separator in _SEPARATORS if (score := _score(sample, separator, whole, parse))
    }
    if not scores:
        return None, True
    best = max(scores, key=scores.__getitem__)
    return best, scores[best].certain


def _score(sample: list[_Line], separator: str, whole: set[int], parse: Parse) -> _SeparatorFit | None:
    """How well `separator` makes a table of the sample. `whole` are the lines that are URLs unsplit."""
    rows = [row for row in _split(sample, separator) if len(row.cells) > 1]
    listed = [row for row in rows if not row.comment or is_ranked(row)]
    hits = [row for row in listed if any(attempt(parse, cell) for cell in row.cells)]
    if not hits:
        return (
            _SeparatorFit(True, 0, True)
            if not whole and any(_is_header(row, separator) for row in rows)
            else None
        )
    if separator == _SPACES and not _is_aligned(hits, parse):
        return None
    headed = any(row.line < hits[0].line and _is_header(row, separator) for row in rows)
    certain = headed or any(row.line not in whole or _ends_after_url(row) for row in hits)
    unsplit = len(whole - {row.line for row in hits})
    # No URL holds a tab, so a few rows with one are enough.
    if not headed and separator != "\t" and unsplit >= (len(hits) if certain else 1):
        return None
    # Any other separator beats spaces, which also follow commas and stand in names.
    return _SeparatorFit(certain, len(hits) * (1 if separator == _SPACES else 2), headed)


def _is_header(row: Row, separator: str) -> bool:
    # "My sites" is a title, and "# the site, as listed" a comment.
    return separator != _SPACES and not row.comment and any(map(is_url_header, row.cells))


def _is_aligned(rows: list[Row], parse: Parse) -> bool:
    """Whether spaces set off a URL at the start of each row, or after a rank, and not one amid prose."""
    return all(attempt(parse, row.cells[row.cells[0].lstrip("#").isdigit()]) for row in rows)


def _ends_after_url(row: Row) -> bool:
    first, second = row.cells[:2]
    return first.endswith("/") or not second or second.lower().startswith(("http://", "https://"))


def _split(lines: Iterable[_Line], separator: str | None) -> Iterator[Row]:
    rest = iter(lines)
    ahead: deque[_Line] = deque()
    while line := (ahead.popleft() if ahead else next(rest, None)):
        number, text = line
        comment = bool(_COMMENT.match(text))
        if separator is None or separator == _SPACES:
            text = text.strip() if comment else _BULLET.sub("", _TRAILING_COMMENT.sub("", text).strip())
            cells = text.split() if separator else [text.rstrip(",;") if text.strip(',;"') else ""]
        elif '"' in text and not comment:
            cells = _quoted_cells(text, separator, ahead, rest)
        else:
            cells = text.split(separator)
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield Row(number, cells, comment)


def _quoted_cells(text: str, separator: str, ahead: deque[_Line], rest: Iterator[_Line]) -> list[str]:
    """A quoted cell may span lines, but a stray quote must not swallow the rows after it."""

    def following() -> Iterator[str]:
        yield text + "\n"
        for index in range(_MAX_LINES_IN_A_CELL):
            if index == len(ahead):
                ahead.extend(islice(rest, 1))
            if index == len(ahead):
                return
            yield ahead[index][1] + "\n"

    reader = csv.reader(following(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return _loosely_quoted_cells(text, separator)
    for _ in range(reader.line_num - 1):
        ahead.popleft()
    return cells


def _loosely_quoted_cells(text: str, separator: str) -> list[str]:
    if text.count('"') % 2 == 0 and len(text) < csv.field_size_limit():
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    return text.replace('"', "").split(separator)
