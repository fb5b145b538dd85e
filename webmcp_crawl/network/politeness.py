"""What sites ask of a crawler: opt-outs, robots.txt and Retry-After."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache
from scrapy.crawler import Crawler

from webmcp_crawl.network.downloads import Downloads, slot_of
from webmcp_crawl.network.robots import Robots
from webmcp_crawl.records.page import Status
from webmcp_crawl.text.origins import host_of, is_loopback, origin_of, site_of

# A longer Retry-After is obeyed by leaving the site alone, not by waiting for it.
LONGEST_WAIT = 60.0
_REMEMBERED_ORIGINS = 1024
# As many as a browser opens to one host.
_SCRIPTS_AT_ONCE = 6
FetchRobots = Callable[[str], Awaitable[Robots]]


class NotRequested(NamedTuple):
    """Why a URL is not requested, in the words of its record."""

    status: Status
    cause: str
    reason: str


class Politeness:
    """A crawl's one instance is its setting `WEBMCP_POLITENESS`.

    Scrapy's robots middleware would not do: it keeps every file for good, and cannot be asked about a
    redirect that happens inside the browser.
    """

    def __init__(
        self,
        crawler: Crawler,
        *,
        excluded: Callable[[str], bool],
        obeys_robots: Callable[[str], bool],
        timeout: float,
    ) -> None:
        """`excluded` is asked about a URL, and `obeys_robots` about an origin."""
        self._crawler, self._downloads = crawler, Downloads(crawler)
        self._excluded, self._obeys_robots, self._timeout = excluded, obeys_robots, timeout
        self._robots: LRUCache[str, asyncio.Task[Robots | None]] = LRUCache(_REMEMBERED_ORIGINS)
        self._paused_until: dict[str, float] = {}
        self._script_turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def refusal(self, url: str, listed: str, fetch: FetchRobots | None = None) -> NotRequested | None:
        """Why `url` may not be requested, or None if it may. `listed` is the user's URL that led to it.

        With `fetch`, a robots.txt that is not known yet is fetched by that, and not by Scrapy.
        """
        if self._excluded(url):
            return NotRequested("skipped", "excluded", "the site is on the exclusion list")
        # Without the path, the parser mostly has its answer already.
        if not self._obeys_robots(origin := origin_of("/".join(url.split("/", 3)[:3]))):
            return None
        if (task := self._robots.get(origin)) is None:
            task = self._robots[origin] = asyncio.ensure_future(self._fetch(origin, listed, fetch))
        robots = task.result() if task.done() else await asyncio.shield(task)
        if robots is None:
            return None
        if objection := robots.objection(url):
            return NotRequested("skipped", "robots", objection)
        if (delay := robots.crawl_delay) and not is_loopback(host_of(url)):
            self._slow_down(slot_of(url), min(delay, LONGEST_WAIT))
        return None

    def crawl_delay(self, url: str) -> float:
        """What robots.txt asks for, if `refusal` has lately been asked about the URL."""
        task = self._robots.get(origin_of(url))
        robots = task.result() if task and task.done() else None
        return min(robots.crawl_delay, LONGEST_WAIT) if robots else 0.0

    def script_turns(self, host: str) -> asyncio.Semaphore:
        """Hold it while fetching a script. The limit for a host holds across the pages of a crawl."""
        return self._script_turns.get(host) or self._script_turns.setdefault(
            host, asyncio.Semaphore(_SCRIPTS_AT_ONCE)
        )

    async def wait_out_pause(self, url: str, given_up: Callable[[], bool]) -> NotRequested | None:
        while not given_up() and (seconds := self.paused(url)):
            if seconds > LONGEST_WAIT:
                return NotRequested(
                    "blocked", "rate-limit", "not requested: the site's Retry-After has not passed"
                )
            await asyncio.sleep(min(seconds, 0.5))
        return None

    def pause(self, url: str, seconds: float) -> None:
        now = time.monotonic()
        self._paused_until = {site: until for site, until in self._paused_until.items() if until > now}
        self._paused_until[site_of(url)] = now + seconds

    def paused(self, url: str) -> float:
        """For how many more seconds the site wants no request."""
        if not self._paused_until:
            return 0.0
        return max(0.0, self._paused_until.get(site_of(url), 0.0) - time.monotonic())

    def _slow_down(self, key: str, delay: float) -> None:
        assert self._crawler.engine
        if slot := self._crawler.engine.downloader.slots.get(key):
            slot.delay = max(slot.delay, delay)
        else:
            # Scrapy makes the slot with the first request, and reads these settings only then.
            slots = self._crawler.engine.downloader.per_slot_settings
            slots[key] = {"delay": max(delay, self._crawler.settings.getfloat("DOWNLOAD_DELAY"))}
            asyncio.get_running_loop().call_later(5, slots.pop, key, None)

    async def _fetch(self, origin: str, listed: str, fetch: FetchRobots | None) -> Robots | None:
        url, seconds = f"{origin}/robots.txt", min(10, self._timeout)
        try:
            if fetch:
                async with asyncio.timeout(seconds):
                    return await fetch(url)
            response = await self._downloads.get(url, listed, seconds=seconds)
            return Robots(response.status, response.body)
        except Exception:
            return None  # The visit will find out what is wrong with the site, and say so.
