"""What one crawl is to do."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from webmcp_crawl.config.model import Config
from webmcp_crawl.network.credentials import Login
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.run import Shard
from webmcp_crawl.targets.target import Target


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    targets: Iterable[Target]
    sitemaps: tuple[str, ...] = ()
    # The origin of a --serve folder, whose robots.txt is meant for its real home.
    served: str | None = None
    list_hash: str
    # None for a new folder under output/.
    out: Path | None
    config: Config
    resume: bool = False
    shard: Shard | None = None
    # Seconds after which no more pages are begun.
    time_budget: float | None = None
    # The page to measure drift from, by URL.
    previous: Callable[[str], Page | None] | None = None
    # How many targets there are, for the progress bar; called in a thread.
    count: Callable[[], int] | None = None
    bad_rows: Callable[[], int] = int
    login: Login = field(default_factory=Login)
