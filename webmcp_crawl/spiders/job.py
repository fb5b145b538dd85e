"""What one crawl is to do."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, Self

from webmcp_crawl.config.drive_plan import DrivePlan
from webmcp_crawl.config.model import Config
from webmcp_crawl.network.credentials import Login
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.run import Shard
from webmcp_crawl.targets.app_routes import RoutedTargets
from webmcp_crawl.targets.lists import Targets
from webmcp_crawl.targets.target import Target
from webmcp_crawl.text.origins import origin_of


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    targets: Iterable[Target]
    sitemaps: tuple[str, ...] = ()
    # The origin of a --serve folder, whose robots.txt is meant for its real home.
    served: str | None = None
    # For the front page of a --serve folder, the URLs of the folder's scripts that may define tools.
    folder_scripts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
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
    drive: DrivePlan = field(default_factory=DrivePlan)
    # These three are for `config.screen`. The date decides which sites the audit draws.
    night: date = field(default_factory=lambda: datetime.now(UTC).date())
    # The folder in which the screen keeps what it has read, from one run to the next.
    cache: Path | None = None
    # Whether a site, as `site_of` names it, had tools on any earlier night.
    ever_had_tools: Callable[[str], bool] = lambda site: False

    @property
    def reach_flags(self) -> tuple[str, ...]:
        """The flags in use that lead a scan to more tools."""
        given = {
            "--depth": self.config.depth,
            "--route": self.config.route,
            "--probe": self.drive.probe,
            "--explore": self.drive.explore,
            "--journey": self.drive.journey,
            "--storage-state": self.login.state,
        }
        return tuple(flag for flag, value in given.items() if value)

    @property
    def audit_share(self) -> float | None:
        return self.config.audit_share if self.config.screen else None

    @classmethod
    def for_list(cls, listed: Targets, config: Config, sitemaps: tuple[str, ...] = (), **rest: Any) -> Self:
        """The job that visits a list and its sitemaps, with the routes and origins of the settings."""
        replaced = sorted(map("=".join, config.replace_origin.items()))
        targets: Iterable[Target] = listed
        if config.route or replaced:
            homes = (f"{origin_of(sitemap)}/" for sitemap in sitemaps)
            targets = RoutedTargets(listed, config.route, config.replace_origin, homes)
        # Whatever changes the URLs makes another list, which a resume must refuse.
        further = [*sitemaps, *config.route, *replaced]
        combined = hashlib.sha256(" ".join([listed.hash, *further]).encode()).hexdigest()
        return cls(
            targets=targets,
            sitemaps=sitemaps,
            list_hash=combined if further else listed.hash,
            config=config,
            # With routes, the total is known once the list has been read.
            count=None if config.route else listed.count,
            bad_rows=lambda: listed.bad_rows,
            **rest,
        )
