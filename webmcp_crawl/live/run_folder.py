"""What `watch` and `eval` save with --out: an ordinary run folder of one page."""

from pathlib import Path
from typing import Literal

from webmcp_crawl.drive.review import Review
from webmcp_crawl.live.session import LiveSession
from webmcp_crawl.live.terminal import Terminal
from webmcp_crawl.records.folder import now
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.writer import RunWriter
from webmcp_crawl.reports.write import write_reports
from webmcp_crawl.rules.registry import rules_version
from webmcp_crawl.rules.text.judge import judge_name


def begin_run(out: Path, command: Literal["watch", "eval"], session: LiveSession) -> RunWriter:
    run = Run(
        command=command,
        started_at=now(),
        rules_version=rules_version(),
        judge=judge_name(),
        browser_version=session.browser.version,
    )
    return RunWriter(out, run)


def save_run(writer: RunWriter, review: Review, session: LiveSession, *, interrupted: bool = False) -> None:
    writer.add(review.page, review.findings)
    writer.finish(state="interrupted" if interrupted else "finished", unsandboxed=session.unsandboxed)
    write_reports(writer.folder, session.setup.config)
    Terminal(stderr=True).say(f"Saved in {writer.folder.path}", "dim")
