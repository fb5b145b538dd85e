"""HTTP for the screen, which makes too many requests to pass each through Scrapy and a guard's relay."""

import asyncio
import ssl
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import aiohttp
from aiohttp.client_proto import ResponseHandler
from multidict import CIMultiDictProxy
from yarl import URL

from webmcp_crawl.network.routes import Clearance, NoRoute, Routes

# All that a request can raise.
REQUEST_ERRORS = (NoRoute, aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError)
_LARGE = 1 << 20
# Sites send policies and cookies far longer than aiohttp's own limit, and browsers take them.
_LONGEST_HEADER = 1 << 17
_NO_TIMEOUT = aiohttp.ClientTimeout()


class Fetched(NamedTuple):
    url: str
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes = b""
    # The body is longer than was allowed, and this is its start.
    cut: bool = False


class _GuardedConnector(aiohttp.BaseConnector):
    """Takes every socket from `Routes`, as the guard does, so the address rule and `--proxy` hold."""

    def __init__(self, routes: Routes, clearance: Clearance, tls: ssl.SSLContext) -> None:
        super().__init__(limit=0, keepalive_timeout=None)
        self._routes, self._clearance, self._tls = routes, clearance, tls

    async def _create_connection(self, req: aiohttp.ClientRequest, *_: Any, **__: Any) -> ResponseHandler:
        host, secure = (req.url.raw_host or "").rstrip("."), req.is_ssl()
        socket = await self._routes.connect(host, req.url.port or 80, self._clearance, tunnel=secure)
        _transport, protocol = await self._loop.create_connection(
            self._factory,
            sock=socket,
            ssl=self._tls if secure else None,
            server_hostname=host if secure else None,
        )
        return protocol


class Client:
    """The connections of one page. Like a browser's context, it shares none with another page."""

    def __init__(
        self, routes: Routes, clearance: Clearance, tls: ssl.SSLContext, large_bodies: asyncio.Semaphore
    ) -> None:
        """A body is read past its first megabyte only with a turn of `large_bodies`, which bounds memory."""
        self._routes, self._large_bodies = routes, large_bodies
        self._session = aiohttp.ClientSession(
            connector=_GuardedConnector(routes, clearance, tls),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=_NO_TIMEOUT,
            max_field_size=_LONGEST_HEADER,
            max_line_size=_LONGEST_HEADER,
        )

    async def close(self) -> None:
        await self._session.close()

    async def get(
        self, url: str, headers: Mapping[str, str], most: int, wanted: Callable[[Fetched], bool] | None = None
    ) -> Fetched:
        """One request, with no redirect followed. The body is left empty if it is not `wanted`."""
        address, proxy = URL(url, encoded=True), None
        if self._routes.proxy and self._routes.proxy.scheme == "http" and address.scheme == "http":
            proxy = f"http://{self._routes.proxy.netloc.rpartition('@')[2]}"
            headers = {**headers, **self._routes.proxy_headers}
        response = await self._session.get(address, headers=headers, allow_redirects=False, proxy=proxy)
        try:
            head = Fetched(url, response.status, response.headers)
            if wanted and not wanted(head):
                return head
            body = await self._body(response.content, most)
            return Fetched(url, response.status, response.headers, body, len(body) > most)
        finally:
            response.release()

    async def _body(self, stream: aiohttp.StreamReader, most: int) -> bytes:
        parts: list[bytes] = []
        size = await _read(stream, parts, min(most, _LARGE))
        if _LARGE < size <= most:
            async with self._large_bodies:
                await _read(stream, parts, most - size)
        return b"".join(parts)


async def _read(stream: aiohttp.StreamReader, parts: list[bytes], most: int) -> int:
    """Add to `parts` until the stream ends or has given more than `most`. Returns how much it gave."""
    size = 0
    while size <= most and (part := await stream.readany()):
        parts.append(part)
        size += len(part)
    return size
