"""Flags that several commands share. None means "not given", so that the settings' value stands."""

from pathlib import Path
from typing import Annotated

from typer import Option

from webmcp_crawl.records.finding import Confidence, Severity

Out = Annotated[
    Path | None, Option("--out", metavar="DIR", help="The run folder. Default: a new one under output/.")
]
ConfigFile = Annotated[
    Path | None, Option("--config", metavar="FILE", help="Settings, in place of ./webmcp-crawl.toml.")
]

_GATE = "Findings"
FailOn = Annotated[
    Severity | None, Option("--fail-on", help="Exit 1 on a finding at or above this.", rich_help_panel=_GATE)
]
MinSeverity = Annotated[
    Severity | None, Option("--min-severity", help="Leave out milder findings.", rich_help_panel=_GATE)
]
MinConfidence = Annotated[
    Confidence | None, Option("--min-confidence", help="Leave out less certain ones.", rich_help_panel=_GATE)
]
RequireComplete = Annotated[
    bool | None, Option("--require-complete", help="Exit 3 unless every page is ok.", rich_help_panel=_GATE)
]
RequireReached = Annotated[
    bool | None,
    Option("--require-reached", help="Exit 3 unless every tool in the code was seen.", rich_help_panel=_GATE),
]
Baseline = Annotated[
    Path | None,
    Option("--baseline", metavar="RUN", help="Only findings not in this run count.", rich_help_panel=_GATE),
]
OriginAlias = Annotated[
    list[str] | None,
    Option(
        "--origin-alias",
        metavar="THIS=BASELINE",
        help="Compare an origin of this run with another of the baseline. Repeatable.",
        rich_help_panel=_GATE,
    ),
]
SourceRoot = Annotated[
    Path | None,
    Option(
        "--source-root", metavar="DIR", help="The checkout to point findings into.", rich_help_panel=_GATE
    ),
]
OmitSuppressed = Annotated[
    bool | None,
    Option("--omit-suppressed", help="Leave suppressed findings out of the SARIF.", rich_help_panel=_GATE),
]

_BROWSER = "Browser"
Browser = Annotated[
    Path | None, Option("--browser", metavar="PATH", help="The Chromium to use.", rich_help_panel=_BROWSER)
]
BrowserArg = Annotated[
    list[str] | None,
    Option("--browser-arg", metavar="ARG", help="An extra argument. Repeatable.", rich_help_panel=_BROWSER),
]
Timeout = Annotated[
    float | None,
    Option("--timeout", metavar="SECONDS", help="Hard deadline for one page.", rich_help_panel=_BROWSER),
]
Wait = Annotated[
    float | None,
    Option(
        "--wait",
        metavar="SECONDS",
        help="Watch a page with a sign of WebMCP for this long after its load. Default: 5.",
        rich_help_panel=_BROWSER,
    ),
]
Concurrency = Annotated[
    int | None,
    Option(
        "--concurrency",
        metavar="N",
        help="Pages open at once. The default follows cores and memory.",
        rich_help_panel=_BROWSER,
    ),
]
Proxy = Annotated[
    str | None,
    Option("--proxy", metavar="URL", help="Send all requests through this proxy.", rich_help_panel=_BROWSER),
]
CaFile = Annotated[
    Path | None,
    Option("--ca-file", metavar="FILE", help="Also trust these PEM certificates.", rich_help_panel=_BROWSER),
]

_LOGIN = "Behind a login"
Header = Annotated[
    list[str] | None,
    Option(
        "--header",
        metavar="'NAME: VALUE'",
        help="Sent to the listed sites only. Repeatable.",
        rich_help_panel=_LOGIN,
    ),
]
StorageState = Annotated[
    Path | None,
    Option(
        "--storage-state",
        metavar="FILE",
        help="Cookies and storage saved by Playwright.",
        rich_help_panel=_LOGIN,
    ),
]
JourneyFile = Annotated[
    Path | None,
    Option(
        "--journey", metavar="FILE.py", help="Run its journey(page) on the first URL.", rich_help_panel=_LOGIN
    ),
]

SCREENING = "Screening"
Screen = Annotated[
    bool | None,
    Option(
        "--screen",
        help="Open a browser only for pages whose text shows a sign of WebMCP.",
        rich_help_panel=SCREENING,
    ),
]
AuditShare = Annotated[
    str | None,
    Option(
        "--audit-share",
        metavar="SHARE",
        help="The share of screened sites to open all the same. Default: 0.01.",
        rich_help_panel=SCREENING,
    ),
]

_CRAWL = "Crawl"
Route = Annotated[
    list[str] | None,
    Option(
        "--route",
        metavar="PATH",
        help="Also visit this whole path, or this hash route, on each site. Repeatable.",
        rich_help_panel=_CRAWL,
    ),
]
ReplaceOrigin = Annotated[
    list[str] | None,
    Option(
        "--replace-origin",
        metavar="FROM=TO",
        help="Visit TO wherever a list or sitemap names FROM. Repeatable.",
        rich_help_panel=_CRAWL,
    ),
]
IgnoreRobots = Annotated[
    bool | None, Option("--ignore-robots", help="For your own sites.", rich_help_panel=_CRAWL)
]
Depth = Annotated[
    int | None,
    Option("--depth", metavar="N", help="Follow same-site links this far.", rich_help_panel=_CRAWL),
]
MaxPagesPerSite = Annotated[
    int | None,
    Option("--max-pages-per-site", metavar="N", help="Stop following links here.", rich_help_panel=_CRAWL),
]
Contact = Annotated[
    str | None,
    Option("--contact", metavar="ADDRESS", help="Your address, for the User-Agent.", rich_help_panel=_CRAWL),
]
Column = Annotated[
    str | None,
    Option(
        "--column", metavar="NAME", help="The list's URL column, by name or number.", rich_help_panel=_CRAWL
    ),
]
Exclude = Annotated[
    Path | None,
    Option("--exclude", metavar="FILE", help="Sites that opted out: never visited.", rich_help_panel=_CRAWL),
]
ShardFlag = Annotated[
    str | None,
    Option("--shard", metavar="I/N", help="Take the I-th of N stable parts.", rich_help_panel=_CRAWL),
]
TimeBudget = Annotated[
    str | None,
    Option(
        "--time-budget",
        metavar="TIME",
        help="Stop cleanly after this long: seconds, or such as 90m or 6h.",
        rich_help_panel=_CRAWL,
    ),
]
Cluster = Annotated[
    str | None,
    Option(
        "--cluster",
        metavar="ADDRESS",
        help="Run batches on this Dask scheduler; 'local' starts one.",
        rich_help_panel=_CRAWL,
    ),
]
