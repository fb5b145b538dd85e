"""Writes each page and its findings as they come."""

from typing import Self

from scrapy.crawler import Crawler

from webmcp_crawl.extensions.recorder import RunRecorder
from webmcp_crawl.items import PageItem


class JsonlStage:
    def __init__(self, recorder: RunRecorder) -> None:
        self._recorder = recorder

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(RunRecorder.of(crawler))

    def process_item(self, item: PageItem) -> PageItem:
        self._recorder.store(item)
        return item
