"""Running one crawl in this process."""

import asyncio
import gc
import logging
import signal
import sys

from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings
from twisted.logger import globalLogBeginner

from webmcp_crawl.browser.handler import RenderingHandler
from webmcp_crawl.errors import UsageError
from webmcp_crawl.extensions.recorder import RunRecorder
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.spiders.sites import SitesSpider
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.visible import visible


class _SafeFormatter(logging.Formatter):
    """Log lines quote URLs and errors that pages supply."""

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(visible(line, 2000) for line in mask(super().format(record)).split("\n"))


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_SafeFormatter("%(levelname)s %(name)s: %(message)s"))
    handler.setLevel(logging.ERROR)
    logging.getLogger().addHandler(handler)
    # Twisted would print its errors itself too, unmasked. It takes a bad certificate for an error of its own.
    globalLogBeginner.beginLoggingTo([], redirectStandardIO=False)
    logging.getLogger("twisted").addFilter(
        lambda line: "while verifying certificate" not in line.getMessage()
    )
    # A site's failures are in its record.
    for noisy in ("scrapy.downloadermiddlewares", "scrapy.core.downloader"):
        logging.getLogger(noisy).setLevel(logging.CRITICAL)


def run_crawl(job: Job) -> RunFolder:
    """Crawl to the end, or until a signal or the time budget. Twisted allows this once in a process."""
    settings = Settings()
    settings.setmodule("webmcp_crawl.settings", "project")
    settings.set("LOG_INSTALL_ROOT_HANDLER", False)
    if job.config.screen:
        # Hundreds of pages in flight are many live objects, which the collector would walk again and again.
        gc.set_threshold(10_000)
    process = AsyncCrawlerProcess(settings)
    _log_to_stderr()
    crawler = process.create_crawler(SitesSpider)
    crawl = process.crawl(crawler, job=job)
    loop = crawl.get_loop()
    signalled = False

    def interrupt() -> None:
        nonlocal signalled
        if (shutdown := crawler.settings["WEBMCP_SHUTDOWN"]) and not signalled:
            signalled = True
            print("Stopping. Finished pages are saved; go on later with --resume.", file=sys.stderr)
            shutdown.request("interrupted")
            if RunRecorder.of(crawler).folder:
                aborting.append(asyncio.ensure_future(RenderingHandler.from_crawler(crawler).abort()))

    aborting: list[asyncio.Future[None]] = []
    before = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(interrupt))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        process.start(install_signal_handlers=False)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    crawl.result()
    try:
        return folder_of(crawler)
    except UsageError:
        if signalled:
            raise KeyboardInterrupt from None
        raise


def folder_of(crawler: Crawler) -> RunFolder:
    """The run folder of a crawl that has ended. Raises the UsageError that ended it, if one did."""
    shutdown = crawler.settings["WEBMCP_SHUTDOWN"]
    if shutdown and shutdown.failure:
        raise shutdown.failure
    if not shutdown or (folder := RunRecorder.of(crawler).folder) is None:
        raise UsageError("The crawl did not start; the lines above say why.")
    return folder
