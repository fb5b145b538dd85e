"""`webmcp-crawl survey`"""

import sys
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from webmcp_crawl.cli import options
from webmcp_crawl.cli.outcome import conclude
from webmcp_crawl.config.load import load_config
from webmcp_crawl.config.model import Config
from webmcp_crawl.config.time_budget import parse_time_budget
from webmcp_crawl.errors import UsageError
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.survey.crawling import check_same_input, crawl_night
from webmcp_crawl.survey.dashboard.write import announce_night, write_dashboard
from webmcp_crawl.survey.diff.log import ChangeLog
from webmcp_crawl.survey.diff.terminal import print_changes
from webmcp_crawl.survey.history import History
from webmcp_crawl.survey.nights import catch_up, judge_again
from webmcp_crawl.survey.store import Night, Store, parse_date, select_nights
from webmcp_crawl.targets.lists import Targets
from webmcp_crawl.targets.shards import parse_shard
from webmcp_crawl.text.visible import visible

_ENTRIES_OF_A_KIND = 5


def command(
    store_path: Annotated[Path, Option("--store", metavar="DIR", help="The folder that holds the nights.")],
    list_file: Annotated[
        str | None, Option("--list", metavar="FILE", help="The site list; - reads standard input.")
    ] = None,
    date_text: Annotated[
        str | None, Option("--date", metavar="YYYY-MM-DD", help="The night. Default: today, in UTC.")
    ] = None,
    rejudge: Annotated[
        bool, Option("--rejudge", help="Crawl nothing: judge every night, or --date, by today's rules.")
    ] = False,
    # The closing summary of any unfinished run advises it.
    _resume: Annotated[bool, Option("--resume", help="Changes nothing: a night always resumes.")] = False,
    config_file: options.ConfigFile = None,
    fail_on: options.FailOn = None,
    min_severity: options.MinSeverity = None,
    min_confidence: options.MinConfidence = None,
    require_complete: options.RequireComplete = None,
    require_reached: options.RequireReached = None,
    browser: options.Browser = None,
    browser_arg: options.BrowserArg = None,
    timeout: options.Timeout = None,
    wait: options.Wait = None,
    concurrency: options.Concurrency = None,
    proxy: options.Proxy = None,
    ca_file: options.CaFile = None,
    route: options.Route = None,
    replace_origin: options.ReplaceOrigin = None,
    ignore_robots: options.IgnoreRobots = None,
    depth: options.Depth = None,
    max_pages_per_site: options.MaxPagesPerSite = None,
    contact: options.Contact = None,
    column: options.Column = None,
    exclude: options.Exclude = None,
    shard: options.ShardFlag = None,
    time_budget: options.TimeBudget = None,
    cluster: options.Cluster = None,
    screen: options.Screen = None,
    audit_share: options.AuditShare = None,
) -> None:
    """Run one night of a survey, say what changed, and rebuild its dashboard.

    Each page is compared with what earlier nights saw of it. Running the same date again resumes it.
    """
    config = load_config(
        config_file,
        fail_on=fail_on,
        min_severity=min_severity,
        min_confidence=min_confidence,
        require_complete=require_complete,
        require_reached=require_reached,
        browser=browser,
        browser_args=browser_arg,
        timeout=timeout,
        wait=wait,
        concurrency=concurrency,
        proxy=proxy,
        ca_file=ca_file,
        route=route,
        replace_origin=replace_origin,
        ignore_robots=ignore_robots,
        depth=depth,
        max_pages_per_site=max_pages_per_site,
        contact=contact,
        column=column,
        exclude=exclude,
        screen=screen,
        audit_share=audit_share,
    )
    day = None if date_text is None else parse_date(date_text)
    if rejudge == (list_file is not None):
        raise UsageError(
            "Give either --list FILE, to crawl a night, or --rejudge, to judge stored ones again."
        )
    if audit_share is not None and not config.screen:
        raise UsageError("--audit-share is the share of screened sites to open. Add --screen.")
    if rejudge:
        raise Exit(_rejudge(Store.open(store_path), day, config))
    targets = Targets((), list_file, config.column)
    targets.check()
    job = Job.for_list(
        targets,
        config,
        out=None,
        shard=parse_shard(shard) if shard else None,
        time_budget=parse_time_budget(time_budget),
    )
    raise Exit(_survey(Store(store_path), day or datetime.now(UTC).date(), job, cluster))


def _survey(store: Store, day: date, job: Job, cluster: str | None) -> int:
    night = store.night(day)
    with store.writing(), closing(History(store)) as history:
        check_same_input(night, job)
        store.mark_pending(day)
        announce_night(store, day)
        crawl_night(store, night, history, job, cluster)
        return _publish(store, [night], history, job.config)


def _rejudge(store: Store, day: date | None, config: Config) -> int:
    nights = select_nights(store.nights(), day)
    with store.writing(), closing(History(store)) as history:
        store.mark_pending(nights[0].date)
        for night in nights:
            print(f"Judging {night.date}", file=sys.stderr)
            judge_again(night, history, config)
        code = _publish(store, nights, history, config)
    # It was that night that was interrupted, not this command.
    return 3 if code == 130 else code


def _publish(store: Store, asked: list[Night], history: History, config: Config) -> int:
    """Every file is written before anything is printed, so that a closed pipe costs none."""
    night, nights, recorded = asked[-1], store.nights(), catch_up(store, history, config)
    write_dashboard(store, config)
    if night != nights[-1]:
        print(
            f"Later nights keep their findings. To measure their drift from {night.date}, use --rejudge.",
            file=sys.stderr,
        )
    code = conclude(night.folder, config)
    for other in recorded:
        if other not in (*asked, nights[0]):
            _print_night(other, f"The night of {other.date} had changes to bring up to date:")
    if night == nights[0]:
        print("\nThis is the first night.")
    else:
        _print_night(night, "Since each page was last seen:")
    for other in recorded:
        other.pending_file.unlink()
    print(f"\nDashboard: {visible(str(store.dashboard))}")
    return code


def _print_night(night: Night, heading: str) -> None:
    print(f"\n{heading}")
    with closing(ChangeLog.load(night.changes_file)) as changes:
        print_changes(changes, _ENTRIES_OF_A_KIND, f"see {night.changes_file}", whole=night.all_visited)
