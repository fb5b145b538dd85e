"""`webmcp-crawl watch`."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from webmcp_crawl.cli import options
from webmcp_crawl.config.load import load_config
from webmcp_crawl.drive.review import Review
from webmcp_crawl.errors import UsageError
from webmcp_crawl.live.command_line import INCOMPLETE, Cdp, Headed, run
from webmcp_crawl.live.session import LiveSession, Setup, open_session, read_target
from webmcp_crawl.live.terminal import Terminal
from webmcp_crawl.live.watch.views import Display, JsonLines, Screen
from webmcp_crawl.live.watch.watching import Watch
from webmcp_crawl.records.folder import now
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.writer import RunWriter
from webmcp_crawl.reports.console import while_read
from webmcp_crawl.reports.write import write_reports
from webmcp_crawl.rules.registry import rules_version
from webmcp_crawl.targets.target import Target


def command(
    url: Annotated[str, Argument(metavar="URL", help="The page to open.")],
    duration: Annotated[
        float | None,
        Option("--duration", metavar="SECONDS", help="Stop after this long. Default: at Ctrl-C."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Stream the timeline as JSON Lines.")] = False,
    out: Annotated[
        Path | None, Option("--out", metavar="DIR", help="Save the watch as a run folder.")
    ] = None,
    fail_on: options.FailOn = None,
    headed: Headed = False,
    cdp: Cdp = None,
    browser: options.Browser = None,
    browser_arg: options.BrowserArg = None,
    timeout: options.Timeout = None,
    proxy: options.Proxy = None,
    ca_file: options.CaFile = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Follow a page's tools as they are registered, changed and called."""
    if duration is not None and not 0 < duration < float("inf"):
        raise UsageError("--duration must be a number of seconds, more than 0.")
    config = load_config(
        config_file,
        fail_on=fail_on,
        browser=browser,
        browser_args=browser_arg,
        timeout=timeout,
        proxy=proxy,
        ca_file=ca_file,
    )
    view = JsonLines() if as_json else Screen()
    review = run(_watch(Setup(config, headed, cdp), read_target(url), view, duration, out))
    if review.page.status == "failed" and not review.page.tools:
        raise Exit(INCOMPLETE)
    raise Exit(int(any(map(config.fails_gate, review.findings))))


async def _watch(
    setup: Setup, target: Target, view: Display, duration: float | None, out: Path | None
) -> Review:
    async with open_session(setup) as session:
        watch = Watch(await session.new_tab(), target, view)
        with _writer(session, out) if out else contextlib.nullcontext() as writer:
            try:
                with while_read():
                    await watch.follow(setup.config.timeout, duration)
            finally:
                # Ctrl-C is the usual end of a watch, and must not cost its record.
                review = await watch.finish()
                if writer:
                    writer.update(unsandboxed=session.unsandboxed)
                    _save(writer, review, setup)
                with while_read():
                    watch.show_ending(review)
    return review


def _writer(session: LiveSession, out: Path) -> RunWriter:
    browser = session.browser.version
    return RunWriter(
        out, Run(command="watch", started_at=now(), rules_version=rules_version(), browser_version=browser)
    )


def _save(writer: RunWriter, review: Review, setup: Setup) -> None:
    writer.add(review.page, review.findings)
    writer.finish()
    write_reports(writer.folder, setup.config)
    Terminal(stderr=True).say(f"Saved in {writer.folder.path}", "dim")
