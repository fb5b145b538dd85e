"""`webmcp-crawl scan`."""

import contextlib
import sys
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote, urlsplit

import typer

from webmcp_crawl.cli import options
from webmcp_crawl.cli.loading import loading
from webmcp_crawl.cli.outcome import conclude
from webmcp_crawl.code import signs
from webmcp_crawl.config.drive_plan import DrivePlan
from webmcp_crawl.config.load import load_config
from webmcp_crawl.config.time_budget import parse_time_budget
from webmcp_crawl.errors import UsageError
from webmcp_crawl.network.credentials import Login
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.survey.screening import remembering
from webmcp_crawl.survey.store import Store, parse_date
from webmcp_crawl.targets.build import Build
from webmcp_crawl.targets.lists import Targets, quoted
from webmcp_crawl.targets.serve import Served
from webmcp_crawl.targets.serve import serve as serve_folder
from webmcp_crawl.targets.shards import parse_shard
from webmcp_crawl.targets.urls import normalize_url
from webmcp_crawl.text.visible import visible

_INPUT, _DRIVE = "What to scan", "Acting on a site that you own or may test"


def command(
    urls: Annotated[list[str] | None, typer.Argument(metavar="URL", help="URLs or bare domains.")] = None,
    list_file: Annotated[
        str | None,
        typer.Option(
            "--list", metavar="FILE", help="A site list; - reads standard input.", rich_help_panel=_INPUT
        ),
    ] = None,
    sitemap: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="A sitemap or sitemap index. Repeatable.", rich_help_panel=_INPUT),
    ] = None,
    serve: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Serve a build folder on loopback and scan its pages.", rich_help_panel=_INPUT
        ),
    ] = None,
    out: options.Out = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    config_file: options.ConfigFile = None,
    fail_on: options.FailOn = None,
    min_severity: options.MinSeverity = None,
    min_confidence: options.MinConfidence = None,
    require_complete: options.RequireComplete = None,
    require_reached: options.RequireReached = None,
    baseline: options.Baseline = None,
    origin_alias: options.OriginAlias = None,
    source_root: options.SourceRoot = None,
    omit_suppressed: options.OmitSuppressed = None,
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
    store: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Use what this survey's store remembers.", rich_help_panel=options.SCREENING
        ),
    ] = None,
    night: Annotated[
        str | None,
        typer.Option(
            "--date",
            metavar="YYYY-MM-DD",
            help="The night whose audit to draw. Default: today, in UTC.",
            rich_help_panel=options.SCREENING,
        ),
    ] = None,
    header: options.Header = None,
    storage_state: options.StorageState = None,
    journey: options.JourneyFile = None,
    probe: Annotated[
        bool,
        typer.Option(
            "--probe", help="Call the read-only tools, and judge the calls.", rich_help_panel=_DRIVE
        ),
    ] = False,
    explore: Annotated[
        bool,
        typer.Option("--explore", help="Also click and call to reach more tools.", rich_help_panel=_DRIVE),
    ] = False,
    allow_writes: Annotated[
        bool, typer.Option("--allow-writes", help="Let the page's writes through.", rich_help_panel=_DRIVE)
    ] = False,
    read_post: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN", help="A POST to this path only reads. Repeatable.", rich_help_panel=_DRIVE
        ),
    ] = None,
) -> None:
    """Open pages in Chromium, capture every WebMCP tool, and check each one."""
    config = load_config(
        config_file,
        fail_on=fail_on,
        min_severity=min_severity,
        min_confidence=min_confidence,
        require_complete=require_complete,
        require_reached=require_reached,
        baseline=baseline,
        origin_alias=origin_alias,
        source_root=source_root,
        omit_suppressed=omit_suppressed,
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
        read_posts=read_post,
        screen=screen,
        audit_share=audit_share,
    )
    plan = DrivePlan(probe=probe, explore=explore, journey=journey, allow_writes=allow_writes)
    if plan and cluster:
        raise UsageError("--probe, --explore and --journey run on one machine. Leave out --cluster.")
    if (store or night or audit_share) and not config.screen:
        raise UsageError("--store, --date and --audit-share are for screening. Add --screen.")
    if journey and config.screen:
        raise UsageError("A journey needs a browser from its first page. Leave out --screen.")
    if journey and resume:
        raise UsageError("A journey's session is not stored, so --resume cannot go on with it. Scan afresh.")
    if resume and out is None:
        raise UsageError("--resume needs --out: the run folder to go on with.")
    if cluster and (serve or sitemap):
        raise UsageError("--cluster takes URLs and --list. Run --serve and --sitemap on one machine.")
    sitemaps = tuple(map(_sitemap_url, sitemap or ()))
    with contextlib.ExitStack() as stack:
        served = stack.enter_context(serve_folder(serve)) if serve else None
        if serve and served:
            _announce(serve, served.build, config.route)
        targets = Targets([*(urls or ()), *(served.urls if served else ())], list_file, config.column)
        if urls or list_file or not sitemaps:
            targets.check()
        job = Job.for_list(
            targets,
            config,
            sitemaps,
            served=served.origin if served else None,
            folder_scripts={served.urls[0]: _scripts_to_read(served)} if served else {},
            out=out,
            resume=resume,
            shard=parse_shard(shard) if shard else None,
            time_budget=parse_time_budget(time_budget),
            login=Login.read(header or (), storage_state),
            drive=plan,
        )
        if night:
            job = replace(job, night=parse_date(night))
        if store:
            job = stack.enter_context(remembering(job, Store(store)))
        if plan or allow_writes:
            _check_plan(job)
        folder = _run(job, cluster)
    raise typer.Exit(conclude(folder, config))


