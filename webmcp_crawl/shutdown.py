"""Ending a crawl before its list does."""

from typing import Literal

from scrapy.crawler import Crawler

from webmcp_crawl.errors import UsageError
from webmcp_crawl.signals import shutdown_requested

Why = Literal["interrupted", "out-of-time"]


class Shutdown:
    """Scrapy's own way to close a spider stops reading the list, whose rest a run still has to count."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self.why: Why | None = None
        # The error that the command ends with.
        self.failure: UsageError | None = None

    @property
    def requested(self) -> bool:
        return self.why is not None

    def request(self, why: Why) -> None:
        """Begin no more pages."""
        self.why = "interrupted" if self.why == "interrupted" else why
        self._crawler.signals.send_catch_log(shutdown_requested)

    def fail(self, failure: UsageError) -> None:
        self.failure = self.failure or failure
        self.request("interrupted")
