"""Ends a crawl when its `--time-budget` is spent."""

import asyncio
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webmcp_crawl.shutdown import Shutdown


class TimeBudget:
    def __init__(self, crawler: Crawler, seconds: float) -> None:
        self._seconds = seconds
        self._shutdown: Shutdown = crawler.settings["WEBMCP_SHUTDOWN"]
        crawler.signals.connect(self._start, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if (seconds := crawler.settings["WEBMCP_JOB"].time_budget) is None:
            raise NotConfigured
        return cls(crawler, seconds)

    def _start(self) -> None:
        asyncio.get_running_loop().call_later(self._seconds, self._shutdown.request, "out-of-time")
