"""`scrapy crawl`, with the closing summary and exit codes of `scan`. Scrapy's own always exits 0."""

import argparse
import sys

from scrapy.commands import crawl
from scrapy.crawler import Crawler

from webmcp_crawl.cli.outcome import conclude
from webmcp_crawl.errors import UsageError
from webmcp_crawl.runner import folder_of
from webmcp_crawl.spiders.sites import SitesSpider


class Command(crawl.Command):
    _crawler: Crawler

    def _create_crawler(self, spidercls: object) -> Crawler:
        self._crawler = super()._create_crawler(spidercls)  # type: ignore[arg-type]
        return self._crawler

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        super().run(args, opts)
        spider = self._crawler.spider
        if not isinstance(spider, SitesSpider):
            return
        try:
            self.exitcode = conclude(folder_of(self._crawler), spider.job.config)
        except UsageError as error:
            print(f"error: {error}", file=sys.stderr)
            self.exitcode = 2
