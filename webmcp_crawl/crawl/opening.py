"""What must hold before the first page, and what ends a crawl early."""

import asyncio
import gc
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler

from webmcp_crawl.browser.handler import RenderingHandler
from webmcp_crawl.errors import UsageError
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.folder import now
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.writer import RunWriter, new_run_path
from webmcp_crawl.rules.registry import rules_version
from webmcp_crawl.spiders.sites import SitesSpider


class Opening:
    """Checks the browser, then gives the spider its judge and its run folder."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._broke, signals.item_error)
        crawler.signals.connect(self._broke, signals.spider_error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def _open(self, spider: SitesSpider) -> None:
        job = spider.job
        if job.time_budget is not None:
            asyncio.get_running_loop().call_later(job.time_budget, spider.stop, "out-of-time")
        try:
            judge = Judge(job.config)

            def findings(page: Page) -> list[Finding]:
                return judge.findings(page, job.previous(page.url) if job.previous and page.tools else None)

            version = await RenderingHandler.from_crawler(self._crawler).check()
            run = Run(
                started_at=now(),
                rules_version=rules_version(),
                browser_version=version,
                list_hash=job.list_hash,
                shard=job.shard,
            )
            writer = RunWriter(job.out or new_run_path(), run, resume=job.resume)
            if writer.resumed:
                writer.rejudge(findings)
            spider.judge, spider.writer = findings, writer
            gc.freeze()  # What exists now lives to the end, and every full collection would walk it again.
        except UsageError as error:
            spider.stop("interrupted", error)
        except OSError as error:
            spider.stop("interrupted", UsageError(f"Cannot start the run: {error}."))

    def _broke(self, spider: SitesSpider, failure: Any) -> None:
        """A stage raised, which is a bug. The page has no record, so the run must not pass for finished."""
        cause = f"{type(failure.value).__name__}: {failure.getErrorMessage()[:300]}"
        spider.failure = spider.failure or UsageError(
            f"A page could not be recorded ({cause}). Please report this."
        )
