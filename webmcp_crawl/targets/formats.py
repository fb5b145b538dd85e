"""A list file of any format to the sites that it lists."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain

from webmcp_crawl.targets.columns import read_table
from webmcp_crawl.targets.delimited import read_delimited
from webmcp_crawl.targets.input_file import InputFile
from webmcp_crawl.targets.json_rows import is_json, read_json
from webmcp_crawl.targets.rows import ListedSite, ListError, Note, Parse, take_text
from webmcp_crawl.text.decoding import decode_lines

_MARKUP = re.compile(r"\s*<(?:\?xml|!doctype|html|urlset|sitemapindex)\b", re.IGNORECASE)


def read_list(file: InputFile, column: str | None, parse: Parse) -> Iterator[ListedSite | Note]:
    """The sites of a list, and notes on how it was read. `parse` says what counts as a URL."""
    with file.unpacked() as (stream, is_workbook), ExitStack() as stack:
        if is_workbook:
            # openpyxl takes longer to import than most lists take to read.
            from webmcp_crawl.targets.workbook import read_workbook

            rows, notes = read_workbook(stream, parse, stack)
        else:
            # A column of names may be in any code page, and a URL with a damaged letter is a bad row.
            rest = decode_lines(stream, strict=False)
            first = list(take_text(rest, 1 << 14))
            head, lines = "".join(first), chain(first, rest)
            if _MARKUP.match(head):
                raise ListError("is HTML or XML, not a list. For a sitemap, give its URL to scan --sitemap.")
            if is_json(head):
                rows, notes = read_json(lines), []
            else:
                rows, notes = read_delimited(lines, parse, table=column is not None)
        yield from notes
        yield from read_table(rows, column, parse)
