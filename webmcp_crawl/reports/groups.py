"""Counting findings that are the same on many pages. The counts are kept on disk, so memory stays flat."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from importlib.resources import files

import orjson

from webmcp_crawl.records import codec
from webmcp_crawl.records.finding import Finding


@dataclass(frozen=True, slots=True)
class RecurringFinding:
    """A finding, and the number of pages that have it."""

    finding: Finding
    pages: int


def digest(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts)).hexdigest()[:32]


def cause_key(finding: Finding) -> str:
    """The same words about the same tool count as one finding, on whichever page or site."""
    file = finding.source and finding.source.file
    said = finding.rule, finding.severity, finding.tool, finding.path, finding.message, finding.evidence
    return digest(*said, finding.fix, finding.baseline, file)


def weigh(*ranks: int) -> int:
    """One number that sorts as the given ranks, each below ten, do in turn."""
    return int("".join(str(int(rank)) for rank in ranks))


def heaviest(
    findings: Iterable[tuple[str, int, Finding]], limit: int
) -> tuple[list[RecurringFinding], Counter[int]]:
    """Group findings by their keys: the `limit` heaviest groups, and how many have each weight."""
    rows = ((key, weight, codec.dumps(finding), finding.page) for key, weight, finding in findings)
    with closing(sqlite3.connect("")) as table:
        table.executescript(files(__package__).joinpath("groups.sql").read_text())
        table.executemany("INSERT INTO arrivals VALUES (?, ?, ?, ?)", rows)
        kept = table.execute("SELECT * FROM worst_first LIMIT ?", (limit,))
        groups = [RecurringFinding(codec.loads(Finding, finding), pages) for finding, pages in kept]
        return groups, Counter(dict(table.execute("SELECT weight, count(*) FROM groups GROUP BY weight")))
