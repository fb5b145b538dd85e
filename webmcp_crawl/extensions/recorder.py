"""The run folder of a crawl, from the browser's self-check to the final state in `run.json`."""

import gc
from dataclasses import replace
from typing import Self
from weakref import WeakSet

from scrapy import signals
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from webmcp_crawl.browser.handler import RenderingHandler
from webmcp_crawl.browser.launch import warn_unsandboxed
from webmcp_crawl.errors import UsageError
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.items import PageItem
from webmcp_crawl.network.redaction import redact
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.folder import RunFolder, now
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.writer import RunWriter, new_run_path
from webmcp_crawl.rules.registry import rules_version
from webmcp_crawl.rules.text.judge import judge_name
from webmcp_crawl.shutdown import Shutdown
from webmcp_crawl.signals import LIST_READ, RECORDED, TAKEN, run_ended, run_opened, sandbox_missing
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.text.masking import shorten


class RunRecorder:
    _judge: Judge

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._job: Job = crawler.settings["WEBMCP_JOB"]
        self._shutdown: Shutdown = crawler.settings["WEBMCP_SHUTDOWN"]
        self._writer: RunWriter | None = None
        self._stored: WeakSet[PageItem] = WeakSet()
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._note_sandbox, sandbox_missing)
        crawler.signals.connect(self._stage_raised, signals.item_error)
        crawler.signals.connect(self._store_as_failed, signals.item_dropped)
        crawler.signals.connect(self._spider_raised, signals.spider_error)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        """The crawl's own instance."""
        recorder = crawler.get_extension(cls)
        assert recorder, "The RunRecorder extension is not enabled."
        return recorder

    @property
    def folder(self) -> RunFolder | None:
        """None until the browser has passed its self-check: before that, no run folder exists."""
        return self._writer.folder if self._writer else None

    def findings(self, page: Page) -> list[Finding]:
        previous = self._job.previous
        return self._judge.findings(page, previous(page.url) if previous and page.defined else None)

    def store(self, item: PageItem) -> None:
        assert self._writer
        try:
            self._writer.add(item.page, item.findings)
            self._crawler.stats.inc_value(RECORDED)
        except OSError as error:
            advice = "The pages so far are saved; make room, then go on with --resume."
            path = self._writer.folder.path
            self._shutdown.fail(UsageError(f"Cannot write to {path}: {error.strerror}. {advice}"))
        self._stored.add(item)

    async def _open(self) -> None:
        job = self._job
        try:
            self._judge = Judge(job.config)
            version = await RenderingHandler.from_crawler(self._crawler).check()
            run = Run(
                started_at=now(),
                rules_version=rules_version(),
                judge=judge_name(),
                browser_version=version,
                list_hash=job.list_hash,
                shard=job.shard,
                reach_flags=job.reach_flags,
                audit_share=job.audit_share,
            )
            writer = RunWriter(job.out or new_run_path(), run, resume=job.resume)
            if writer.resumed:
                writer.rejudge(self.findings)
        except UsageError as error:
            self._shutdown.fail(error)
        except OSError as error:
            self._shutdown.fail(UsageError(f"Cannot start the run: {error}."))
        else:
            self._writer = writer
            self._crawler.signals.send_catch_log(run_opened, folder=writer.folder, resumed=writer.resumed)
            gc.freeze()  # What exists now lives to the end, and every full collection would walk it again.

    def _note_sandbox(self, why: str) -> None:
        assert self._writer
        warn_unsandboxed(why)
        self._writer.update(unsandboxed=why)

    def _stage_raised(self, item: PageItem, failure: Failure) -> None:
        self._store_as_failed(item, failure.value)

    def _store_as_failed(self, item: PageItem, exception: BaseException | None) -> None:
        """Give the URL its record all the same. The tools stay out of it, since they may be what broke."""
        if item in self._stored:
            return
        seen = item.page
        page = Page(
            url=seen.url,
            status="failed",
            cause="pipeline",
            reason=f"a pipeline stage did not pass the page on ({type(exception).__name__}: {exception})",
            visited_at=seen.visited_at,
            seed=seen.seed,
            depth=seen.depth,
            links=seen.links,
        )
        page = normalize_page(redact(page, self._job.login.secrets()))
        page = replace(page, reason=shorten(page.reason or "", 400))
        self.store(PageItem(page, item.listed, self.findings(page)))

    def _spider_raised(self, failure: Failure) -> None:
        """This is a bug, and it may have cost a page its record, so the command must end with an error."""
        cause = shorten(f"{type(failure.value).__name__}: {failure.getErrorMessage()}", 300)
        self._shutdown.failure = self._shutdown.failure or UsageError(
            f"A page could not be recorded ({cause}). Please report this."
        )

    def _close(self) -> None:
        if self._writer is None:
            return
        stats = self._crawler.stats
        unrecorded = stats.get_value(TAKEN, 0) - stats.get_value(RECORDED, 0)
        left = unrecorded if stats.get_value(LIST_READ) else None
        state = "finished" if left == 0 else self._shutdown.why or "interrupted"
        with self._writer as writer:
            try:
                writer.finish(state=state, left=left, bad_rows=self._job.bad_rows())
            except OSError as error:
                self._shutdown.fail(UsageError(f"Cannot write to {writer.folder.path}: {error.strerror}."))
            else:
                self._crawler.signals.send_catch_log(run_ended, folder=writer.folder)
