"""One thing to visit."""

from dataclasses import dataclass

from webmcp_crawl.records.folder import now
from webmcp_crawl.records.page import Page, Status


@dataclass(frozen=True, slots=True)
class Target:
    """A normalized URL, and what to try in its place, in order, if it does not answer."""

    url: str
    fallbacks: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class PendingPage:
    """A URL that a crawl has taken on, and so owes a record. It travels in its request's `meta["page"]`."""

    url: str
    # What is loaded: `url`, or one of its fallbacks.
    address: str
    fallbacks: tuple[str, ...] = ()
    # The user's own URL that led here, which decides where credentials go and which addresses are allowed.
    listed: str
    seed: str | None = None
    depth: int = 0
    # Whether it was tried again after a fault of the site, and how often after one of the browser.
    retried: bool = False
    browser_faults: int = 0
    # The record with the most tools among the tries that the browser failed.
    salvaged: Page | None = None
    # The cause and reason for each address that was tried before this one.
    faults: tuple[tuple[str, str], ...] = ()

    def unvisited(self, status: Status, cause: str, reason: str) -> Page:
        """Its record, if it ends without having been loaded."""
        return Page(
            url=self.url,
            status=status,
            cause=cause,
            reason=reason,
            visited_at=now(),
            duration_ms=0,
            seed=self.seed,
            depth=self.depth,
        )
