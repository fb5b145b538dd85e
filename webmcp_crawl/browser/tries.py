"""Whether a page gets another try, and at which address."""

from dataclasses import replace

from webmcp_crawl.browser.response import VisitResult
from webmcp_crawl.network.politeness import LONGEST_WAIT
from webmcp_crawl.records.page import Page
from webmcp_crawl.targets.target import PendingPage
from webmcp_crawl.text.origins import host_of

_NO_ANSWER = ("dns", "connection", "certificate", "timeout")
# A page that takes the browser down each time must not do so for ever.
_MOST_BROWSER_FAULTS = 3
_TRANSIENT = ("ERR_CONNECTION_RESET", "ERR_CONNECTION_CLOSED", "ERR_NETWORK_CHANGED", "HTTP 502", "HTTP 504")


def next_address(pending: PendingPage, page: Page) -> PendingPage | None:
    """The same page at its next address, if this one gave no answer and another is left."""
    if page.status != "failed" or page.cause not in _NO_ANSWER or page.http_status is not None:
        return None
    # A name that does not resolve will not do so for another scheme either.
    left = [
        url for url in pending.fallbacks if page.cause != "dns" or host_of(url) != host_of(pending.address)
    ]
    if not left:
        return None
    return replace(
        pending,
        address=left[0],
        # The user wrote no scheme, so the listed URL stays https, and no credentials go to an http address.
        listed="https://" + left[0].partition("://")[2],
        fallbacks=tuple(left[1:]),
        faults=(*pending.faults, (page.cause or "", page.reason or "")),
    )


def best_record(pending: PendingPage, result: VisitResult) -> Page | None:
    """Where the browser failed every try, an earlier one may have got further than the last."""
    earlier, page = pending.salvaged, result.page
    return (
        earlier
        if result.browser_fault and earlier and page and len(earlier.tools) > len(page.tools)
        else page
    )


def is_last_try(pending: PendingPage) -> bool:
    """It is made with no other page open, or a page that ends the browser would cost its neighbours too."""
    return pending.browser_faults + 1 >= _MOST_BROWSER_FAULTS


def next_try(pending: PendingPage, result: VisitResult) -> PendingPage | None:
    page = result.page
    if page is None:
        return pending
    if result.browser_fault and not is_last_try(pending):
        return replace(
            pending, browser_faults=pending.browser_faults + 1, salvaged=best_record(pending, result)
        )
    if pending.retried or next_address(pending, page):
        return None
    transient = page.status == "failed" and any(fault in (page.reason or "") for fault in _TRANSIENT)
    invited = result.retry_after is not None and result.retry_after <= LONGEST_WAIT
    return replace(pending, retried=True) if transient or invited else None
