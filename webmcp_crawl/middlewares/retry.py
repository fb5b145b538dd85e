"""Decides what is tried again. Files follow Scrapy's own rules, and pages those here."""

from dataclasses import replace

from scrapy import Request, Spider
from scrapy.downloadermiddlewares import retry
from scrapy.http import Response

from webmcp_crawl.browser.response import PageResponse, VisitResult, again, pending_of
from webmcp_crawl.browser.tries import best_record, next_try


class RetryMiddleware(retry.RetryMiddleware):
    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        if (pending := pending_of(request)) is None:
            return super().process_response(request, response)
        if not isinstance(response, PageResponse):
            return response
        if not (following := next_try(pending, response.result)):
            return response.replace(
                result=replace(response.result, page=best_record(pending, response.result))
            )
        if self.crawler.settings["WEBMCP_SHUTDOWN"].requested:
            # The page gets no record, so that a resume gives it the try that it is owed.
            return response.replace(result=VisitResult(None))
        self.crawler.stats.inc_value("retry/count")
        return again(request, following)

    def process_exception(
        self, request: Request, exception: Exception, spider: Spider | None = None
    ) -> Request | Response | None:
        return None if pending_of(request) else super().process_exception(request, exception)
