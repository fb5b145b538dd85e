"""A client of the user's scheduler, or of a private one."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from distributed import Client, Scheduler, Security, SpecCluster, Worker

from webmcp_crawl.errors import UsageError

_CONNECT_SECONDS = 15
_ADDRESS = re.compile(r"((tcp|tls|wss?)://)?([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}/?")


class _NoWebServer:
    """Dask's nodes listen for HTTP even with the dashboard off, and no setting stops that."""

    def start_http_server(self, *_: Any, **__: Any) -> None:
        pass


class _Scheduler(_NoWebServer, Scheduler):
    pass


class _Worker(_NoWebServer, Worker):
    pass


@contextmanager
def connect(address: str) -> Iterator[Client]:
    if address != "local" and not _ADDRESS.fullmatch(address):
        raise UsageError(f"--cluster takes 'local' or an address such as tcp://HOST:8786, not '{address}'.")
    # Dask logs every lost connection with a traceback; the run says what matters in its own words.
    logger = logging.getLogger("distributed")
    logger.handlers, logger.propagate = [logging.NullHandler()], False
    warnings.filterwarnings("ignore", module="distributed")
    with ExitStack() as stack:
        scheduler = stack.enter_context(_local_cluster()) if address == "local" else address
        security = scheduler.security if isinstance(scheduler, SpecCluster) else None
        try:
            client = Client(scheduler, timeout=_CONNECT_SECONDS, security=security, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UsageError(
                f"Cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}. "
                "Give the address that `dask scheduler` prints, or --cluster local."
            ) from None
        yield stack.enter_context(client)


def _local_cluster() -> SpecCluster:
    """Whoever can reach a scheduler can run code on it. So: loopback, and keys that only this process has.

    One worker is enough, in this process: a batch is a process of its own, and uses every core.
    """
    security = Security.temporary()
    private = {"host": "127.0.0.1", "protocol": "tls://", "security": security, "dashboard": False}
    return SpecCluster(
        scheduler={"cls": _Scheduler, "options": private | {"port": 0}},
        workers={"local": {"cls": _Worker, "options": private | {"nthreads": 1, "memory_limit": 0}}},
        security=security,
        silence_logs=logging.CRITICAL,
    )
