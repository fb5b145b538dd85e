"""A list file of any format to its entries."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO

from webmcp_crawl.errors import UsageError
from webmcp_crawl.targets.columns import read_table
from webmcp_crawl.targets.delimited import read_delimited
from webmcp_crawl.targets.json_rows import is_json, read_json
from webmcp_crawl.targets.rows import Entry, ListError, Note, Parse, Row, take_text
from webmcp_crawl.targets.unpack import RESAVE, unpack
from webmcp_crawl.text.decoding import NotText, decode_lines

_MARKUP = re.compile(r"\s*<(?:\?xml|!doctype|html|urlset|sitemapindex)\b", re.IGNORECASE)
# The XML parsers report a damaged sheet as a SyntaxError.
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError, SyntaxError)


def read_entries(path: Path, name: str, column: str | None, parse: Parse) -> Iterator[Entry | Note]:
    """The entries of the list at `path`, called `name` in errors. `parse` says what counts as a URL."""
    try:
        with ExitStack() as stack:
            rows, notes = _rows(stack.enter_context(path.open("rb")), column, parse, stack)
            yield from notes
            yield from read_table(rows, column, parse)
    except ListError as error:
        raise UsageError(f"{name} {error}") from None
    except NotText as error:
        raise UsageError(f"{name} {error}. {RESAVE}") from None
    except (OSError, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.strerror:
            raise unreadable(name, error) from None
        raise UsageError(f"{name} is damaged or cut short ({error}). Download or save it again.") from None


def unreadable(name: str, error: OSError) -> UsageError:
    if isinstance(error, FileNotFoundError):
        hint = "Download it first." if "://" in name else "Check the path."
        return UsageError(f"The list {name} does not exist: no such file. {hint}")
    if isinstance(error, IsADirectoryError):
        return UsageError(f"{name} is a folder, not a list. To scan the pages in it, use scan --serve.")
    return UsageError(f"Cannot read {name}: {error.strerror}.")


def _rows(
    file: IO[bytes], column: str | None, parse: Parse, stack: ExitStack
) -> tuple[Iterator[Row], list[Note]]:
    stream, is_workbook = unpack(file, stack)
    if is_workbook:
        # openpyxl takes longer to import than most lists take to read.
        from webmcp_crawl.targets.workbook import read_workbook

        return read_workbook(stream, parse, stack)
    rest = decode_lines(stream)
    first = list(take_text(rest, 1 << 14))
    head, lines = "".join(first), chain(first, rest)
    if _MARKUP.match(head):
        raise ListError("is HTML or XML, not a list. For a sitemap, give its URL to scan --sitemap.")
    if is_json(head):
        return read_json(lines), []
    return read_delimited(lines, parse, table=column is not None)
