"""With --source-root, finds where in the checkout each tool is written."""

from functools import partial
from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webmcp_crawl.code.locate import Locator
from webmcp_crawl.items import PageItem
from webmcp_crawl.network.downloads import Downloads


class LocateStage:
    def __init__(self, locator: Locator, downloads: Downloads) -> None:
        self._locator, self._downloads = locator, downloads

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if (root := crawler.settings["WEBMCP_JOB"].config.source_root) is None:
            raise NotConfigured
        return cls(Locator(root), Downloads(crawler))

    async def process_item(self, item: PageItem) -> PageItem:
        item.page = await self._locator.locate(item.page, partial(self._downloads.file, listed=item.listed))
        return item
