"""Time and memory of what a survey derives from its store, on generated records.

python -m benchmarks.survey_statistics --nights 30 --sites 100000

Each step runs in a process of its own. The store takes about 1.3 kB a page in TMPDIR.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from webmcp_crawl.config.model import Config
from webmcp_crawl.survey.dashboard.write import write_dashboard
from webmcp_crawl.survey.history import History
from webmcp_crawl.survey.nights import record_changes
from webmcp_crawl.survey.store import Store

_QUERY = "SELECT night, count(*), count_if(tool_count > 0) FROM pages WHERE status = 'ok' GROUP BY night"
_STEPS = {
    "statistics": "Statistics and dashboard, no night cached",
    "nightly": "Statistics and dashboard, one new night",
    "query": "query: adoption by night",
    "history": "Last-good index, rebuilt from every night",
    "changes": "One night compared with that index",
}


def run_step(step: str, store: Store) -> None:
    last = store.nights()[-1]
    with store.writing():
        if step in ("statistics", "nightly"):
            for file in store.cache.glob(f"statistics-{last.date if step == 'nightly' else '*'}.json"):
                file.unlink()
            write_dashboard(store, Config())
        elif step == "history":
            for file in store.cache.glob("history-*"):
                file.unlink()
            History(store).move_to(last.date)
        else:
            record_changes(last, History(store), Config())


def measure(*command: object) -> str:
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", *map(str, command)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cpu = usage.ru_utime + usage.ru_stime
    return f"{time.perf_counter() - began:7.1f} s wall {cpu:7.1f} s CPU {peak / 1e6:6.0f} MB"


def benchmark(path: Path, nights: int, sites: int, steps: list[str]) -> None:
    if not Store(path).nights():
        measure("benchmarks.survey_simulation", path, "--nights", nights, "--sites", sites)
    stored = Store(path).nights()
    size = sum(file.stat().st_size for night in stored for file in night.folder.path.glob("*.jsonl"))
    print(f"{len(stored)} nights, {size / 1e9:.2f} GB of records, {os.cpu_count()} cores", flush=True)
    for step in steps:
        own = ("benchmarks.survey_statistics", "--store", path, "--in-process", step)
        command = ("webmcp_crawl", "query", path, _QUERY) if step == "query" else own
        print(f"{_STEPS[step]:<44}{measure(*command)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--sites", type=int, default=100_000)
    parser.add_argument(
        "--store", type=Path, help="keep the generated store here, or use the one that is here"
    )
    parser.add_argument("--steps", nargs="+", choices=_STEPS, default=list(_STEPS))
    parser.add_argument("--in-process", choices=_STEPS, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.in_process:
        run_step(given.in_process, Store(given.store))
        return
    with tempfile.TemporaryDirectory() as scratch:
        benchmark(given.store or Path(scratch), given.nights, given.sites, given.steps)


if __name__ == "__main__":
    main()
