"""Reading a run folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records import codec
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.run import Run

T = TypeVar("T")


def now() -> str:
    """The present moment as records state it."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def replace_file(path: Path, content: bytes) -> None:
    """Write a whole file or none of it, so that a kill or a full disk leaves the old one readable."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        draft.write_bytes(content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@dataclass(frozen=True, slots=True)
class RunFolder:
    """The files of one run. Records are read as streams, so a run of any size fits in memory."""

    path: Path

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        folder = cls(path)
        if not folder.pages_file.is_file():
            raise UsageError(f"{path} is not a run folder: it has no pages.jsonl. Name the --out of a scan.")
        return folder

    @property
    def pages_file(self) -> Path:
        return self.path / "pages.jsonl"

    @property
    def findings_file(self) -> Path:
        return self.path / "findings.jsonl"

    @property
    def run_file(self) -> Path:
        return self.path / "run.json"

    def pages(self) -> Iterator[Page]:
        return _records(Page, self.pages_file)

    def findings(self) -> Iterator[Finding]:
        if not self.findings_file.is_file():
            raise UsageError(
                f"{self.path} has no findings.jsonl. Judge it again: webmcp-crawl lint {self.path} --out DIR"
            )
        return _records(Finding, self.findings_file)

    def run(self) -> Run | None:
        """How the run was made; None for a folder of bare records."""
        try:
            return codec.loads(Run, self.run_file.read_bytes())
        except FileNotFoundError:
            return None
        except codec.RecordError as error:
            raise UsageError(f"{self.run_file}: {error}.") from None


def _records(kind: type[T], path: Path) -> Iterator[T]:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            line = line.removeprefix(b"\xef\xbb\xbf")
            if not line.strip():
                continue
            try:
                yield codec.loads(kind, line)
            except codec.RecordError as error:
                # A kill can cut the last line short. That page has no record, and a resume visits it.
                if not line.endswith(b"\n") and line.startswith(b"{") and "not valid JSON" in str(error):
                    return
                raise UsageError(f"{path}, line {number}: {error}. Restore or remove that line.") from None
