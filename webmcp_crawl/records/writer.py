"""Writing a run folder, one writer at a time."""

import contextlib
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from io import FileIO
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records import codec
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.folder import RunFolder, now, replace_file
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.run import Run


def new_run_path(parent: Path = Path("output")) -> Path:
    """Claim a folder, named for this moment, that no other run has."""
    stamp = datetime.now().strftime("%Y-%m-%d_%H%M%S")
    number = 1
    while True:
        path = parent / (stamp if number == 1 else f"{stamp}-{number}")
        try:
            parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                path.mkdir()
                return path
        except OSError as error:
            raise UsageError(f"Cannot create {path}: {error.strerror}. Choose a place with --out.") from None
        number += 1


class RunWriter:
    """Appends records to a run folder and hands each to the system at once.

    With `resume`, an existing run of the same list and shard is continued; otherwise it is refused.
    """

    def __init__(self, path: Path, run: Run, *, resume: bool = False) -> None:
        self.folder = RunFolder(path)
        self.run = run
        # The system drops this lock with the process, so a killed run does not block its own resume.
        self._lock = FileLock(path / ".lock", timeout=0, thread_local=False)
        try:
            path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout:
            raise UsageError(
                f"Another process is writing to {path}. Wait for it to end, or choose another --out."
            ) from None
        except OSError as error:
            raise UsageError(f"Cannot write to {path}: {error.strerror}. Choose another --out.") from None
        try:
            self.resumed = self.folder.pages_file.exists()
            if self.resumed:
                self._take_over(resume)
            self.update()
            self._pages = FileIO(self.folder.pages_file, "ab")
            self._findings = FileIO(self.folder.findings_file, "ab")
        except BaseException:
            self._lock.release()
            raise

    def _take_over(self, resume: bool) -> None:
        path = self.folder.path
        if not resume:
            hint = ", or go on with it with --resume" if self.run.command == "scan" else ""
            raise UsageError(f"{path} already holds a run. Choose another --out{hint}.")
        earlier = self.folder.run()
        if earlier is None or earlier.list_hash != self.run.list_hash:
            raise UsageError(
                f"{path} was started with a different list. Resume with that list, or choose another --out."
            )
        if earlier.shard != self.run.shard:
            shard = f"--shard {earlier.shard.index}/{earlier.shard.count}" if earlier.shard else "no --shard"
            raise UsageError(
                f"{path} was started with {shard}. Resume with the same, or choose another --out."
            )
        self.run = replace(self.run, started_at=earlier.started_at)
        _drop_torn_line(self.folder.pages_file)

    def rejudge(self, judge: Callable[[Page], Iterable[Finding]]) -> None:
        """Derive the findings afresh from the pages. A kill can fall between a page and its findings."""
        self._findings.truncate(0)
        for page in self.folder.pages():
            _append(self._findings, judge(page))

    def add(self, page: Page, findings: Iterable[Finding]) -> None:
        """Store a page with its findings, or neither."""
        size = os.fstat(self._findings.fileno()).st_size
        _append(self._findings, findings)
        try:
            _append(self._pages, [page])
        except OSError:
            self._findings.truncate(size)
            raise

    def update(self, **changes: Any) -> None:
        """Change fields of `run.json`."""
        self.run = replace(self.run, **changes)
        replace_file(self.folder.run_file, codec.dumps(self.run) + b"\n")

    def finish(self, **changes: Any) -> None:
        """Mark the run as ended: `finished`, unless `changes` name another state."""
        self.update(**{"state": "finished", "finished_at": now(), **changes})

    def close(self) -> None:
        self._pages.close()
        self._findings.close()
        self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _append(file: FileIO, records: Iterable[object]) -> None:
    rest = memoryview(b"".join(codec.dumps(record) + b"\n" for record in records))
    size = os.fstat(file.fileno()).st_size
    try:
        while rest:
            rest = rest[file.write(rest) :]
    except OSError:
        with contextlib.suppress(OSError):
            file.truncate(size)  # A full disk must not leave half a line.
        raise


def _drop_torn_line(path: Path) -> None:
    with path.open("r+b") as file:
        end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(0, end - 65536))
            if (newline := file.read(end - start).rfind(b"\n")) >= 0:
                end = start + newline + 1
                break
            end = start
        file.truncate(end)
