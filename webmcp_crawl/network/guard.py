"""A proxy on loopback through which one page, or one download, makes all its connections.

Checking URLs inside the browser would miss workers, WebSockets and prefetches, and a name can resolve
differently a moment later. Here every connection is checked at the address that it really goes to.
"""

import asyncio
import base64
import contextlib
from collections.abc import Callable
from typing import Self
from urllib.parse import unquote, urlsplit

from playwright.async_api import ProxySettings

from webmcp_crawl.network.routes import Clearance, NoRoute, Routes
from webmcp_crawl.network.sockets import pieces

_HOP_HEADERS = (b"connection:", b"proxy-connection:", b"proxy-authorization:", b"keep-alive:")
_CHUNK = 256 * 1024


class Guard:
    def __init__(self, routes: Routes, clearance: Clearance, *, may_hold: bool = False) -> None:
        """With `may_hold`, loopback goes through the guard too, and sockets are told from requests."""
        self._routes, self._clearance, self._may_hold = routes, clearance, may_hold
        self._relays: set[asyncio.Task[None]] = set()
        self._server: asyncio.Server | None = None
        self.url = ""
        # Why a host was not reached. The client sees only a failed connection.
        self.failures: dict[str, NoRoute] = {}
        # Once this is set, no message is sent on any socket, and it is told the address of each attempt.
        self.on_held: Callable[[str], None] | None = None

    @property
    def settings(self) -> ProxySettings:
        """For a browser context. Without a bypass, Playwright sends loopback through the proxy too."""
        direct = self._clearance.direct and not self._may_hold
        return {"server": self.url, "bypass": "localhost" if direct else ""}

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=_CHUNK)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """End every connection, and accept no more."""
        if self._server:
            self._server.close()
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = asyncio.ensure_future(self._serve(reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)
        relay.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, ValueError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            first, *headers = (await reader.readuntil(b"\r\n\r\n"))[:-4].split(b"\r\n")
            method, target, _ = first.decode("latin-1").split(" ")
            tunnel = method == "CONNECT"
            parts = urlsplit(f"//{target}" if tunnel else target)
            host = (parts.hostname or "").rstrip(".")
            try:
                connection = await self._routes.connect(
                    host, parts.port or 80, self._clearance, tunnel=tunnel
                )
            except NoRoute as failure:
                if len(self.failures) < 1000:
                    self.failures[host] = failure
                # An error page for plain HTTP would pass for the site's own answer, so that just hangs up.
                writer.write(b"HTTP/1.1 502 Bad Gateway\r\n\r\n" if tunnel else b"")
                return
            far_reader, far_writer = await asyncio.open_connection(sock=connection, limit=_CHUNK)
            watched = tunnel and self._may_hold
            sending = asyncio.ensure_future(
                self._pump_unless_held(reader, far_writer, target) if watched else _pump(reader, far_writer)
            )
            try:
                if tunnel:
                    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    far_writer.write(self._forwarded(method, target, headers))
                    writer.write(await _closing_head(far_reader))
                await _pump(far_reader, writer)
            finally:
                sending.cancel()
                far_writer.transport.abort()

    async def _pump_unless_held(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, target: str
    ) -> None:
        with contextlib.suppress(OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            async for data, is_message in pieces(reader):
                if is_message and self.on_held:
                    self.on_held(f"ws://{target}/")
                else:
                    writer.write(data)
                    await writer.drain()
        writer.close()

    def _forwarded(self, method: str, url: str, headers: list[bytes]) -> bytes:
        lines = [line for line in headers if not line.lower().startswith(_HOP_HEADERS)]
        proxy = self._routes.proxy
        if proxy is None or proxy.scheme != "http":
            url = "/" + url.partition("://")[2].partition("/")[2]
        elif proxy.username:
            login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}".encode()
            lines.append(b"Proxy-Authorization: Basic " + base64.b64encode(login))
        return b"\r\n".join(
            [f"{method} {url} HTTP/1.1".encode("latin-1"), *lines, b"Connection: close\r\n\r\n"]
        )


async def _closing_head(reader: asyncio.StreamReader) -> bytes:
    """The response's head, marked as the connection's last: the next request may be for another host."""
    head = b""
    while not head or head[9:10] == b"1":  # Interim responses, such as early hints, are left out.
        head = await reader.readline()
        while (line := await reader.readline()).strip() and len(head) < _CHUNK:
            if not line.lower().startswith(_HOP_HEADERS):
                head += line
        if not line:
            return head
    return head + b"Connection: close\r\n\r\n"


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError):
        while data := await reader.read(_CHUNK):
            writer.write(data)
            await writer.drain()
    writer.close()
