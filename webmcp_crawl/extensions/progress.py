"""The progress bar, on standard error."""

import threading
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from scrapy import signals
from scrapy.crawler import Crawler

from webmcp_crawl.errors import UsageError
from webmcp_crawl.signals import DISCOVERED, LIST_READ, RECORDED, RECORDED_BEFORE, TAKEN, run_opened
from webmcp_crawl.spiders.job import Job

# The seconds between two lines of progress where there is no terminal to redraw, as in CI or cron.
_LINE_EVERY = 30.0


class ProgressBar:
    def __init__(self, crawler: Crawler) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._bar = Progress(
            TextColumn("Scanning"),
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("pages  {task.fields[rate]:.1f}/s"),
            TimeRemainingColumn(),
            TextColumn("left"),
            console=self._console,
            transient=True,
            refresh_per_second=2,
            speed_estimate_period=300,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", total=None, rate=0.0)
        self._listed: int | None = None
        self._began = self._said = time.monotonic()
        crawler.signals.connect(self._open, run_opened)
        crawler.signals.connect(self._advance, signals.item_scraped)
        crawler.signals.connect(self._close, signals.spider_closed)
        self._stats = crawler.stats
        self._job: Job = crawler.settings["WEBMCP_JOB"]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open(self) -> None:
        self._began = self._said = time.monotonic()
        # Counting a long list takes longer than its first pages.
        threading.Thread(target=self._count, daemon=True).start()
        self._bar.start()

    def _count(self) -> None:
        job = self._job
        try:
            self._listed = job.count() // (job.shard.count if job.shard else 1) if job.count else None
        except UsageError:
            return  # The crawl meets the same damage, and reports it.
        self._bar.update(self._task, total=self._listed or None)

    def _advance(self) -> None:
        before, recorded, taken, discovered = (
            self._stats.get_value(name, 0) for name in (RECORDED_BEFORE, RECORDED, TAKEN, DISCOVERED)
        )
        done, total, now = before + recorded, before + taken, time.monotonic()
        if not self._stats.get_value(LIST_READ):
            total = None if self._listed is None else max(total, self._listed + discovered)
        rate = recorded / max(now - self._began, 1e-3)
        self._bar.update(self._task, completed=done, total=total, rate=rate)
        if self._bar.disable and now - self._said >= _LINE_EVERY:
            self._said = now
            left = f" of {total:,}, about {(total - done) / rate / 60:.0f} min left" if total and rate else ""
            self._console.print(f"{rate:.1f} pages/s: {done:,}{left}")

    def _close(self) -> None:
        if not self._bar.disable:
            self._bar.stop()
