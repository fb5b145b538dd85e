"""The requests of one page, each under robots.txt, the limit for its host and the rules on credentials."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Self
from urllib.parse import urlsplit

from webmcp_crawl.network import robots
from webmcp_crawl.network.client import Client, Fetched
from webmcp_crawl.network.credentials import Login, may_carry_credentials
from webmcp_crawl.network.politeness import NotRequested, Politeness
from webmcp_crawl.screen.references import resolve
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import host_of, is_loopback

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 10
_ACCEPT_PAGE = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "en-US,en;q=0.9"}


class Refused(Exception):
    def __init__(self, refusal: NotRequested) -> None:
        super().__init__(refusal.reason)
        self.refusal = refusal


class Fetcher:
    """Besides `Refused`, its methods raise `REQUEST_ERRORS`. Their caller sets the deadline."""

    def __init__(self, client: Client, politeness: Politeness, login: Login, listed: str, agent: str) -> None:
        self._client, self._politeness, self._login, self._listed = client, politeness, login, listed
        self._agent = {"User-Agent": agent}
        self._robots_fetches: list[asyncio.Task[Any]] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            # Other pages may be waiting for a robots.txt that this one has given up on.
            if error is not asyncio.CancelledError and (
                left := [t for t in self._robots_fetches if not t.done()]
            ):
                await asyncio.wait(left)
        finally:
            await self._client.close()

    async def refusal(self, url: str) -> NotRequested | None:
        return await self._politeness.refusal(url, self._listed, self._robots)

    def has_credentials(self, url: str) -> bool:
        return bool(self._login.headers or self._login.state) and may_carry_credentials(url, self._listed)

    async def document(
        self,
        url: str,
        most: int,
        asking: Callable[[str], Mapping[str, str]],
        wanted: Callable[[Fetched], bool],
    ) -> Fetched:
        """`asking` gives the conditional headers for a URL."""
        return await self._follow(
            url, lambda url: self._get(url, {**_ACCEPT_PAGE, **asking(url)}, most, wanted)
        )

    async def script(self, url: str, most: int, asking: Callable[[str], Mapping[str, str]]) -> Fetched:
        async def get(url: str) -> Fetched:
            # Parsing is remembered for each origin, which a page's scripts mostly share.
            async with self._politeness.script_turns(host_of(url[: url.index("/", 8)])):
                if self._politeness.paused(url):
                    raise Refused(
                        NotRequested("blocked", "rate-limit", "the site's Retry-After has not passed")
                    )
                return await self._get(url, asking(url), most)

        return await self._follow(url, get)

    async def _follow(
        self, url: str, get: Callable[[str], Awaitable[Fetched]], *, polite: bool = True
    ) -> Fetched:
        for hop in range(_MOST_REDIRECTS):
            if polite and (refusal := await self.refusal(url)):
                led = f"redirected to {shorten(url, 300)}: " if hop else ""
                raise Refused(refusal._replace(reason=led + refusal.reason))
            fetched = await get(url)
            if fetched.status not in _REDIRECTS or "location" not in fetched.headers:
                return fetched
            url = resolve(url, fetched.headers["location"]) or ""
            if not url:
                raise ValueError("a redirect that leaves the web")
        raise ValueError("too many redirects")

    async def _robots(self, url: str) -> robots.Robots:
        self._robots_fetches += filter(None, [asyncio.current_task()])
        fetched = await self._follow(url, lambda url: self._get(url, {}, robots.MOST_BYTES), polite=False)
        return robots.Robots(fetched.status, fetched.body)

    def _get(
        self, url: str, headers: Mapping[str, str], most: int, wanted: Callable[[Fetched], bool] | None = None
    ) -> Awaitable[Fetched]:
        headers = {**self._agent, **headers}
        if self.has_credentials(url):
            headers |= self._cookies(url) | self._login.headers_for(url, self._listed)
        return self._client.get(url, headers, most, wanted)

    def _cookies(self, url: str) -> dict[str, str]:
        state, parts = self._login.state_for(url, self._listed) or {}, urlsplit(url)
        sent = []
        for cookie in state.get("cookies", ()):
            domain = cookie.get("domain") or host_of(cookie["url"])
            within = parts.hostname == domain or (domain[:1] == "." and f".{parts.hostname}".endswith(domain))
            below = f"{parts.path}/".startswith(cookie.get("path", "").rstrip("/") + "/")
            if (
                within
                and below
                and (parts.scheme == "https" or not cookie.get("secure") or is_loopback(domain))
            ):
                sent.append(f"{cookie['name']}={cookie['value']}")
        return {"Cookie": "; ".join(sent)} if sent else {}
