"""Tries a bare domain with `www.` and over http when it does not answer over https."""

from dataclasses import replace

from scrapy import Request
from scrapy.http import Response

from webmcp_crawl.browser.response import PageResponse, again, pending_of
from webmcp_crawl.records.page import Page
from webmcp_crawl.targets.target import PendingPage
from webmcp_crawl.text.origins import host_of

_NO_ANSWER = ("dns", "connection", "certificate", "timeout")


class FallbackMiddleware:
    def process_response(self, request: Request, response: Response) -> Request | Response:
        pending = pending_of(request)
        if not (pending and isinstance(response, PageResponse) and (page := response.result.page)):
            return response
        following = next_address(pending, page)
        return again(request, following) if following else response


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
