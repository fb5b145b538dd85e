"""Finding a table's header and its one column of sites."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from urllib.parse import urlsplit

from webmcp_crawl.targets.headers import is_aside, is_url_header, mentions_url, words_of
from webmcp_crawl.targets.rows import SAMPLE_ROWS, ListedSite, ListError, Note, Parse, Row, attempt, is_ranked
from webmcp_crawl.targets.urls import hide_credentials
from webmcp_crawl.text.masking import shorten

_NUMBER = re.compile(r"#?[\d.,]+")
_TRAILING_COMMENT = re.compile(r"\s+#.*")


@dataclass(frozen=True, slots=True)
class _Sample:
    """The first rows of a table, and for each the URLs in it by column."""

    rows: list[Row]
    urls: list[dict[int, str]]

    def after(self, header: Row | None) -> "_Sample":
        start = self.rows.index(header) + 1 if header else 0
        return _Sample(self.rows[start:], self.urls[start:])

    def count(self, column: int) -> int:
        return sum(column in urls for urls in self.urls)


def read_table(rows: Iterator[Row], column: str | None, parse: Parse) -> Iterator[ListedSite | Note]:
    """The entry of each row below the header. `column` is a name, or a number from 1."""
    rows = _with_ranks(rows)
    sample = _read_ahead(rows, parse)
    header = _find_header(sample, column)
    body = sample.after(header)
    if column is None and header is None and _is_one_line_of_urls(body):
        yield from (
            ListedSite(row.line, cell) for row in body.rows if not row.comment for cell in row.cells if cell
        )
        return
    if column is None:
        index, rivals = _choose_column(body, header)
        if rivals:
            chosen, others = _describe([index], header, body), _describe(rivals, header, body)
            yield Note(f"read column {chosen}, not {others}. Choose another with --column.")
    else:
        index = _named_column(column, header, body)
    for row, urls in zip(sample.rows[: len(sample.rows) - len(body.rows)], sample.urls, strict=False):
        if index in urls:
            yield ListedSite(row.line, row.cells[index], "above the header")
    for row in chain(body.rows, rows):
        if not row.comment and not (header and row.cells == header.cells):
            yield _entry(row, index, header)
        elif row.comment and index and attempt(parse, row.cell(index)):
            yield Note(f"line {row.line} begins with #, so it is read as a comment and its site is left out.")


def _with_ranks(rows: Iterator[Row]) -> Iterator[Row]:
    first = list(islice(rows, SAMPLE_ROWS))
    if sum(map(is_ranked, first)) <= sum(not row.comment for row in first[1:]):
        return chain(first, rows)
    return (row._replace(comment=False) if is_ranked(row) else row for row in chain(first, rows))


def _read_ahead(rows: Iterator[Row], parse: Parse) -> _Sample:
    sample = _Sample([], [])
    filled = 0
    for row in islice(rows, 100 * SAMPLE_ROWS):
        cells = () if row.comment or row.header else enumerate(row.cells)
        urls = {index: found.url for index, cell in cells if (found := attempt(parse, _uncomment(cell)))}
        sample.rows.append(row)
        sample.urls.append(urls)
        filled += bool(urls)
        if filled == SAMPLE_ROWS:
            break
    return sample


def _uncomment(cell: str) -> str:
    return _TRAILING_COMMENT.sub("", cell) if "#" in cell else cell


def _entry(row: Row, index: int, header: Row | None) -> ListedSite:
    text = _uncomment(row.cell(index))
    if not text:
        # Only one cell is quoted to name the row, since the others may hold passwords.
        return ListedSite(row.line, next(filter(None, row.cells), ""), f"no URL in column {index + 1}")
    overflows = header is not None and any(row.cells[len(header.cells) :])
    if overflows and re.search(r"\w[/?].*[^/]$", text) and re.fullmatch(r"\S+", row.cell(index + 1)):
        return ListedSite(
            row.line,
            ", ".join(row.cells[index : index + 2]),
            "more cells than the header; put the URL in quotes",
        )
    return ListedSite(row.line, text)


def _find_header(sample: _Sample, column: str | None) -> Row | None:
    """The row that names the columns. Whatever stands above it is a title."""
    if sample.rows and sample.rows[0].header:
        return sample.rows[0]
    with_urls = [index for index, urls in enumerate(sample.urls) if urls]
    first = with_urls[0] if with_urls else len(sample.rows)
    used = {index for urls in sample.urls for index in urls}

    def names_the_sites(row: Row) -> bool:
        if row.comment and len(row.cells) == 1:
            return False
        return any(
            (is_url_header(cell) and (index in used or not used)) or (column and _same_name(cell, column))
            for index, cell in enumerate(row.cells)
        )

    above = sample.rows[:first]
    plain = [row for row in above if not row.comment]
    wide = [
        row for row in plain if sum(map(bool, row.cells)) > 1 and not any(map(_NUMBER.fullmatch, row.cells))
    ]
    width = sum(map(bool, sample.rows[first].cells)) if with_urls else 0
    # A title block may cite a URL, such as the list's source.
    below = sample.rows[first + 1 : with_urls[1]] if len(with_urls) > 1 and not wide else []
    named = (row for row in chain(reversed(above), (row for row in below if len(row.cells) > 1)))
    header = next(filter(names_the_sites, named), None)
    return header or (wide[-1] if wide and width > 1 else None)


def _is_one_line_of_urls(body: _Sample) -> bool:
    """Whether the whole list is one row such as `a.example, b.example, c.example`."""
    filled = [(row, urls) for row, urls in zip(body.rows, body.urls, strict=True) if not row.comment]
    return len(filled) == 1 and 1 < len(filled[0][1]) == sum(map(bool, filled[0][0].cells))


def _choose_column(body: _Sample, header: Row | None) -> tuple[int, list[int]]:
    """The column to read, and those with other sites that it was preferred to."""
    counts = {index: body.count(index) for index in sorted({index for urls in body.urls for index in urls})}
    names = header or Row(0, ())
    if not counts:
        return next((index for index, name in enumerate(names.cells) if is_url_header(name)), 0), []
    most = max(counts.values())
    candidates = [
        index
        for index, count in counts.items()
        if 2 * count >= most or (is_url_header(names.cell(index)) and _is_mostly_urls(body, index))
    ]
    likely = [index for index in candidates if not is_aside(names.cell(index))] or candidates
    # A column named just `url` or `domain` beats one named `docs`, but not one named `old_url`.
    if any(words_of(names.cell(index)) in (["url"], ["domain"]) for index in likely):
        likely = [index for index in likely if mentions_url(names.cell(index))]
    chosen = max(likely, key=lambda index: (counts[index], _detail(body, index)))
    rivals = [index for index in candidates if not _same_sites(body, chosen, index)]
    if set(rivals) & set(likely):
        raise ListError(
            f"has more than one column of sites, so it is ambiguous: {_describe(likely, header, body)}. "
            "Choose one with --column NAME or --column NUMBER."
        )
    return chosen, rivals


def _is_mostly_urls(body: _Sample, column: int) -> bool:
    return 2 * body.count(column) > sum(bool(row.cell(column)) for row in body.rows)


def _detail(body: _Sample, column: int) -> tuple[int, int]:
    """How much path and scheme a column gives, so that a full URL is preferred to its domain."""
    schemes = sum("://" in row.cell(column) for row in body.rows)
    return sum(len(urlsplit(urls.get(column, "")).path) for urls in body.urls), schemes


def _same_sites(body: _Sample, chosen: int, other: int) -> bool:
    """Whether `other` only repeats `chosen` or its domain, as Majestic's `IDN_Domain` does."""
    for urls in body.urls:
        if other in urls and urls[other] != urls.get(chosen):
            full, short = urlsplit(urls.get(chosen, "")), urlsplit(urls[other])
            if short.path != "/" or short.query or not f".{full.netloc}".endswith(f".{short.netloc}"):
                return False
    return True


def _same_name(name: str, wanted: str) -> bool:
    return not wanted.isdigit() and bool(name) and words_of(name) == words_of(wanted)


def _named_column(column: str, header: Row | None, body: _Sample) -> int:
    width = max((len(row.cells) for row in chain(body.rows, [header] if header else [])), default=1)
    if re.fullmatch("[0-9]{1,6}", column) and 1 <= int(column) <= width:
        return int(column) - 1
    matches = [index for index, name in enumerate(header.cells if header else ()) if _same_name(name, column)]
    if len(matches) == 1:
        return matches[0]
    problem = "several columns named" if matches else "no column"
    raise ListError(
        f"has {problem} {column!r}. Give --column one of these, by name or number: "
        f"{_describe(range(width), header, body)}."
    )


def _describe(columns: Sequence[int], header: Row | None, body: _Sample) -> str:
    """Each column by number, and by its name or else its first value."""
    rows = [row for row in chain([header] if header else [], body.rows) if row is header or not row.comment]

    def label(index: int) -> str:
        return hide_credentials(next((row.cell(index) for row in rows if row.cell(index)), "empty"))

    return ", ".join(f"{index + 1} ({shorten(label(index), 60)})" for index in columns[:30])
