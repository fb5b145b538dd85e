"""Keeping each worker busy with one batch, and noticing when one is lost."""

import math
import sys
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from distributed import Client, Event, Future

from webmcp_crawl.cluster.backlog import Backlog, Batch
from webmcp_crawl.cluster.order import Delivery, Sealed, WorkOrder
from webmcp_crawl.cluster.task import crawl_batch
from webmcp_crawl.errors import UsageError
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.origins import host_of
from webmcp_crawl.text.visible import visible

# Enough that starting a browser is a small part of a batch, and few enough that losing one costs minutes.
PAGES_A_BATCH, SCREENED_PAGES_A_BATCH = 200, 4000
_TRIES_OF_A_WORKER = 2
_SECONDS_WITHOUT_WORKERS = 300
_SECONDS_TO_FETCH = 120


def say(text: str) -> None:
    print(visible(mask(text)), file=sys.stderr)


class Dispatch:
    """Names the worker for each batch, so that this client, not Dask, decides what is tried again."""

    def __init__(
        self, client: Client, backlog: Backlog, order: Callable[[Batch], WorkOrder], most: int = PAGES_A_BATCH
    ) -> None:
        """A batch has at `most` so many pages, unless one site has more."""
        self._most = most
        self._client, self._backlog, self._order = client, backlog, order
        self._stop = Event(f"webmcp-crawl-stop-{uuid.uuid4().hex}", client=client)
        self._pages = backlog.left()
        self._again: deque[Batch] = deque()
        self._running: dict[str, tuple[Batch, Future[Delivery]]] = {}
        self._refusals: Counter[str] = Counter()
        self._last_refusal = ""
        self._no_workers_since: float | None = None
        self._workers: set[str] = set()

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def has_work(self) -> bool:
        return bool(self._again) or self._backlog.has_more()

    def try_again(self, batch: Batch) -> None:
        self._again.append(batch)

    def recall(self) -> None:
        """Have the running batches deliver what they have."""
        self._stop.set()

    def deliveries(self) -> Iterator[tuple[Batch, Delivery]]:
        """Those that have ended since the last call, well or badly."""
        self._workers = set(self._client.nthreads())
        for worker, (batch, future) in list(self._running.items()):
            if worker in self._workers and not future.done():
                continue
            delivery = self._collect(worker, future)
            del self._running[worker]
            future.cancel()
            if delivery.unfit:
                self._refused(worker, batch, delivery)
            else:
                del self._refusals[worker]
                yield batch, delivery

    def hand_out(self) -> None:
        fit = sorted(worker for worker in self._workers if self._refusals[worker] < _TRIES_OF_A_WORKER)
        self._check(fit)
        machines = Counter(map(host_of, fit))
        size = min(self._most, math.ceil(self._pages / max(1, len(fit))))
        for worker in (worker for worker in fit if worker not in self._running):
            if not (batch := self._again.popleft() if self._again else self._backlog.next_batch(size)):
                return
            order = replace(self._order(batch), neighbours=machines[host_of(worker)])
            patience = 600 + 10 * (order.config.timeout + order.config.delay)
            key = f"webmcp-crawl-batch-{uuid.uuid4().hex}"
            future = self._client.submit(
                crawl_batch, Sealed(order), self._stop.name, patience, key=key, workers=[worker]
            )
            self._running[worker] = batch, future

    def _collect(self, worker: str, future: "Future[Delivery]") -> Delivery:
        if worker not in self._workers:
            return Delivery(fault=f"the worker {worker} was lost")
        try:
            return future.result(_SECONDS_TO_FETCH)
        except ImportError as error:
            return Delivery(fault=f"{error}; install webmcp-crawl[cluster] there", unfit=True)
        except Exception as error:
            # What keeps the task itself from running, such as a full disk, is not the sites' doing.
            return Delivery(fault=f"{type(error).__name__}: {error}", unfit=True)

    def _refused(self, worker: str, batch: Batch, delivery: Delivery) -> None:
        self._again.appendleft(batch)
        self._refusals[worker] += 1
        self._last_refusal = f"The worker {worker} cannot crawl: {delivery.fault}"
        if self._refusals[worker] == _TRIES_OF_A_WORKER and len(self._workers) > 1:
            say(f"{self._last_refusal} It gets no more batches.")

    def _check(self, fit: list[str]) -> None:
        if fit:
            self._no_workers_since = None
        elif self._workers:
            raise UsageError(self._last_refusal)
        elif self._no_workers_since is None:
            self._no_workers_since = time.monotonic()
            say("Waiting for a worker. Start one with: dask worker ADDRESS --nthreads 1")
        elif time.monotonic() - self._no_workers_since > _SECONDS_WITHOUT_WORKERS:
            raise UsageError(
                f"The cluster has had no worker for {_SECONDS_WITHOUT_WORKERS} s. "
                "Start one with `dask worker ADDRESS --nthreads 1`."
            )
