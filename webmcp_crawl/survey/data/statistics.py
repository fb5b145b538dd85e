"""The figures of each night, counted once and then kept in the store's cache."""

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson

from webmcp_crawl.records import codec
from webmcp_crawl.records.disk import replace_file
from webmcp_crawl.survey.data.database import open_database, script
from webmcp_crawl.survey.store import Night, Store, stamp


@dataclass(frozen=True, slots=True, kw_only=True)
class RuleCount:
    rule: str
    # Each site counts once, at the worst severity that the rule gave it.
    sites: dict[str, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Platform:
    """A tool set that several sites have in common."""

    id: str
    sites: int
    tool_count: int
    # The first few of each.
    tools: tuple[str, ...]
    examples: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Provider:
    """A site, named by `id`, whose frames offer tools to the pages of other sites."""

    id: str
    sites: int
    delivered: int
    tool_count: int
    tools: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Statistics:
    """One night. A site is inspected if one of its pages is `ok`; only those sites enter a rate."""

    # Sites by their best page's status.
    statuses: dict[str, int]
    # Sites with tools: the inspected ones, and the others.
    adopters: int
    unconfirmed_adopters: int
    tools: int
    sites_by_kind: dict[str, int]
    tools_by_hint: dict[str, int]
    sites_by_trial: dict[str, int]
    # Sites with a finding that is high or critical.
    serious_sites: int
    rules: tuple[RuleCount, ...]
    platform_sites: int
    platforms: tuple[Platform, ...]
    providers: tuple[Provider, ...]

    @property
    def inspected(self) -> int:
        return self.statuses.get("ok", 0)


def statistics_of(store: Store, nights: Sequence[Night]) -> list[Statistics]:
    """One for each night. Only those whose records have changed are counted."""
    known = {night: kept for night in nights if (kept := _load(store, night))}
    if stale := [night for night in nights if night not in known]:
        with open_database(stale) as database:
            database.execute(script("statistics_setup.sql"))
            for night in stale:
                basis = _basis(night)
                database.execute("SET VARIABLE night = ?", [night.date])
                [(figures,)] = database.execute(script("statistics.sql")).fetchall()
                known[night] = codec.loads(Statistics, figures)
                replace_file(_file(store, night), orjson.dumps({"basis": basis, "statistics": known[night]}))
    return [known[night] for night in nights]


def _load(store: Store, night: Night) -> Statistics | None:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        kept = orjson.loads(_file(store, night).read_bytes())
        if kept["basis"] == _basis(night):
            return codec.from_json(Statistics, kept["statistics"])
    return None


def _file(store: Store, night: Night) -> Path:
    return store.cache / f"statistics-{night.date}.json"


def _basis(night: Night) -> str:
    method = hashlib.sha256((script("statistics_setup.sql") + script("statistics.sql")).encode()).hexdigest()
    return f"{method} {stamp(night.folder.pages_file, night.folder.findings_file, night.folder.run_file)}"
