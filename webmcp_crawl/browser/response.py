"""The request for a page, and the response that a visit gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from scrapy import Request
from scrapy.http import Response

from webmcp_crawl.network.downloads import slot_of
from webmcp_crawl.records.page import Page
from webmcp_crawl.targets.target import PendingPage

# These describe a body, which stays in the browser. Scrapy would try to unpack the empty one.
_BODY_HEADERS = ("content-encoding", "content-length")


@dataclass(frozen=True, slots=True)
class VisitResult:
    # None if the page was not loaded after all, because its site asked for a pause or the crawl is ending.
    page: Page | None
    links: tuple[str, ...] = ()
    # The URLs of the routes that the app's router defines.
    routes: tuple[str, ...] = ()
    # The seconds that the site's Retry-After asked for.
    retry_after: float | None = None
    # Whether the browser crashed or stalled under the page, so that `page` may not be the site's doing.
    browser_fault: bool = False


class PageResponse(Response):
    """The top document's status and headers, with no body. The status is 0 if no response arrived."""

    attributes = (*Response.attributes, "result")

    def __init__(self, *args: Any, result: VisitResult, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.result = result

    @classmethod
    def of(cls, request: Request, result: VisitResult, headers: Mapping[str, str] | None = None) -> Self:
        page = result.page
        return cls(
            (page and page.final_url) or request.url,
            status=(page and page.http_status) or 0,
            headers={
                name.encode(errors="replace"): value.encode(errors="replace")
                for name, value in (headers or {}).items()
                if name not in _BODY_HEADERS
            },
            request=request,
            result=result,
        )


def pending_of(request: Request) -> PendingPage | None:
    """None for a request that is for a file, such as a sitemap, and not for a page."""
    pending: PendingPage | None = request.meta.get("page")
    return pending


def meta_for(pending: PendingPage) -> dict[str, Any]:
    return {
        "page": pending,
        "listed": pending.listed,
        "download_slot": slot_of(pending.address),
        # The browser has followed the redirects already.
        "dont_redirect": True,
    }


def again(request: Request, pending: PendingPage) -> Request:
    """The request for another try at the same record."""
    return request.replace(url=pending.address, meta=request.meta | meta_for(pending))
