"""What goes to a worker, and what comes back."""

import pickle
from dataclasses import dataclass
from datetime import date

from webmcp_crawl.config.model import Config
from webmcp_crawl.network.credentials import Login
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.version import VERSION
from webmcp_crawl.screen.memory import Row
from webmcp_crawl.targets.target import Target

# The run folder and the screen's cache, inside a batch's scratch folder.
RUN, CACHE = "run", "cache"


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkOrder:
    """All that a batch needs: a worker shares no disk with the client."""

    targets: list[Target]
    # Recorded pages of the same sites, whose links may still be owed a visit.
    trail: list[Page]
    config: Config
    login: Login
    # The contents of each file that `config` names, by the setting's name.
    files: dict[str, bytes]
    time_budget: float | None
    night: date
    # Those of its sites that ever had tools, and what the screen remembers of them if there is a store.
    known: frozenset[str] = frozenset()
    remembered: list[Row] | None = None
    # How many workers share the machine.
    neighbours: int = 1


class Sealed:
    """An order as Dask carries it. Dask logs a failed task's arguments, and these hold credentials."""

    def __init__(self, order: WorkOrder) -> None:
        self.version = VERSION
        self.content = pickle.dumps(order)


@dataclass(frozen=True, slots=True, kw_only=True)
class Delivery:
    # Lines of `pages.jsonl`; a crawler that died still delivers those that it wrote.
    pages: bytes = b""
    remembered: tuple[Row, ...] = ()
    browser_version: str | None = None
    # As in `Run`.
    unsandboxed: str | None = None
    # Why the crawler ended badly.
    fault: str | None = None
    # The fault is the worker's, not the batch's: it cannot crawl at all.
    unfit: bool = False
