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
# These are one fault of a site at any severity.
_ABOUT_THE_SITE = ("toxic-flow", "open-transport", "misread-hint")
# Going through a site's tools to give them their hints is one job.
_HINTS = ("missing-consequential-hint", "missing-untrusted-hint", "readonly-mismatch")
_HINTS_MESSAGE = "Hints that tell an agent what a tool does are missing, or do not fit."
_HINTS_FIX = "Set readOnlyHint, consequentialHint and untrustedContentHint to true wherever they hold."
_MOST_PLACES = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class FoldedFinding:
    """One of the findings that a site's decision stands for."""

    rule: str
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

    @property
    def other_rules(self) -> list[str]:
        return sorted({place.rule for place in self.places} - {self.finding.rule})


def digest(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts)).hexdigest()[:32]


def is_habit(finding: Finding) -> bool:
    """A mild remark that a site settles once for all its tools, even where the settings make it graver."""
    rule = builtin_rules().get(finding.rule)
    if rule and rule.category in _HABITS and rule.worst.rank <= Severity.LOW.rank:
        return True
    return finding.category in _HABITS and finding.severity.rank <= Severity.LOW.rank


def decision(finding: Finding) -> str | None:
    """The name of the one decision for a site that this finding is a part of, if it is."""
    if is_habit(finding):
        return "hints" if finding.rule in _HINTS else finding.rule
    return finding.rule if finding.rule in _ABOUT_THE_SITE else None


def cause_key(finding: Finding) -> str:
    """A habit counts as one finding, and so do the same words about the same tool, on whichever site."""
    if name := decision(finding):
        site = finding.origin if finding.rule in _ABOUT_THE_SITE else None
        return digest(name, finding.severity, finding.baseline, site)
    file = finding.source and finding.source.file
    said = finding.rule, finding.severity, finding.tool, finding.path, finding.message, finding.evidence
    return digest(*said, finding.fix, finding.baseline, file)


def in_general(finding: Finding, *, same_message: bool, same_fix: bool) -> Finding:
    """A habit in words that are true of all its places."""
    message, fix = finding.message, finding.fix
    if finding.rule in _HINTS:
        message, fix = _HINTS_MESSAGE, _HINTS_FIX
    elif rule := builtin_rules().get(finding.rule):
        message, fix = rule.summary, rule.fix
    return replace(
        finding, message=finding.message if same_message else message, fix=finding.fix if same_fix else fix
    )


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
    if not decision(finding):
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
        # Of several rules, the same one always speaks, so that the alert keeps its name from run to run.
        lead = min(places, key=lambda place: place.rule)
        if lead.rule != finding.rule:
            finding = replace(
                finding, rule=lead.rule, page=lead.page, source=lead.source, fingerprint=lead.fingerprint
            )
        finding = in_general(finding, same_message=messages == 1, same_fix=fixes == 1)
        finding = replace(finding, tool=None, version=None, unreached=None, path=None, evidence="")
    return RecurringFinding(finding, pages, count, places)
