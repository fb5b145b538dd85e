"""Runs the rules."""

from typing import Self

from scrapy.crawler import Crawler

from webmcp_crawl.extensions.recorder import RunRecorder
from webmcp_crawl.items import PageItem

from .worker import off_the_loop


class LintStage:
    def __init__(self, recorder: RunRecorder) -> None:
        self._recorder = recorder

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(RunRecorder.of(crawler))

    async def process_item(self, item: PageItem) -> PageItem:
        item.findings += await off_the_loop(self._recorder.findings, item.page)
        return item
