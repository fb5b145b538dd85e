"""Gives each request the credentials that it may carry."""

from dataclasses import replace
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webmcp_crawl.browser.response import pending_of
from webmcp_crawl.network.credentials import Login


class CredentialsMiddleware:
    def __init__(self, login: Login) -> None:
        self._login = login

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        login: Login = crawler.settings["WEBMCP_JOB"].login
        if not login.headers and login.state is None:
            raise NotConfigured
        return cls(login)

    def process_request(self, request: Request) -> None:
        if pending := pending_of(request):
            # A page makes many requests, so the browser asks `Login.headers_for` about each of them.
            state = self._login.state_for(pending.address, pending.listed)
            request.meta["login"] = replace(self._login, state=state)
            return
        # A redirect inherits the headers of the request before it, which may have been for another site.
        for name in self._login.headers:
            request.headers.pop(name, None)
        request.headers.update(self._login.headers_for(request.url, request.meta.get("listed", "")))
