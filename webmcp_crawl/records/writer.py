"""Writing a run folder, one writer at a time."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from io import FileIO
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records import codec
from webmcp_crawl.records.disk import drafting, replace_file, replace_lines
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.folder import RunFolder, now
from webmcp_crawl.records.lines import LineSet, RecordLines
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.run import Run, TextJudge
from webmcp_crawl.text.visible import visible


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
        self.run = replace(run, page_count=None, finding_count=None)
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
            elif self.folder.findings_file.is_file():
                # Findings without their pages are left from something else, and are none of this run's.
                self.folder.findings_file.unlink()
            self.update()
            self._pages = _RecordFile(self.folder.pages_file)
            self._findings = _RecordFile(self.folder.findings_file)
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
        unsandboxed = self.run.unsandboxed or earlier.unsandboxed
        # The pages that were screened stay so, also if the rest of the list is not.
        share = earlier.audit_share if self.run.audit_share is None else self.run.audit_share
        self.run = replace(
            self.run, started_at=earlier.started_at, unsandboxed=unsandboxed, audit_share=share
        )
        try:
            self.folder.page_lines().check()
        except UsageError:
            print(
                f"warning: {visible(str(self.folder.pages_file))} has missing or repeated lines. "
                "Repeats are dropped, and URLs without a record are visited again.",
                file=sys.stderr,
            )

    def rejudge(self, judge: Callable[[Page], Iterable[Finding]]) -> None:
        """Derive the findings afresh from the pages. A kill can fall between a page and its findings."""
        self._findings.clear()
        for page in self.folder.pages():
            self.add_findings(judge(page))

    def add(self, page: Page, findings: Iterable[Finding]) -> None:
        """Store a page with its findings, or neither."""
        self._findings.append(findings, then=lambda: self._pages.append([page]))

    def add_findings(self, findings: Iterable[Finding]) -> None:
        """Store findings of pages that are stored already."""
        self._findings.append(findings)

    def update(self, **changes: Any) -> None:
        """Change fields of `run.json`."""
        self.run = replace(self.run, **changes)
        replace_file(self.folder.run_file, codec.dumps(self.run) + b"\n")

    def finish(self, **changes: Any) -> None:
        """Mark the run as ended: `finished`, unless `changes` name another state."""
        counts = {"page_count": self._pages.count, "finding_count": self._findings.count}
        self.update(**{"state": "finished", "finished_at": now(), **counts, **changes})

    def close(self) -> None:
        self._pages.close()
        self._findings.close()
        self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def replace_findings(
    folder: RunFolder, findings: Iterable[Finding], rules_version: str, judge: TextJudge | None = None
) -> None:
    """Give a stored run other findings. If they cannot all be written, it keeps those that it has."""
    with drafting(folder.findings_file) as draft, contextlib.closing(_RecordFile(draft)) as file:
        file.clear()
        for finding in findings:
            file.append([finding])
    if run := folder.run():
        run = replace(run, rules_version=rules_version, judge=judge, finding_count=file.count)
        replace_file(folder.run_file, codec.dumps(run) + b"\n")


class _RecordFile:
    """A file to append to. It never holds a line twice, so that readers can take a repeat for damage."""

    def __init__(self, path: Path) -> None:
        self._seen, self.count = LineSet(), 0
        if path.is_file():
            if not (lines := RecordLines(path)).check():
                replace_lines(path, (line.text for line in lines))
            self.count = sum(self._seen.add(line.text) for line in lines)
        self._file = FileIO(path, "ab")

    def append(self, records: Iterable[object], then: Callable[[], None] = lambda: None) -> None:
        """Write the records and call `then`. If either fails, the records are taken back."""
        lines = list(filter(self._seen.add, [codec.dumps(record) for record in records]))
        if not lines:
            return then()
        rest = memoryview(b"".join(line + b"\n" for line in lines))
        size = os.fstat(self._file.fileno()).st_size
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
            then()
        except BaseException:
            with contextlib.suppress(OSError):
                self._file.truncate(size)  # A full disk must not leave half a line.
            for line in lines:
                self._seen.remove(line)
            raise
        self.count += len(lines)
        return None

    def clear(self) -> None:
        self._file.truncate(0)
        self._seen.close()
        self._seen, self.count = LineSet(), 0

    def close(self) -> None:
        self._file.close()
        self._seen.close()
