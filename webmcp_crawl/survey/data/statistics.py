"""The figures of each night, counted once and then kept in the store's cache."""

import contextlib
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import orjson

from webmcp_crawl.records import codec
from webmcp_crawl.records.disk import replace_file
from webmcp_crawl.records.screening import SCREENED
from webmcp_crawl.survey.data.database import Database, open_database, script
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
class ProviderSite:
    """A site, named by `id`, whose frames offer tools to the pages of other sites."""

    id: str
    sites: int
    delivered: int
    tool_count: int
    tools: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Statistics:
    """One night. A site is inspected if one of its pages is `ok`; a screened one is not."""

    # Sites by their best page's status, with `screened` apart from `skipped`.
    statuses: dict[str, int]
    # Sites with tools: the inspected ones, and the others.
    adopters: int
    unconfirmed_adopters: int
    tools: int
    # Those of them that are in another site's frame. Each counts once for every site that embeds it.
    tools_embedded: int
    # More tools that the sites' code defines.
    tools_unreached: int
    # As in `Audit`.
    audited: int
    missed: int
    # Sites with a page on which the audit found tools, even if another page had a sign; and the first few.
    caught: int
    caught_sites: tuple[str, ...]
    sites_by_kind: dict[str, int]
    tools_by_hint: dict[str, int]
    sites_by_trial: dict[str, int]
    # Sites with a finding that is high or critical.
    serious_sites: int
    rules: tuple[RuleCount, ...]
    platform_sites: int
    platforms: tuple[Platform, ...]
    providers: tuple[ProviderSite, ...]

    @property
    def inspected(self) -> int:
        return self.statuses.get("ok", 0)

    @property
    def screened(self) -> int:
        return self.statuses.get(SCREENED, 0)


class SiteRow(NamedTuple):
    """One site on one night."""

    site: str
    status: str | None
    tools: int
    worst: str | None
    # The figures that count it, such as `serious`, `kind:polyfill` or `rule:prompt-injection`.
    lists: list[str]


def statistics_of(store: Store, nights: Sequence[Night]) -> list[Statistics]:
    """One for each night. Only those whose records have changed are counted."""
    known = {night: kept for night in nights if (kept := _load(store, night))}
    if stale := [night for night in nights if night not in known]:
        with open_database(stale) as database:
            database.execute(script("statistics_setup.sql"))
            for night in stale:
                basis = _basis(night)
                _read_sites(database, night)
                [(figures,)] = database.execute(script("statistics.sql")).fetchall()
                known[night] = codec.loads(Statistics, figures)
                replace_file(_file(store, night), orjson.dumps({"basis": basis, "statistics": known[night]}))
    return [known[night] for night in nights]


def site_rows(night: Night) -> Iterator[SiteRow]:
    with open_database([night]) as database:
        database.execute(script("statistics_setup.sql"))
        _read_sites(database, night)
        database.execute(script("site_lists.sql"))
        while batch := database.fetchmany(2000):
            yield from map(SiteRow._make, batch)


def _read_sites(database: Database, night: Night) -> None:
    database.execute("SET VARIABLE night = ?", [night.date])
    database.execute(script("sites.sql"))


def _load(store: Store, night: Night) -> Statistics | None:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        kept = orjson.loads(_file(store, night).read_bytes())
        if kept["basis"] == _basis(night):
            return codec.from_json(Statistics, kept["statistics"])
    return None


def _file(store: Store, night: Night) -> Path:
    return store.cache / f"statistics-{night.date}.json"


def _basis(night: Night) -> str:
    queries = "".join(map(script, ("statistics_setup.sql", "sites.sql", "statistics.sql")))
    method = hashlib.sha256(queries.encode()).hexdigest()
    return f"{method} {stamp(night.folder.pages_file, night.folder.findings_file, night.folder.run_file)}"
