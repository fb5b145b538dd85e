"""Reading a run folder."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args

import orjson

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records import codec
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.lines import RecordLines
from webmcp_crawl.records.page import Page, Status
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.screening import SCREENED
from webmcp_crawl.text.decoding import without_bom

T = TypeVar("T")
# Best inspected first.
STATUSES = get_args(Status)


def now() -> str:
    """The present moment as records state it."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class PageHead(NamedTuple):
    """What an index needs of a page, which is quicker to read than the whole record."""

    offset: int
    url: str
    status: str
    seed: str | None
    # The whole record as parsed JSON, of which only the fields above were checked.
    record: dict[str, Any]

    @property
    def screened(self) -> bool:
        return self.record.get("cause") == SCREENED

    @property
    def defined(self) -> list[dict[str, Any]]:
        return [*self.record.get("tools", ()), *self.record.get("unreached", ())]


@dataclass(frozen=True, slots=True)
class RunFolder:
    """The files of one run. Records are read as streams, so a run of any size fits in memory.

    Every stream raises UsageError, at the latest at its end, if its file is not as the run left it.
    """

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

    def page_lines(self) -> RecordLines:
        run = self.run()
        fix = (
            "Copy the run again, or let the scan or survey that made it mend it with --resume. "
            "If you changed the file on purpose, correct page_count in run.json."
        )
        return RecordLines(self.pages_file, run.page_count if run else None, fix)

    def finding_lines(self) -> RecordLines:
        fix = f"Judge it again: webmcp-crawl lint {self.path} --out DIR, or in a survey, survey --rejudge."
        if not self.findings_file.is_file():
            raise UsageError(f"{self.path} has no findings.jsonl. {fix}")
        run = self.run()
        return RecordLines(self.findings_file, run.finding_count if run else None, fix)

    def pages(self) -> Iterator[Page]:
        return read_records(Page, self.page_lines())

    def findings(self) -> Iterator[Finding]:
        return read_records(Finding, self.finding_lines())

    def page_heads(self) -> Iterator[PageHead]:
        for line in self.page_lines():
            try:
                record = orjson.loads(line.text)
                head = PageHead(line.offset, record["url"], record["status"], record.get("seed"), record)
                names = [head.url, *(tool["name"] for tool in head.defined)]
                if head.status not in STATUSES or not all(isinstance(name, str) for name in names):
                    raise ValueError(head)
            except (ValueError, TypeError, KeyError, AttributeError):
                self._name_the_damage()
                raise
            yield head

    def line_at(self, offset: int) -> bytes:
        with self.pages_file.open("rb") as file:
            file.seek(offset)
            return file.readline()

    def page_at(self, offset: int) -> Page:
        """The page whose head has this offset."""
        try:
            return codec.loads(Page, self.line_at(offset))
        except codec.RecordError:
            self._name_the_damage()
            raise

    def run(self) -> Run | None:
        """How the run was made; None for a folder of bare records."""
        try:
            return codec.loads(Run, without_bom(self.run_file.read_bytes()))
        except FileNotFoundError:
            return None
        except codec.RecordError as error:
            raise UsageError(f"{self.run_file}: {error}.") from None

    def _name_the_damage(self) -> None:
        """Reading every page in full raises an error that has the number of the damaged line."""
        deque(self.pages(), maxlen=0)


def read_records(kind: type[T], lines: RecordLines) -> Iterator[T]:
    for line in lines:
        try:
            yield codec.loads(kind, line.text)
        except codec.RecordError as error:
            raise UsageError(
                f"{lines.path}, line {line.number}: {error}. Restore or remove that line."
            ) from None
