"""The time, CPU and memory of a crawler and every process that it starts."""

import contextlib
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

_SAMPLE_EVERY = 0.1
_MEMORY_EVERY = 10
# A browser that closes takes its helpers' CPU seconds out of the tree. Smaller dips mend themselves.
_RETIREMENT = 2.0
# The run is ended before it can take the machine down.
_LEAST_FREE_MEMORY = 2**30
_MOST_PROCESSES = 300


@dataclass(frozen=True, slots=True)
class Sample:
    at: float
    pages: int
    cpu: float


@dataclass(frozen=True, slots=True)
class Usage:
    seconds: float
    cpu: float
    first_record_after: float
    # Between the end of the warm-up and the last record, so that start-up and reports do not count.
    pages_per_second: float
    cpu_per_page: float
    peak_memory: int
    peak_processes: int
    peak_files: int


def _cpu(processes: list[psutil.Process]) -> float:
    """A process that has ended is counted in its parent's `children` times."""
    total = 0.0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def _footprint(processes: list[psutil.Process]) -> tuple[int, int, int]:
    memory = files = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            memory += process.memory_full_info().pss  # Shared pages count once.
            files += process.num_fds()
    return memory, len(processes), files


def measure(
    command: list[str], records: Path, *, warm_up: int, limit: float, env: dict[str, str] | None = None
) -> Usage:
    began, peaks = time.monotonic(), (0, 0, 0)
    samples: list[Sample] = []
    retired, pages, read = 0.0, 0, 0
    crawler = psutil.Popen(command, stdout=subprocess.DEVNULL, env=env)
    try:
        while crawler.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                tree = [crawler, *crawler.children(recursive=True)]
                if records.exists():
                    with records.open("rb") as file:
                        file.seek(read)
                        pages, read = pages + file.read().count(b"\n"), file.tell()
                cpu = _cpu(tree) + retired
                if samples and samples[-1].cpu - cpu > _RETIREMENT:
                    retired, cpu = retired + samples[-1].cpu - cpu, samples[-1].cpu
                samples.append(Sample(time.monotonic() - began, pages, cpu))
                if len(samples) % _MEMORY_EVERY == 0:
                    memory, processes, files = _footprint(tree)
                    peaks = (max(peaks[0], memory), max(peaks[1], processes), max(peaks[2], files))
            if (
                samples[-1].at > limit
                or peaks[1] > _MOST_PROCESSES
                or psutil.virtual_memory().available < _LEAST_FREE_MEMORY
            ):
                raise SystemExit("Stopped: out of time, memory or processes. Lower the load.")
            time.sleep(_SAMPLE_EVERY)
    finally:
        if crawler.poll() is None:
            crawler.terminate()
            crawler.wait()
    first = next(sample for sample in samples if sample.pages >= warm_up)
    last = next(sample for sample in samples if sample.pages == samples[-1].pages)
    pages = last.pages - first.pages
    cpu = last.cpu - first.cpu
    started = next(sample.at for sample in samples if sample.pages)
    return Usage(
        samples[-1].at,
        max(sample.cpu for sample in samples),
        started,
        pages / (last.at - first.at),
        cpu / pages,
        *peaks,
    )
