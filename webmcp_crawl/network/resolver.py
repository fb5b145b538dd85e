"""Host names to addresses, as the browser would resolve them."""

import asyncio
import socket
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from ipaddress import ip_address

from cachetools import TTLCache

from webmcp_crawl.network.addresses import Address, parse_address

_SECONDS = 10.0
# A dead name server holds a thread for seconds, and a survey meets many. Threads are started only when
# all others are busy, and there may be more of them than the screen has pages.
_LOOKUPS = ThreadPoolExecutor(512, "dns")
# A page asks for its host's name once for each connection.
_KEPT_NAMES, _KEPT_SECONDS = 2048, 30.0
_LOOPBACK = [ip_address("127.0.0.1"), ip_address("::1")]


class Resolver:
    """Knows that `*.localhost` is loopback, and follows the browser's `--host-resolver-rules`."""

    def __init__(self, browser_args: Iterable[str] = ()) -> None:
        given = [arg.partition("=")[2] for arg in browser_args if arg.startswith("--host-resolver-rules=")]
        rules = [rule.split() for rule in given[-1].strip("\"'").lower().split(",")] if given else []
        self._maps = [(rule[1], rule[2]) for rule in rules if len(rule) == 3 and rule[0] == "map"]
        self._excluded = [rule[1] for rule in rules if len(rule) == 2 and rule[0] == "exclude"]
        self._recent: TTLCache[str, asyncio.Task[list[Address]]] = TTLCache(_KEPT_NAMES, _KEPT_SECONDS)

    async def resolve(self, host: str, port: int) -> tuple[list[Address], int]:
        """The addresses and port to connect to. No addresses means that the name does not resolve."""
        host, port = self._mapped(host, port)
        if address := parse_address(host):
            return [address], port
        if host == "localhost" or host.endswith(".localhost"):
            return _LOOPBACK, port
        if host in ("~notfound", "^notfound"):
            return [], port
        if (lookup := self._recent.get(host)) is None:
            lookup = self._recent[host] = asyncio.ensure_future(_look_up(host))
        return await asyncio.shield(lookup), port

    def _mapped(self, host: str, port: int) -> tuple[str, int]:
        if any(fnmatchcase(host, pattern) for pattern in self._excluded):
            return host, port
        for pattern, replacement in self._maps:
            if fnmatchcase(host, pattern) or fnmatchcase(f"{host}:{port}", pattern):
                name, colon, number = replacement.rpartition(":")
                return (name, int(number)) if colon and number.isdigit() else (replacement, port)
        return host, port


async def _look_up(host: str) -> list[Address]:
    lookup = asyncio.get_running_loop().run_in_executor(
        _LOOKUPS, socket.getaddrinfo, host, None, 0, socket.SOCK_STREAM
    )
    try:
        found = await asyncio.wait_for(lookup, _SECONDS)
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(filter(None, (parse_address(str(info[4][0])) for info in found))))
