"""Joining the shards of a run."""

import hashlib
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from webmcp_crawl.config.model import Config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.records.disk import scratch_database
from webmcp_crawl.records.folder import STATUSES, RunFolder
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.writer import RunWriter
from webmcp_crawl.reports.write import write_reports
from webmcp_crawl.rules.registry import rules_version
from webmcp_crawl.rules.text.judge import judge_name
from webmcp_crawl.survey.store import judged_by

_ENDINGS = {"running": "never ended", "interrupted": "was interrupted", "out-of-time": "ran out of time"}


@dataclass(frozen=True, slots=True)
class SourceRun:
    folder: RunFolder
    run: Run

    @classmethod
    def open(cls, path: Path) -> "SourceRun":
        folder = RunFolder.open(path)
        if (run := folder.run()) is None:
            raise UsageError(f"{path} has no run.json, so nothing says which shard it is. Restore that file.")
        return cls(folder, run)


class Merge:
    """Shards of one list, or whole runs of any lists. Creating it checks that they belong together."""

    def __init__(self, paths: Sequence[Path]) -> None:
        parts = [SourceRun.open(path) for path in paths]
        _check_distinct(parts)
        if any(part.run.shard for part in parts):
            _check_shards(parts)
        self._parts = sorted(parts, key=lambda p: (p.run.shard.index if p.run.shard else 0, p.run.started_at))

    def gaps(self) -> list[str]:
        """Each reason why the result would not be a whole run."""
        gaps = [
            f"{part.folder.path} {_ENDINGS[part.run.state]}"
            for part in self._parts
            if part.run.state != "finished"
        ]
        if missing := self._missing():
            named = ", ".join(missing[:20]) + (f" and {len(missing) - 20} more" if missing[20:] else "")
            gaps.insert(
                0, f"shard {named} is missing" if len(missing) == 1 else f"shards {named} are missing"
            )
        return gaps

    def must_judge_again(self) -> bool:
        return len({judged_by(part.run) for part in self._parts}) > 1 or not all(
            part.folder.findings_file.is_file() for part in self._parts
        )

    def write(self, out: Path, config: Config) -> RunFolder:
        judge = Judge(config) if config.baseline or self.must_judge_again() else None
        if not judge:
            # Before anything is written, so that the same --out can be used once a shard is mended.
            for part in self._parts:
                part.folder.finding_lines().check()
        whole = self._whole()
        started = replace(whole, state="running", finished_at=None)
        if judge:
            started = replace(started, rules_version=rules_version(), judge=judge_name())
        with closing(self._choose_records()) as chosen, RunWriter(out, started) as writer:
            for number, part in enumerate(self._parts):
                for head in part.folder.page_heads():
                    if _place_of(head.url, chosen) == (number, head.offset):
                        page = part.folder.page_at(head.offset)
                        writer.add(page, judge.findings(page) if judge else ())
                if not judge:
                    _copy_findings(part, number, chosen, writer)
            writer.finish(state=whole.state, finished_at=whole.finished_at)
            write_reports(writer.folder, config)
            return writer.folder

    def _missing(self) -> list[str]:
        shards = [part.run.shard for part in self._parts if part.run.shard]
        count = shards[0].count if shards else 0
        absent = set(range(1, count + 1)) - {shard.index for shard in shards}
        return [f"{index}/{count}" for index in sorted(absent)]

    def _whole(self) -> Run:
        runs = [part.run for part in self._parts]
        unfinished = [run for run in runs if run.state != "finished"]
        counted = not self._missing() and all(run.left is not None for run in unfinished)
        hashes = sorted({run.list_hash or "" for run in runs})
        joined = hashlib.sha256(" ".join(hashes).encode()).hexdigest()
        whole = Run(
            command="merge",
            product_version=_each_once(run.product_version for run in runs) or "",
            rules_version=runs[0].rules_version,
            judge=runs[0].judge,
            browser_version=_each_once(run.browser_version for run in runs),
            unsandboxed=_each_once(run.unsandboxed for run in runs),
            list_hash=runs[0].list_hash if len(hashes) == 1 else joined,
            audit_share=next((run.audit_share for run in runs if run.audit_share is not None), None),
            reach_flags=tuple(
                flag for flag in runs[0].reach_flags if all(flag in r.reach_flags for r in runs)
            ),
            started_at=min(run.started_at for run in runs),
            finished_at=max(run.finished_at or run.started_at for run in runs),
            state="finished",
            left=sum(run.left or 0 for run in unfinished) if counted else None,
            # Every shard reads the whole list, and so counts the same bad rows.
            bad_rows=sum(max(run.bad_rows for run in runs if (run.list_hash or "") == h) for h in hashes),
        )
        if self._missing() or any(run.state != "out-of-time" for run in unfinished):
            return replace(whole, state="interrupted")
        return replace(whole, state="out-of-time") if unfinished else whole

    def _choose_records(self) -> sqlite3.Connection:
        """One record a URL: the best inspected, and of those the latest."""
        chosen = scratch_database(
            "CREATE TABLE chosen (url TEXT PRIMARY KEY, rank INT, part INT, offset INT) WITHOUT ROWID"
        )
        for number, part in enumerate(self._parts):
            chosen.executemany(
                """INSERT INTO chosen VALUES (?1, ?2, ?3, ?4)
                ON CONFLICT DO UPDATE SET rank = ?2, part = ?3, offset = ?4 WHERE ?2 <= rank""",
                (
                    (page.url, STATUSES.index(page.status), number, page.offset)
                    for page in part.folder.page_heads()
                ),
            )
        return chosen


def _place_of(url: str, chosen: sqlite3.Connection) -> tuple[int, int] | None:
    row = chosen.execute("SELECT part, offset FROM chosen WHERE url = ?", [url]).fetchone()
    return (row[0], row[1]) if row else None


def _copy_findings(part: SourceRun, number: int, chosen: sqlite3.Connection, writer: RunWriter) -> None:
    for finding in part.folder.findings():
        if (place := _place_of(finding.page, chosen)) and place[0] == number:
            writer.add_findings([finding])


def _each_once(versions: Iterable[str | None]) -> str | None:
    return ", ".join(sorted({version for version in versions if version})) or None


def _check_distinct(parts: Sequence[SourceRun]) -> None:
    seen = set()
    for part in parts:
        if (path := part.folder.path.resolve()) in seen:
            raise UsageError(f"{part.folder.path} is named twice. Name each run once.")
        seen.add(path)


def _check_shards(parts: Sequence[SourceRun]) -> None:
    first, count = next((part, part.run.shard.count) for part in parts if part.run.shard)
    taken: dict[int, Path] = {}
    for part in parts:
        path, shard = part.folder.path, part.run.shard
        if shard is None:
            raise UsageError(
                f"{path} is a whole run, but {first.folder.path} is a shard. Merge only one kind."
            )
        if part.run.list_hash != first.run.list_hash:
            raise UsageError(
                f"{first.folder.path} and {path} are shards of different lists. Scan one list in all."
            )
        if shard.count != count:
            raise UsageError(
                f"{first.folder.path} is one of {count} shards, but {path} is one of {shard.count}. "
                "Give every shard the same N in --shard I/N."
            )
        if taken.setdefault(shard.index, path) != path:
            raise UsageError(
                f"{taken[shard.index]} and {path} are both shard {shard.index}/{count}. Leave one out."
            )
