"""Where the agent's tabs may go."""

from enum import Enum
from urllib.parse import urlsplit

from webmcp_crawl.live.bridge.policy import Policy
from webmcp_crawl.network.addresses import scope
from webmcp_crawl.network.routes import Clearance, NoRoute, Routes, port_of
from webmcp_crawl.text.origins import OPAQUE, host_of, origin_of


class Barrier(Enum):
    SCHEME = "only http and https addresses may be opened"
    UNLISTED = "the site is not in allowed_sites"
    PRIVATE = "it is a private address that the user has not named"


class Perimeter:
    """The list of allowed sites, and the rule for private addresses.

    Once a public page has been shown, it may be that page which asks for a private address, by a request of
    its own or by talking the agent into it. From then on only those that the user named can be reached.
    """

    def __init__(self, policy: Policy, routes: Routes, *, exposed: bool) -> None:
        self._policy, self._routes = policy, routes
        self._exposed = exposed
        self._named: set[tuple[str, int]] = set()
        # The network guard asks this about every connection of a browser that we launched.
        self.clearance = Clearance(lambda host, port: not self._exposed or self._is_named(host, port))

    def name(self, url: str) -> None:
        """The user gave this address on the command line, or agreed to it."""
        self._named.add((host_of(url), port_of(url)))

    async def admit(self, url: str) -> Barrier | None:
        """Decide on a document that is about to be loaded."""
        if origin_of(url) == OPAQUE or urlsplit(url).scheme not in ("http", "https"):
            return Barrier.SCHEME
        if not self._policy.allows_site(url):
            return Barrier.UNLISTED
        try:
            private = (await self._routes.clearance(url)).pinned
        except NoRoute:
            private = {}
        if not private:
            self._exposed = True
            return None
        self.clearance.pinned.update(private)
        is_local = all(
            scope(address) == "loopback" for addresses in private.values() for address in addresses
        )
        if self._is_named(host_of(url), port_of(url)) or (is_local and not self._exposed):
            return None
        return Barrier.PRIVATE

    def may_show(self, url: str, *, top: bool) -> bool:
        """Decide on a document that is loaded already, as one from a cache or service worker is unasked."""
        if origin_of(url) != OPAQUE:
            return self._policy.allows_site(url)
        inert = ("about:blank", "chrome-error:", *(() if top else ("about:", "data:", "blob:")))
        return not url or url.startswith(inert)

    def _is_named(self, host: str, port: int) -> bool:
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        written = any(self._policy.names(f"{scheme}://{address}") for scheme in ("http", "https"))
        return written or (host, port) in self._named
