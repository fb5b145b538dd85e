"""What sites ask of a crawler: opt-outs, robots.txt and Retry-After."""

import asyncio
import time
from collections import OrderedDict
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webmcp_crawl.capture.walls import Shortfall
from webmcp_crawl.network.robots import Robots
from webmcp_crawl.spiders.downloads import Downloads, slot_of
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.targets.exclusions import Exclusions
from webmcp_crawl.text.origins import host_of, is_loopback, origin_of, site_of

AGENT = "webmcp-crawl"
# A longer Retry-After is obeyed by leaving the site alone, not by waiting for it.
LONGEST_WAIT = 60.0
_REMEMBERED_ORIGINS = 512


class Manners:
    """Scrapy's robots middleware keeps every file for good, and knows nothing of a browser's redirect."""

    def __init__(self, crawler: Crawler, job: Job, downloads: Downloads) -> None:
        self._crawler, self._config, self._downloads = crawler, job.config, downloads
        self._served = job.served
        self._exclusions = Exclusions(job.config.exclude)
        self._robots: OrderedDict[str, asyncio.Task[Robots | None]] = OrderedDict()
        self._paused_until: dict[str, float] = {}

    async def refusal(self, url: str, listed: str) -> Shortfall | None:
        if self._exclusions.covers(url):
            return Shortfall("skipped", "excluded", "the site is on the exclusion list")
        if self._config.ignore_robots or origin_of(url) == self._served:
            return None
        robots = await self._robots_of(origin_of(url), listed)
        if robots is None:
            return None
        if objection := robots.objection(url):
            return Shortfall("skipped", "robots", objection)
        if (delay := robots.crawl_delay) and not is_loopback(host_of(url)):
            self._slow_down(slot_of(url), min(delay, LONGEST_WAIT))
        return None

    def pause(self, url: str, seconds: float) -> None:
        now = time.monotonic()
        self._paused_until = {site: until for site, until in self._paused_until.items() if until > now}
        self._paused_until[site_of(url)] = now + seconds

    def paused(self, url: str) -> float:
        """For how many more seconds the site wants no request."""
        return max(0.0, self._paused_until.get(site_of(url), 0.0) - time.monotonic())

    def _slow_down(self, key: str, delay: float) -> None:
        assert self._crawler.engine
        if slot := self._crawler.engine.downloader.slots.get(key):
            slot.delay = max(slot.delay, delay)
        else:
            slots = self._crawler.engine.downloader.per_slot_settings
            slots[key] = {"delay": max(delay, self._config.delay)}
            asyncio.get_running_loop().call_later(5, slots.pop, key, None)

    async def _robots_of(self, origin: str, listed: str) -> Robots | None:
        if origin not in self._robots:
            self._robots[origin] = asyncio.ensure_future(self._fetch(origin, listed))
        self._robots.move_to_end(origin)
        reading = self._robots[origin]
        if len(self._robots) > _REMEMBERED_ORIGINS:
            self._robots.popitem(last=False)
        return await asyncio.shield(reading)

    async def _fetch(self, origin: str, listed: str) -> Robots | None:
        try:
            response = await self._downloads.get(
                f"{origin}/robots.txt", listed, seconds=min(10, self._config.timeout)
            )
            return Robots(response.status, response.body)
        except Exception:
            return None  # The visit will find out what is wrong with the site, and say so.


class MannersMiddleware:
    """Answers for a page that may not be visited, before it takes up a browser."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> Response | None:
        spider: Any = self._crawler.spider
        visit = request.meta.get("visit")
        if visit is None:
            return None
        manners: Manners = spider.manners
        verdict = None if spider.stopping else await manners.refusal(visit.stop.address, visit.stop.listed)
        while not verdict and not spider.stopping and (seconds := manners.paused(visit.stop.address)):
            if seconds > LONGEST_WAIT:
                verdict = Shortfall(
                    "blocked", "rate-limit", "not requested: the site's Retry-After has not passed"
                )
            else:
                await asyncio.sleep(min(seconds, 0.5))
        if verdict:
            visit.refuse(verdict)
        return Response(request.url, request=request) if verdict or spider.stopping else None
