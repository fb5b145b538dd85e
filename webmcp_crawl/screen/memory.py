"""What the screen read for each page on earlier nights, so that it only has to ask what has changed."""

import contextlib
import hashlib
import sqlite3
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from webmcp_crawl.code import signs
from webmcp_crawl.records.version import VERSION
from webmcp_crawl.screen.reading import FileReading
from webmcp_crawl.text.secrets import find_secrets
from webmcp_crawl.text.visible import visible

# A site, a digest of a page's URL, and the readings of that page's files by their URLs, packed.
Row = tuple[str, bytes, bytes]
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS pages (site TEXT, page BLOB, readings BLOB, PRIMARY KEY (site, page));
"""
_ROWS_A_WRITE = 500
# What another release found no sign in has to be read again.
_EDITION = hashlib.sha256(f"{VERSION} {signs.MENTION}".encode()).digest()[:4]
_DECODER = msgspec.json.Decoder(dict[str, FileReading])


class ScreenMemory:
    """Several shards may use one file at once. It is a cache: any fault only costs downloads."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "screen-1.sqlite"
        self._unsaved: list[Row] = []
        self._warned = False
        self._database = sqlite3.connect(":memory:")
        with self._forgiving():
            folder.mkdir(parents=True, exist_ok=True)
            try:
                self._open()
            except sqlite3.DatabaseError as error:
                if isinstance(error, sqlite3.OperationalError):
                    raise
                self._file.unlink()
                self._open()

    def recall(self, site: str, url: str) -> dict[str, FileReading]:
        with contextlib.suppress(sqlite3.Error, zlib.error, msgspec.DecodeError):
            query = "SELECT readings FROM pages WHERE site = ? AND page = ?"
            for (packed,) in self._database.execute(query, [site, _digest(url)]).fetchall():
                if packed.startswith(_EDITION):
                    return _DECODER.decode(zlib.decompress(packed[len(_EDITION) :]))
        return {}

    def keep(self, site: str, url: str, readings: Mapping[str, FileReading]) -> None:
        # A script's URL may hold a key, and no key is written to disk.
        if _name_a_secret(readings.values()):
            readings = {url: each for url, each in readings.items() if not _name_a_secret([each])}
        text = msgspec.json.encode(readings)
        self.add([(site, _digest(url), _EDITION + zlib.compress(text, 1))])

    def rows(self, sites: Iterable[str] | None = None) -> list[Row]:
        """For a cluster, whose workers share no disk with the store."""
        with contextlib.suppress(sqlite3.Error):
            if sites is None:
                return self._database.execute("SELECT * FROM pages").fetchall()
            query = "SELECT * FROM pages WHERE site = ?"
            return [row for site in sites for row in self._database.execute(query, [site])]
        return []

    def add(self, rows: Iterable[Row]) -> None:
        self._unsaved += rows
        if len(self._unsaved) >= _ROWS_A_WRITE:
            self._save()

    def close(self) -> None:
        self._save()
        self._database.close()

    def _open(self) -> None:
        self._database.close()
        self._database = sqlite3.connect(self._file, timeout=2)
        self._database.executescript(_SCHEMA)

    def _save(self) -> None:
        rows, self._unsaved = self._unsaved, []
        with self._forgiving(), self._database:
            self._database.executemany("REPLACE INTO pages VALUES (?, ?, ?)", rows)

    @contextlib.contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if not self._warned:
                note = (
                    f"note: the screen cannot add to {self._file} ({error}), so later runs will fetch more."
                )
                print(visible(note), file=sys.stderr)
            self._warned = True


def _digest(url: str) -> bytes:
    return hashlib.sha256(url.encode(errors="surrogatepass")).digest()[:12]


def _name_a_secret(readings: Iterable[FileReading]) -> bool:
    urls = {url for r in readings for url in (r.url, r.base, *r.scripts, *r.guesses, *r.relative, *r.frames)}
    return any(find_secrets("\n".join(urls)))
