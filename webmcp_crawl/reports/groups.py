"""Counting findings that are one alert. The counts are kept on disk, so memory stays flat."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.resources import files

import orjson

from webmcp_crawl.records import codec
from webmcp_crawl.records.finding import Category, Finding, Severity
from webmcp_crawl.records.tool import Source
from webmcp_crawl.rules.registry import builtin_rules

# A mild finding of these kinds is a habit of the site. A mild change or a mild poison is read one by one.
_HABITS = (Category.QUALITY, Category.CAPABILITY, Category.CROSS_ORIGIN)
_ABOUT_THE_SITE = ("toxic-flow", "open-transport")
_MOST_PLACES = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class FoldedFinding:
    """One of the findings that a site's decision stands for."""

    tool: str | None
    path: str | None
    message: str
    page: str
    source: Source | None
    fingerprint: str


@dataclass(frozen=True, slots=True)
class RecurringFinding:
    """A finding, and the number of pages that have it."""

    finding: Finding
    pages: int
    # Where it stands for one decision at several tools or fields: how many, and the first of them.
    place_count: int = 1
    places: tuple[FoldedFinding, ...] = ()


def digest(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts)).hexdigest()[:32]


def is_habit(finding: Finding) -> bool:
    """A mild remark that a site settles once for all its tools, even where the settings make it graver."""
    rule = builtin_rules().get(finding.rule)
    if rule and rule.category in _HABITS and rule.worst.rank <= Severity.LOW.rank:
        return True
    return finding.category in _HABITS and finding.severity.rank <= Severity.LOW.rank


def is_site_decision(finding: Finding) -> bool:
    return finding.rule in _ABOUT_THE_SITE or is_habit(finding)


def cause_key(finding: Finding) -> str:
    """A habit counts as one finding, and so do the same words about the same tool, on whichever site."""
    if is_site_decision(finding):
        site = finding.origin if finding.rule in _ABOUT_THE_SITE else None
        return digest(finding.rule, finding.severity, finding.baseline, site)
    file = finding.source and finding.source.file
    said = finding.rule, finding.severity, finding.tool, finding.path, finding.message, finding.evidence
    return digest(*said, finding.fix, finding.baseline, file)


def in_general(finding: Finding, *, same_message: bool, same_fix: bool) -> Finding:
    """A habit in words that are true of all its places."""
    rule = builtin_rules().get(finding.rule)
    message = finding.message if same_message or not rule else rule.summary
    return replace(finding, message=message, fix=finding.fix if same_fix or not rule else rule.fix)


def weigh(*ranks: int) -> int:
    """One number that sorts as the given ranks, each below ten, do in turn."""
    return int("".join(str(int(rank)) for rank in ranks))


def heaviest(
    findings: Iterable[tuple[str, int, Finding]], limit: int
) -> tuple[list[RecurringFinding], Counter[int]]:
    """Group findings by their keys: the `limit` heaviest groups, and how many have each weight."""
    rows = (
        (key, weight, codec.dumps(each), each.page, _place(each), each.message, each.fix)
        for key, weight, each in findings
    )
    with closing(sqlite3.connect("")) as table:
        table.executescript(files(__package__).joinpath("groups.sql").read_text())
        table.executemany("INSERT INTO arrivals VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        kept = table.execute("SELECT * FROM worst_first LIMIT ?", (limit,)).fetchall()
        groups = [_group(table, key, codec.loads(Finding, finding), pages) for key, finding, pages in kept]
        return groups, Counter(dict(table.execute("SELECT weight, count(*) FROM groups GROUP BY weight")))


def _place(finding: Finding) -> str | None:
    """The same for one tool's field on all of a site's pages. Places are listed in this order."""
    if not is_site_decision(finding):
        return None
    where = finding.page if finding.tool is None or finding.origin is None else finding.origin
    return " ".join((where, finding.tool or "", finding.path or "", digest(finding.message)))


def _group(table: sqlite3.Connection, key: str, finding: Finding, pages: int) -> RecurringFinding:
    counts = "SELECT count(*), count(DISTINCT message), count(DISTINCT fix) FROM places WHERE key = ?"
    count, messages, fixes = table.execute(counts, (key,)).fetchone()
    if count < 2:
        return RecurringFinding(finding, pages)
    first = table.execute(
        "SELECT finding FROM places WHERE key = ? ORDER BY place LIMIT ?", (key, _MOST_PLACES)
    )
    places = tuple(codec.loads(FoldedFinding, place) for (place,) in first)
    if is_habit(finding):
        finding = in_general(finding, same_message=messages == 1, same_fix=fixes == 1)
        finding = replace(finding, tool=None, version=None, unreached=None, path=None, evidence="")
    return RecurringFinding(finding, pages, count, places)
