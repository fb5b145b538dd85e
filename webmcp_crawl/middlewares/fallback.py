"""Tries a bare domain with `www.` and over http when it does not answer over https."""

from scrapy import Request
from scrapy.http import Response

from webmcp_crawl.browser.response import PageResponse, again, pending_of
from webmcp_crawl.browser.tries import next_address


class FallbackMiddleware:
    def process_response(self, request: Request, response: Response) -> Request | Response:
        pending = pending_of(request)
        if not (pending and isinstance(response, PageResponse) and (page := response.result.page)):
            return response
        following = next_address(pending, page)
        return again(request, following) if following else response
