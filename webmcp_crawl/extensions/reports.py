"""Writes the SARIF, the summary and the other reports, all derived from the JSONL, when a run ends."""

from typing import Self

from scrapy.crawler import Crawler

from webmcp_crawl.config.model import Config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.reports.write import write_reports
from webmcp_crawl.shutdown import Shutdown
from webmcp_crawl.signals import run_ended


class ReportWriter:
    def __init__(self, crawler: Crawler) -> None:
        self._config: Config = crawler.settings["WEBMCP_JOB"].config
        self._shutdown: Shutdown = crawler.settings["WEBMCP_SHUTDOWN"]
        crawler.signals.connect(self._write, run_ended)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _write(self, folder: RunFolder) -> None:
        try:
            write_reports(folder, self._config)
        except OSError as error:
            self._shutdown.fail(UsageError(f"Cannot write to {folder.path}: {error.strerror}."))
        except UsageError as error:
            self._shutdown.fail(error)
