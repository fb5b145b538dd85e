"""With --source-root, finds where in the checkout each tool is written."""

from functools import partial
from typing import Any

from scrapy.exceptions import NotConfigured

from webmcp_crawl.code.locate import Locator
from webmcp_crawl.records.page import Page

from .item import Stage


class LocateStage(Stage):
    def __init__(self, spider: Any) -> None:
        super().__init__(spider)
        if spider.job.config.source_root is None:
            raise NotConfigured
        self._locator = Locator(spider.job.config.source_root)

    async def process_item(self, page: Page) -> Page:
        return await self._locator.locate(
            page, partial(self.spider.downloads.body, listed=page.seed or page.url)
        )
