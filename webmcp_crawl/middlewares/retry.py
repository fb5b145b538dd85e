"""Decides what is tried again. Files follow Scrapy's own rules, and pages those here."""

from dataclasses import replace

from scrapy import Request, Spider
from scrapy.downloadermiddlewares import retry
from scrapy.http import Response

from webmcp_crawl.browser.response import PageResponse, VisitResult, again, pending_of
from webmcp_crawl.middlewares.fallback import next_address
from webmcp_crawl.network.politeness import LONGEST_WAIT
from webmcp_crawl.records.page import Page
from webmcp_crawl.targets.target import PendingPage

# A page that takes the browser down each time must not do so for ever.
_MOST_BROWSER_FAULTS = 3
_TRANSIENT = ("ERR_CONNECTION_RESET", "ERR_CONNECTION_CLOSED", "ERR_NETWORK_CHANGED", "HTTP 502", "HTTP 504")


class RetryMiddleware(retry.RetryMiddleware):
    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        if (pending := pending_of(request)) is None:
            return super().process_response(request, response)
        if not isinstance(response, PageResponse):
            return response
        if not (following := _next_try(pending, response.result)):
            return response.replace(result=replace(response.result, page=_best(pending, response.result)))
        if self.crawler.settings["WEBMCP_SHUTDOWN"].requested:
            # The page gets no record, so that a resume gives it the try that it is owed.
            return response.replace(result=VisitResult(None))
        self.crawler.stats.inc_value("retry/count")
        return again(request, following)

    def process_exception(
        self, request: Request, exception: Exception, spider: Spider | None = None
    ) -> Request | Response | None:
        return None if pending_of(request) else super().process_exception(request, exception)


def _best(pending: PendingPage, result: VisitResult) -> Page | None:
    """Where the browser failed every try, an earlier one may have got further than the last."""
    earlier, page = pending.salvaged, result.page
    return (
        earlier
        if result.browser_fault and earlier and page and len(earlier.tools) > len(page.tools)
        else page
    )


def _next_try(pending: PendingPage, result: VisitResult) -> PendingPage | None:
    page = result.page
    if page is None:
        return pending
    if result.browser_fault and pending.browser_faults + 1 < _MOST_BROWSER_FAULTS:
        return replace(pending, browser_faults=pending.browser_faults + 1, salvaged=_best(pending, result))
    if pending.retried or next_address(pending, page):
        return None
    transient = page.status == "failed" and any(fault in (page.reason or "") for fault in _TRANSIENT)
    invited = result.retry_after is not None and result.retry_after <= LONGEST_WAIT
    return replace(pending, retried=True) if transient or invited else None
