"""The process that crawls one batch.

Its order is on standard input, and its arguments are a scratch folder and the worker's process id.
"""

import os
import pickle
import shutil
import signal
import sys
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from webmcp_crawl.browser.capacity import capacity
from webmcp_crawl.cluster.order import CACHE, RUN, WorkOrder
from webmcp_crawl.config.load import load_config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.folder import now
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.writer import RunWriter
from webmcp_crawl.runner import run_crawl
from webmcp_crawl.screen.memory import ScreenMemory
from webmcp_crawl.spiders.job import Job

_LIST_HASH = "batch"
_SECONDS_TO_STOP = 15


def _job(order: WorkOrder, out: Path) -> Job:
    # Where the browser is, and how many pages fit, are this machine's to say.
    own = load_config()
    pages = own.concurrency or order.config.concurrency or max(1, capacity().pages // order.neighbours)
    config = replace(order.config, browser=own.browser or order.config.browser, concurrency=pages)
    for setting, content in order.files.items():
        copy = out.with_name(f"{setting}-{getattr(config, setting).name}")
        copy.write_bytes(content)
        config = replace(config, **{setting: copy})  # type: ignore[arg-type]
    if order.trail:
        with RunWriter(out, Run(started_at=now(), list_hash=_LIST_HASH)) as writer:
            for page in order.trail:
                writer.add(page, ())
    cache = None
    if order.remembered is not None:
        with closing(ScreenMemory(cache := out.with_name(CACHE))) as memory:
            memory.add(order.remembered)
    return Job(
        targets=order.targets,
        list_hash=_LIST_HASH,
        out=out,
        config=config,
        resume=True,
        time_budget=order.time_budget,
        login=order.login,
        night=order.night,
        cache=cache,
        ever_had_tools=order.known.__contains__,
    )


def _stop_when_input_closes() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    # The browser ends with the pipes of this process, so even this leaves none behind.
    threading.Event().wait(_SECONDS_TO_STOP)
    os._exit(1)


def main() -> int:
    scratch, worker = Path(sys.argv[1]), int(sys.argv[2])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        order = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_stop_when_input_closes, daemon=True).start()
        run_crawl(_job(order, scratch / RUN))
    except UsageError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        if os.getppid() != worker and os.name == "posix":  # Nobody is left to collect the records.
            shutil.rmtree(scratch, ignore_errors=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
