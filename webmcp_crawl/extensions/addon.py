"""The Scrapy settings that follow from a job."""

import sys
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from webmcp_crawl.browser.capacity import capacity
from webmcp_crawl.browser.launch import Launch
from webmcp_crawl.network.downloads import FILES_SLOT, LOOPBACK_SLOT, SCRIPTS_SLOT
from webmcp_crawl.network.politeness import Politeness
from webmcp_crawl.network.robots import PRODUCT_TOKEN
from webmcp_crawl.network.routes import Routes
from webmcp_crawl.records.version import VERSION
from webmcp_crawl.screen.capacity import screen_window
from webmcp_crawl.shutdown import Shutdown
from webmcp_crawl.spiders.sites import SitesSpider
from webmcp_crawl.targets.exclusions import Exclusions
from webmcp_crawl.text.visible import visible

_PLATFORMS = {"darwin": "Macintosh; Intel Mac OS X 10_15_7", "win32": "Windows NT 10.0; Win64; x64"}


def user_agent(contact: str | None) -> str:
    """Chrome's own, so that sites send their usual code, followed by who is crawling."""
    system = _PLATFORMS.get(sys.platform, "X11; Linux x86_64")
    operator = f"; +{visible(contact).encode('ascii', 'backslashreplace').decode()}" if contact else ""
    chrome = f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0 Safari/537.36"
    return f"{chrome} (compatible; {PRODUCT_TOKEN}/{VERSION}{operator})"


class JobSettings:
    """An add-on, and the one part of a crawl that takes anything from the spider: its job."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: BaseSettings) -> None:
        assert isinstance(self._crawler.spider, SitesSpider)
        job = self._crawler.spider.job
        config = job.config
        pages = config.concurrency or capacity().pages
        # Enough URLs in hand that a few slow or polite sites do not leave the browser idle.
        window = max(32, pages * 8)
        if config.screen:
            window = max(window, screen_window())
        unhurried = {"concurrency": window, "delay": 0}
        launch = Launch(
            config.browser,
            config.browser_args,
            crawling=True,
            holding=job.drive.acts,
            popups=job.drive.journey is not None,
            ca_file=config.ca_file,
        )
        values = {
            "USER_AGENT": user_agent(config.contact),
            "DOWNLOAD_DELAY": config.delay,
            "DOWNLOAD_SLOTS": dict.fromkeys(
                (LOOPBACK_SLOT, FILES_SLOT.format(LOOPBACK_SLOT), SCRIPTS_SLOT), unhurried
            ),
            "CONCURRENT_REQUESTS": window * 2,
            "PLAYWRIGHT_LAUNCH_OPTIONS": {"launch": launch},
            "WEBMCP_PAGES_AT_ONCE": pages,
            # Driven pages are taken in the order of the list, so that the same app gets the same steps.
            "WEBMCP_WINDOW": 1 if job.drive else window,
            # The parts of a crawl share these four objects.
            "WEBMCP_JOB": job,
            "WEBMCP_SHUTDOWN": Shutdown(self._crawler),
            "WEBMCP_POLITENESS": Politeness(
                self._crawler,
                excluded=Exclusions(config.exclude).covers,
                obeys_robots=lambda origin: not config.ignore_robots and origin != job.served,
                timeout=config.timeout,
            ),
            "WEBMCP_ROUTES": Routes(config.browser_args, config.proxy, config.treat_as_public),
        }
        for name, value in values.items():
            settings.set(name, value, "project")
