"""An earlier run, indexed on disk so that one of any size can be looked up in flat memory."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from webmcp_crawl.errors import UsageError
from webmcp_crawl.gate.former import family
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records import codec
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.page import Page
from webmcp_crawl.rules.engine import Linter
from webmcp_crawl.rules.fingerprint import stable
from webmcp_crawl.rules.registry import builtin_rules, rules_version
from webmcp_crawl.rules.rule import BaselineSite
from webmcp_crawl.rules.text.judge import judge_name
from webmcp_crawl.text.origins import origin_of


class Baseline:
    def __init__(self, path: Path, aliases: Mapping[str, str], linter: Linter) -> None:
        folder = _open(path)
        self._aliases, self._linter = aliases, linter
        run = folder.run()
        self._judged_alike = run and (run.rules_version, run.judge) == (rules_version(), judge_name())
        self._lock = threading.Lock()
        # The addresses of the files of a source tree in which `lint` found tools.
        self.source_files: list[str] = []
        # An empty name gives a temporary file that the system removes with the connection.
        self._index = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._index.close)
        self._index.executescript(files(__package__).joinpath("baseline.sql").read_text())
        with self._index:
            self._index.executemany("INSERT INTO known VALUES (?, ?)", _known(folder))
            for page in folder.pages():
                if not page.screened:
                    self._add(page)
        self._site = lru_cache(maxsize=16)(self._read_site)
        self._judged_today = lru_cache(maxsize=16)(self._judge_again)

    def knows(self, finding: Finding) -> bool:
        """Whether the baseline had this finding. One that has lost its suppression since is news again."""
        states = self._states(finding.fingerprint) or self._states_today(finding)
        return any(not suppressed or finding.suppression is not None for suppressed in states)

    def _states(self, fingerprint: str) -> list[bool]:
        """For each time that the baseline has it, whether it was suppressed."""
        rows = self._rows("SELECT suppressed FROM known WHERE fingerprint = ?", fingerprint)
        return [suppressed for (suppressed,) in rows]

    def _states_today(self, finding: Finding) -> list[bool]:
        """What today's rules and judge find in the baseline's own pages is no change of the site."""
        if self._judged_alike or finding.rule not in builtin_rules():
            return []
        places = [stable(finding.page, aliases) for aliases in (self._aliases, {})]
        places += [
            stable(url, {})
            for site in {stable(origin_of(finding.page), aliases) for aliases in (self._aliases, {})}
            for (url,) in self._rows("SELECT url FROM names WHERE site = ? AND name = ?", site, finding.tool)
        ]
        found = (self._judged_today(address).get(finding.fingerprint) for address in dict.fromkeys(places))
        return [bool(self._states(_accepted(each))) for each in found if each]

    def _judge_again(self, address: str) -> dict[str, Finding]:
        records = self._rows("SELECT record FROM pages WHERE address = ?", address)
        pages = (normalize_page(codec.loads(Page, record)) for (record,) in records)
        return {each.fingerprint: each for page in pages for each in self._linter.lint(page)}

    def page(self, url: str) -> Page | None:
        """The page at `url`, or at its alias, as the baseline saw it."""
        for address in dict.fromkeys((stable(url, self._aliases), stable(url, {}))):
            records = dict(
                self._rows("SELECT url, record FROM pages WHERE address = ? AND inspected", address)
            )
            # Of several local servers, nothing says which one moved to this port.
            if url in records or len(records) == 1:
                return codec.loads(Page, records.get(url) or records.popitem()[1])
        return None

    def site(self, page: Page) -> BaselineSite | None:
        """What the baseline has of the page's site, or of its alias."""
        return self._site(_site_key(page, self._aliases)) or self._site(_site_key(page, {}))

    def _add(self, page: Page) -> None:
        site = _site_key(page, {})
        names = ((site, tool.name, page.url) for tool in page.defined)
        self._index.executemany("INSERT INTO names VALUES (?, ?, ?)", names)
        if page.inspected or page.defined:
            record = stable(page.url, {}), page.url, page.inspected, codec.dumps(page)
            self._index.execute("INSERT INTO pages VALUES (?, ?, ?, ?)", record)
        if page.inspected:
            self._index.execute("INSERT INTO sites VALUES (?, ?)", (site, page.code_searched))
            if page.kind == "listing" and page.code_searched:
                self.source_files.append(page.url)

    def _read_site(self, site: str) -> BaselineSite | None:
        searched = self._rows("SELECT code_searched FROM sites WHERE site = ?", site)
        names = frozenset(name for (name,) in self._rows("SELECT name FROM names WHERE site = ?", site))
        return BaselineSite(names, all(each for (each,) in searched)) if searched else None

    def _rows(self, query: str, *keys: str | None) -> list[Any]:
        with self._lock:
            return self._index.execute(query, keys).fetchall()


def _open(path: Path) -> RunFolder:
    if path.is_file() and RunFolder(path.parent).pages_file.is_file():
        raise UsageError(f"--baseline takes a run folder, not one of its files. Use --baseline {path.parent}")
    try:
        return RunFolder.open(path)
    except UsageError as error:
        raise UsageError(f"--baseline: {error}") from None


def _known(folder: RunFolder) -> Iterator[tuple[str, bool]]:
    for finding in folder.findings():
        # These are measured against the baseline itself, so all of them are news.
        if finding.rule not in ("tool-drift", "tool-added", "tool-removed"):
            yield finding.fingerprint, finding.suppression is not None
            if finding.suppression is not None:
                yield _accepted(finding), True


def _accepted(finding: Finding) -> str:
    """What stays of a suppressed finding whichever judge reports it."""
    return f"{family(finding.rule)} {finding.page} {finding.tool}"


def _site_key(page: Page, aliases: Mapping[str, str]) -> str:
    """All that `lint` reads counts as one site."""
    return "" if page.kind == "listing" else stable(origin_of(page.url), aliases)
