"""A survey's store: one run folder a night, and what is derived from them."""

import contextlib
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import orjson
from filelock import FileLock, Timeout

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.disk import explaining_disk_faults, replace_file
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.run import Run
from webmcp_crawl.text.decoding import without_bom

STORE_FORMAT = 1
_MARKER = "store.json"


def parse_date(text: str) -> date:
    # `fromisoformat` alone also takes 20260131 and 2026-W05-6, which would give one night two names.
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        with contextlib.suppress(ValueError):
            return date.fromisoformat(text)
    raise UsageError(f"'{text}' is not a date. Write it as YYYY-MM-DD, such as 2026-01-31.")


def stamp(*files: Path) -> str:
    """A text that changes whenever one of the files does, to tell when what was derived is stale."""
    states = (file.stat() for file in files if file.exists())
    return " ".join(f"{state.st_size}@{state.st_mtime_ns}" for state in states)


def judged_by(run: Run | None) -> tuple[str | None, str]:
    """The rules and the judge of text. Stored findings can be compared only where both are the same."""
    return (run.rules_version, run.judge or "built-in") if run else (None, "built-in")


def open_index(file: Path, schema: str) -> sqlite3.Connection:
    """An index in the cache; a damaged one starts again empty. Give `file` a new name with a new schema."""
    try:
        with contextlib.closing(sqlite3.connect(file)) as index:
            sound = index.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
    except sqlite3.DatabaseError:
        sound = False
    if not sound:
        file.unlink()
    index = sqlite3.connect(file, check_same_thread=False)
    index.executescript(f"PRAGMA cache_size = -65536; {schema}")
    return index


@dataclass(frozen=True, slots=True)
class Night:
    date: date
    folder: RunFolder

    @property
    def changes_file(self) -> Path:
        return self.folder.path / "changes.jsonl"

    @property
    def pending_file(self) -> Path:
        """Exists from the moment that the night's changes may be out of date until they are reported."""
        return self.folder.path / "changes.pending"

    @property
    def all_visited(self) -> bool:
        """Whether it was neither cut short nor screened."""
        return (run := self.folder.run()) is None or (run.state == "finished" and run.audit_share is None)


def select_nights(nights: list[Night], day: date | None) -> list[Night]:
    """What `--date` leaves of the nights."""
    chosen = [night for night in nights if day in (None, night.date)]
    if not chosen:
        raise UsageError(
            f"There is no night {day}. The nights run from {nights[0].date} to {nights[-1].date}."
        )
    return chosen


@dataclass(frozen=True, slots=True)
class Store:
    path: Path

    @classmethod
    def open(cls, path: Path) -> "Store":
        """An existing store. Any folder of runs that are named for their dates is one."""
        store = cls(path)
        store._check_format()
        if not store.nights():
            raise UsageError(
                f"{path} is not a survey store: it has no DATE/pages.jsonl. Name the --store of a survey."
            )
        return store

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Create the store if need be, and keep other surveys out of it."""
        self.check()
        lock = FileLock(self.cache / "lock", timeout=0)
        try:
            self.make_cache()
            lock.acquire()
        except Timeout:
            raise UsageError(
                f"Another survey is writing to {self.path}. Wait for it to end, or choose another --store."
            ) from None
        except OSError as error:
            raise UsageError(
                f"Cannot write to {self.path}: {error.strerror}. Choose another --store."
            ) from None
        try:
            with explaining_disk_faults("Recorded pages are kept; put that right and run this again."):
                if not (self.path / _MARKER).exists():
                    replace_file(self.path / _MARKER, orjson.dumps({"format": STORE_FORMAT}) + b"\n")
                yield
        finally:
            lock.release()

    def check(self) -> None:
        """Raises UsageError unless this is a store that this release reads, or may become one."""
        self._check_format()
        self._refuse_foreign_files()

    def make_cache(self) -> None:
        self.cache.mkdir(parents=True, exist_ok=True)
        (self.cache / ".gitignore").write_text("*\n")

    @property
    def cache(self) -> Path:
        """Holds only what the nights' records, or the sites, can give again."""
        return self.path / ".cache"

    @property
    def dashboard(self) -> Path:
        return self.path / "index.html"

    def night(self, day: date) -> Night:
        return Night(day, RunFolder(self.path / day.isoformat()))

    def nights(self) -> list[Night]:
        """Oldest first."""
        found = []
        for pages in sorted(self.path.glob("????-??-??/pages.jsonl")):
            with contextlib.suppress(UsageError):
                found.append(self.night(parse_date(pages.parent.name)))
        return found

    def mark_pending(self, day: date) -> None:
        """Call this before a night's records change. Later nights were compared with them."""
        for night in self.nights():
            if night.date >= day and night.changes_file.exists():
                night.pending_file.touch()

    def pending(self) -> list[Night]:
        """The nights with changes that were never reported, oldest first."""
        return [n for n in self.nights() if n.pending_file.exists() or not n.changes_file.exists()]

    def _check_format(self) -> None:
        marker = self.path / _MARKER
        if not marker.is_file():
            return
        try:
            version = int(orjson.loads(without_bom(marker.read_bytes()))["format"])
        except (ValueError, TypeError, KeyError):
            raise UsageError(f"{marker} does not state a format. Restore it, or delete it.") from None
        if version > STORE_FORMAT:
            raise UsageError(
                f"{self.path} is a store of format {version}, newer than this release reads. "
                "Upgrade webmcp-crawl."
            )

    def _refuse_foreign_files(self) -> None:
        if (self.path / _MARKER).exists():
            return
        if RunFolder(self.path).pages_file.exists():
            raise UsageError(f"{self.path} is a run folder. --store names the folder that holds the nights.")
        if self.dashboard.exists() and not self.nights():
            raise UsageError(
                f"{self.path} is not a survey store, and the dashboard would replace its index.html. "
                "Choose another --store."
            )
