"""What every list format is read into."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from webmcp_crawl.targets.target import Target

# How many rows are read ahead to find the separator and the URL column.
SAMPLE_ROWS = 200

# A spreadsheet's error values, such as `#N/A` and `#DIV/0!`, begin like a comment.
COMMENT_MARK = re.compile(r"#(?!N/A\b|[A-Z/0]{3,8}[!?](?:$|[\"',;|\t]))")

Parse = Callable[[str], Target]


class ListError(Exception):
    """A list that cannot be read. The message goes on from the list's name: "is empty"."""


class Row(NamedTuple):
    """A line of text, a row of a sheet or an item of an array."""

    line: int
    cells: Sequence[str]
    # A comment is never read as a site, but it may be the header, as in `# rank,domain`.
    comment: bool = False
    # The format itself says that these are the columns' names.
    header: bool = False

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class ListedSite(NamedTuple):
    """The text that should be a URL; with a `fault`, a row in which none can be singled out."""

    line: int
    text: str
    fault: str | None = None

    def target(self, parse: Parse) -> Target:
        """A ValueError says why the row gives none."""
        if self.fault:
            raise ValueError(self.fault)
        return parse(self.text)


class Note(NamedTuple):
    """A choice made in reading a list, which its owner may want to make otherwise."""

    text: str


def attempt(parse: Parse, text: str) -> Target | None:
    try:
        return parse(text)
    except ValueError:
        return None


def take_text(lines: Iterator[str], size: int) -> Iterator[str]:
    """The next lines, until they hold `size` characters."""
    while size > 0 and (line := next(lines, None)) is not None:
        size -= len(line)
        yield line


def is_ranked(row: Row) -> bool:
    """`#3,example.com` is a row commented out among others, but a rank where most rows are written so."""
    return row.comment and len(row.cells) > 1 and row.cells[0][1:].isdigit()
