"""The address rule: where a public site may not lead the crawler. Pure functions."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Literal

from webmcp_crawl.errors import UsageError

Address = IPv4Address | IPv6Address
Scope = Literal["public", "private", "loopback", "link-local"]

# IPv6 ranges whose last four bytes are the IPv4 address really reached: compatible, translated and NAT64.
_CARRIERS = tuple(map(ip_network, ("::/96", "::ffff:0:0:0/96", "64:ff9b::/96")))
# Not public, though some Python releases say so: protocol assignments, local NAT64, Azure's host services.
_INTERNAL = tuple(map(ip_network, ("192.0.0.0/24", "64:ff9b:1::/48", "fec0::/10", "168.63.129.16/32")))


def parse_address(host: str) -> Address | None:
    if not host[-1:].isdigit() and ":" not in host:
        return None  # Most hosts are names, and failing to parse one is slow.
    try:
        return ip_address(host.strip("[]").partition("%")[0])
    except ValueError:
        return None


def scope(address: Address) -> Scope:
    if address.is_loopback or address.is_unspecified:
        return "loopback"
    if isinstance(address, IPv6Address):
        inner = address.ipv4_mapped or address.sixtofour
        if inner is None and any(address in carrier for carrier in _CARRIERS):
            inner = IPv4Address(address.packed[-4:])
        if inner is not None:
            return scope(inner)
    if address.is_link_local:
        return "link-local"
    reachable = address.is_global and not address.is_multicast
    return "public" if reachable and not any(address in block for block in _INTERNAL) else "private"


class AddressRule:
    """`treat_as_public` names hosts and ranges that count as public although they are not."""

    def __init__(self, treat_as_public: Iterable[str] = ()) -> None:
        self._hosts: set[str] = set()
        self._ranges = []
        for entry in treat_as_public:
            try:
                self._ranges.append(ip_network(entry, strict=False))
            except ValueError:
                if "/" in entry:
                    raise UsageError(
                        f"treat_as_public: {entry} is neither a host nor a range like 10.1.0.0/16."
                    ) from None
                self._hosts.add(entry.lower())

    def scope(self, host: str, address: Address) -> Scope:
        marked = host in self._hosts or any(host.endswith(name[1:]) for name in self._hosts if name[0] == "*")
        return "public" if marked or any(address in block for block in self._ranges) else scope(address)

    def is_private_site(self, host: str, addresses: Iterable[Address]) -> bool:
        """Whether a listed host is one of the user's own. One public address makes it a stranger's.

        A name that leads to a link-local address, where cloud metadata lives, is never taken for one.
        """
        allowed = ("private", "loopback", "link-local") if parse_address(host) else ("private", "loopback")
        scopes = [self.scope(host, address) for address in addresses]
        return bool(scopes) and all(each in allowed for each in scopes)
