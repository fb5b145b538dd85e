"""The Dask task. Scrapy runs once in a process, so each batch gets a process of its own."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from distributed import Event, get_worker

from webmcp_crawl.cluster.order import CACHE, RUN, Delivery, Sealed
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.version import VERSION
from webmcp_crawl.screen.memory import Row, ScreenMemory
from webmcp_crawl.text.masking import mask, shorten

_POLL_SECONDS = 1
_SECONDS_TO_STOP = 20


def crawl_batch(order: Sealed, stop_event: str, patience: float) -> Delivery:
    """`patience` is how many seconds the crawler may go without recording a page."""
    if order.version != VERSION:
        return Delivery(fault=f"it has webmcp-crawl {VERSION}, not {order.version}", unfit=True)
    worker, stop = get_worker(), Event(stop_event)
    task = worker.state.tasks[worker.get_current_task()]
    with tempfile.TemporaryDirectory(prefix="webmcp-crawl-batch-") as scratch:
        folder, log = RunFolder(Path(scratch, RUN)), Path(scratch, "log")
        # Dask cannot end a running task. When the client dies, it only marks it as cancelled.
        code = _supervise(order, folder, log, patience, lambda: task.state == "cancelled" or stop.is_set())
        # Set once the browser has passed its self-check.
        browser = run.browser_version if (run := folder.run()) else None
        said = mask(log.read_text(errors="replace").strip())
        # A usage error is all of the log; a crash ends with its cause.
        cause = said[-2000:] if code == 2 else shorten(said.rpartition("\n")[2], 300)
        return Delivery(
            pages=folder.pages_file.read_bytes() if folder.pages_file.exists() else b"",
            remembered=_remembered(Path(scratch, CACHE)),
            browser_version=browser,
            unsandboxed=run.unsandboxed if run else None,
            fault=None if code == 0 else cause or f"the crawler ended with status {code}",
            unfit=code == 2 and browser is None,
        )


def _remembered(cache: Path) -> tuple[Row, ...]:
    if not cache.exists():
        return ()
    with contextlib.closing(ScreenMemory(cache)) as memory:
        return tuple(memory.rows())


def _supervise(
    order: Sealed, folder: RunFolder, log: Path, patience: float, unwanted: Callable[[], bool]
) -> int:
    command = [
        sys.executable,
        "-P",
        "-m",
        "webmcp_crawl.cluster.crawler",
        str(folder.path.parent),
        str(os.getpid()),
    ]
    with (
        log.open("wb") as errors,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=errors, stderr=errors, bufsize=0, start_new_session=True
        ) as crawler,
    ):
        assert crawler.stdin
        # The order goes through the pipe, never a command line or a file. The pipe then stays open:
        # the crawler stops when it closes, which the system sees to even if this worker is killed.
        with contextlib.suppress(BrokenPipeError), open(crawler.stdin.fileno(), "wb", closefd=False) as pipe:
            pipe.write(order.content)
        size, grew = 0, time.monotonic()
        while not _ended(crawler, _POLL_SECONDS):
            if folder.pages_file.exists() and (current := folder.pages_file.stat().st_size) > size:
                size, grew = current, time.monotonic()
            if time.monotonic() - grew > patience or unwanted():
                crawler.stdin.close()
                if not _ended(crawler, _SECONDS_TO_STOP):
                    crawler.kill()
        return crawler.returncode


def _ended(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None
