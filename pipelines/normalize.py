"""Makes a page safe to store: one spelling for everything, and no secrets."""

from typing import Self

from scrapy.crawler import Crawler

from webmcp_crawl.items import PageItem
from webmcp_crawl.network.redaction import redact
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records.page import Page

from .worker import off_the_loop


class NormalizeStage:
    def __init__(self, login_secrets: list[str]) -> None:
        self._login_secrets = login_secrets

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings["WEBMCP_JOB"].login.secrets())

    async def process_item(self, item: PageItem) -> PageItem:
        item.page = await off_the_loop(self._normalize, item.page)
        return item

    def _normalize(self, page: Page) -> Page:
        return normalize_page(redact(page, self._login_secrets))
