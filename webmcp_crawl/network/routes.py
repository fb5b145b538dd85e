"""How a connection leaves the machine, and whether it may."""

import asyncio
import base64
import socket
from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

import aiohappyeyeballs
from python_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError
from python_socks.async_.asyncio import Proxy

from webmcp_crawl.errors import UsageError
from webmcp_crawl.network.addresses import Address, AddressRule, parse_address
from webmcp_crawl.network.resolver import Resolver
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import host_of, is_loopback

_CONNECT_SECONDS = 10.0
_REMEMBERED_SITES = 4096


class NoRoute(Exception):
    """A host was not reached. `cause` is `dns`, `connection`, `certificate`, `proxy` or `refused-address`."""

    def __init__(self, cause: str, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause


@dataclass(frozen=True, slots=True)
class Clearance:
    """What the pages under one listed URL may reach."""

    # Whether a destination that is not public is allowed all the same.
    permits: Callable[[str, int], bool] = lambda host, port: False
    # The listed host keeps the addresses that earned it this clearance, whatever DNS says later.
    pinned: dict[str, list[Address]] = field(default_factory=dict)
    # The browser may talk to loopback itself, which spares local scans the relay.
    direct: bool = False
    # Whether the listed host is one of the user's own, on a private or loopback address.
    private: bool = False


def port_of(url: str) -> int:
    parts = urlsplit(url)
    return parts.port or (443 if parts.scheme == "https" else 80)


class Routes:
    def __init__(
        self, browser_args: Iterable[str] = (), proxy: str | None = None, treat_as_public: Iterable[str] = ()
    ):
        self._resolver = Resolver(browser_args)
        self._rule = AddressRule(treat_as_public)
        self._clearances: OrderedDict[str, Clearance] = OrderedDict()
        self.proxy = urlsplit(proxy if "://" in proxy else f"http://{proxy}") if proxy else None
        if self.proxy:
            try:
                usable = (
                    self.proxy.scheme in ("http", "socks5", "socks5h")
                    and self.proxy.hostname
                    and self.proxy.port
                )
            except ValueError:
                usable = False
            if not usable:
                raise UsageError(
                    "--proxy must be http://HOST:PORT or socks5://HOST:PORT, with USER:PASSWORD@ if needed."
                )

    @property
    def proxy_headers(self) -> dict[str, str]:
        """What a plain request that is sent to an HTTP proxy has to carry."""
        if not (self.proxy and self.proxy.username):
            return {}
        login = f"{unquote(self.proxy.username)}:{unquote(self.proxy.password or '')}".encode()
        return {"Proxy-Authorization": f"Basic {base64.b64encode(login).decode()}"}

    async def clearance(self, listed_url: str) -> Clearance:
        """Decided once for a listed host, so that it cannot be public for robots.txt and private after."""
        host = host_of(listed_url)
        if host not in self._clearances:
            addresses, _ = await self._resolver.resolve(host, port_of(listed_url))
            if not addresses and not self.proxy:
                raise NoRoute("dns", f"the name {host} does not resolve")
            clearance = Clearance()
            if self._rule.is_private_site(host, addresses):
                clearance = Clearance(
                    lambda host, port: True,
                    {host: addresses},
                    is_loopback(host) and not self.proxy,
                    private=True,
                )
            self._clearances.setdefault(host, clearance)
        self._clearances.move_to_end(host)
        if len(self._clearances) > _REMEMBERED_SITES:
            self._clearances.popitem(last=False)
        return self._clearances[host]

    async def connect(self, host: str, port: int, clearance: Clearance, *, tunnel: bool) -> socket.socket:
        """A socket to the host; for plain HTTP through an HTTP proxy (not `tunnel`), to that proxy."""
        addresses, mapped_port = await self._resolver.resolve(host, port)
        addresses = clearance.pinned.get(host, addresses)
        allowed = addresses
        if not clearance.permits(host, port):
            allowed = [address for address in addresses if self._rule.scope(host, address) == "public"]
            # A proxy picks among the addresses itself, so with one they must all be public.
            if addresses and (not allowed or (self.proxy and allowed != addresses)):
                kind = next(s for address in addresses if (s := self._rule.scope(host, address)) != "public")
                raise NoRoute(
                    "refused-address", f"refused to connect to {host}, a {kind} address that was not listed"
                )
        if self.proxy:
            return await self._through_proxy(host, port, tunnel)
        if not allowed:
            raise NoRoute("dns", f"the name {host} does not resolve")
        try:
            # To the very addresses that were checked: a second lookup could give others.
            return await _connect(allowed, mapped_port)
        except OSError as error:
            raise NoRoute("connection", f"could not connect to {host}:{port} ({_why(error)})") from None

    async def _through_proxy(self, host: str, port: int, tunnel: bool) -> socket.socket:
        assert self.proxy and self.proxy.hostname and self.proxy.port
        addresses, _ = await Resolver().resolve(self.proxy.hostname, self.proxy.port)
        try:
            if not addresses:
                raise OSError("its name does not resolve")
            if self.proxy.scheme == "http" and not tunnel:
                return await _connect(addresses, self.proxy.port)
            url = self.proxy._replace(scheme=self.proxy.scheme.removesuffix("h")).geturl()
            if is_loopback(self.proxy.hostname) and not parse_address(self.proxy.hostname):
                url = url.replace(f"{self.proxy.hostname}:{self.proxy.port}", f"127.0.0.1:{self.proxy.port}")
            connected: socket.socket = await Proxy.from_url(url, rdns=True).connect(
                host, port, _CONNECT_SECONDS
            )
            return connected
        except ProxyError as error:
            raise NoRoute("connection", f"the proxy could not reach {host}:{port} ({error})") from None
        except (OSError, ProxyConnectionError, ProxyTimeoutError) as error:
            raise NoRoute("proxy", f"could not use the proxy {self.proxy.hostname} ({_why(error)})") from None


def _why(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "no answer"
    return (
        "connection refused"
        if "Connect call failed" in str(error) and "111" in str(error)
        else shorten(str(error), 120)
    )


async def _connect(addresses: list[Address], port: int) -> socket.socket:
    candidates: list[aiohappyeyeballs.AddrInfoType] = [
        (socket.AF_INET, socket.SOCK_STREAM, 0, "", (str(address), port))
        if address.version == 4
        else (socket.AF_INET6, socket.SOCK_STREAM, 0, "", (str(address), port, 0, 0))
        for address in addresses
    ]
    async with asyncio.timeout(_CONNECT_SECONDS):
        return await aiohappyeyeballs.start_connection(candidates, happy_eyeballs_delay=0.25)
