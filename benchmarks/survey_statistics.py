"""Time and memory of what a survey does after the crawl, on generated nights of a screened survey.

python -m benchmarks.survey_statistics --sites 1000000 --share 0.01

The steps are those of the last night, with nothing cached, and each runs in a process of its own.
The store takes about 1 kB a page and night in TMPDIR.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from webmcp_crawl.config.model import Config
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.survey.dashboard.write import write_dashboard
from webmcp_crawl.survey.history import History
from webmcp_crawl.survey.nights import judge_again, record_changes
from webmcp_crawl.survey.screening import remembering
from webmcp_crawl.survey.store import Night, Store

_QUERY = "SELECT night, count(*), count_if(tool_count > 0) FROM pages WHERE status = 'ok' GROUP BY night"


def _remember(store: Store, night: Night) -> None:
    job = Job(targets=(), list_hash="", out=night.folder.path, config=Config())
    with remembering(job, store):
        History(store).move_to(night.date)


_STEPS: dict[str, Callable[[Store, Night], None]] = {
    "remember": _remember,
    "judge": lambda store, night: judge_again(night, History(store), Config()),
    "compare": lambda store, night: record_changes(night, History(store), Config()),
    "dashboard": lambda store, night: write_dashboard(store, Config()),
}


def measure(*command: object) -> str:
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", *map(str, command)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cpu = usage.ru_utime + usage.ru_stime
    return f"{time.perf_counter() - began:7.1f} s wall {cpu:7.1f} s CPU {peak / 1e6:6.0f} MB"


def benchmark(path: Path, nights: int, sites: int, share: float) -> None:
    measure(
        "benchmarks.survey_simulation",
        path,
        "--nights",
        nights,
        "--sites",
        sites,
        "--share",
        share,
        "--screen",
    )
    for night in Store(path).nights():
        night.changes_file.touch()
    *_, before, last = (night.folder.path for night in Store(path).nights())
    size = sum(file.stat().st_size for file in last.glob("*.jsonl"))
    print(f"{size / 1e9:.2f} GB of records in the last night, {os.cpu_count()} cores", flush=True)
    own = "benchmarks.survey_statistics", "--store", path, "--in-process"
    commands: dict[str, tuple[object, ...]] = {step: (*own, step) for step in _STEPS}
    commands |= {
        "query": ("webmcp_crawl", "query", path, _QUERY),
        "diff": ("webmcp_crawl", "diff", before, last),
    }
    for step, command in commands.items():
        print(f"{step:<12}{measure(*command)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--nights", type=int, default=2)
    parser.add_argument("--sites", type=int, default=100_000)
    parser.add_argument("--share", type=float, default=0.01, help="of sites with tools")
    parser.add_argument("--store", type=Path, help="a new folder in which to keep the generated store")
    parser.add_argument("--in-process", choices=_STEPS, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.in_process:
        with (store := Store(given.store)).writing():
            _STEPS[given.in_process](store, store.nights()[-1])
        return
    if given.nights < 2:
        parser.error("--nights must be 2 or more, so that there is something to compare")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark(given.store or Path(scratch), given.nights, given.sites, given.share)


if __name__ == "__main__":
    main()