def _check_plan(job: Job) -> None:
    # Imported here for the same reason as in `_run`.
    from webmcp_crawl.drive.journey import Journey
    from webmcp_crawl.drive.scope import check_scope

    urls = chain((target.url for target in job.targets), job.sitemaps, job.config.replace_origin.values())
    check_scope(job.drive, urls, job.config)
    if job.drive.journey:
        Journey(job.drive.journey)


def _announce(given: Path, build: Build, routes: tuple[str, ...]) -> None:
    """Say how the folder is served, and refuse a route that could only be a 404 there."""
    root = given / build.root.relative_to(given.resolve())
    note = f"Serving {root} at the base path {build.base}"
    if build.left_out:
        first = given / build.left_out[0].relative_to(given.resolve())
        note += f" (HTML files outside it are left out: {len(build.left_out)}, such as {first})"
    print(visible(note), file=sys.stderr)
    for route in routes:
        if route.startswith("/") and not f"{unquote(urlsplit(route).path)}/".startswith(build.base):
            whole = quoted(build.base + route[1:])
            raise UsageError(f"--route takes the whole path, base included. Did you mean {whole}?")


def _scripts_to_read(served: Served) -> tuple[str, ...]:
    """The scripts of a folder that may define tools, also those that no page names."""
    mentioned, urls = False, []
    for url, file in served.scripts.items():
        with contextlib.suppress(OSError):
            code = file.read_bytes()
            mentioned |= (mentions := signs.mentions(code))
            urls += [url] if mentions or signs.may_define_tool(code) else []
    return tuple(urls) if mentioned else ()


def _sitemap_url(text: str) -> str:
    try:
        return normalize_url(text).url
    except ValueError as error:
        raise UsageError(f"Cannot use the sitemap {quoted(text)}: {error}. Give its URL.") from None


def _run(job: Job, cluster: str | None) -> RunFolder:
    # Imported here: the browser driver takes most of a second, which --help and a usage error should not.
    if cluster:
        from webmcp_crawl.cluster import run_on_cluster

        return run_on_cluster(job, cluster)
    with loading():
        from webmcp_crawl.runner import run_crawl

    return run_crawl(job)
