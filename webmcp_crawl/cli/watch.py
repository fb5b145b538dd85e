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
from webmcp_crawl.live.logins import SiteLogin
from webmcp_crawl.live.run_folder import begin_run, save_run
from webmcp_crawl.live.session import Setup, open_session, read_target
from webmcp_crawl.live.watch.views import Display, JsonLines, Screen
from webmcp_crawl.live.watch.watching import Watch
from webmcp_crawl.reports.console import while_read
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
    header: options.Header = None,
    storage_state: options.StorageState = None,
    journey: options.JourneyFile = None,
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
    target = read_target(url)
    login = SiteLogin.read([target], header, storage_state, journey)
    review = run(_watch(Setup(config, headed, cdp, login), target, view, duration, out))
    page = review.page
    if page.cause == "journey" or (page.status in ("failed", "blocked") and not page.tools):
        raise Exit(INCOMPLETE)
    raise Exit(int(any(map(config.fails_gate, review.findings))))


async def _watch(
    setup: Setup, target: Target, view: Display, duration: float | None, out: Path | None
) -> Review:
    async with open_session(setup) as session:
        watch = Watch(session, await session.new_tab(), target, view)
        with begin_run(out, "watch", session) if out else contextlib.nullcontext() as writer:
            try:
                with while_read():
                    await watch.follow(setup.config.timeout, duration)
            finally:
                # Ctrl-C is the usual end of a watch, and must not cost its record.
                review = await watch.finish()
                if writer:
                    save_run(writer, review, session)
                with while_read():
                    watch.show_ending(review)
    return review
