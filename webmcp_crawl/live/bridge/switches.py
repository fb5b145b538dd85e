"""Whose tools are offered: each site is off, on until reload, or always on."""

from typing import Literal
from urllib.parse import urlsplit

from webmcp_crawl.live.bridge.policy import Policy
from webmcp_crawl.text.origins import OPAQUE, origin_of, site_of

State = Literal["off", "until_reload", "always"]


def site_key(url: str) -> str:
    """The registrable domain, and any port: two servers on one machine are not one site."""
    if (origin := origin_of(url)) == OPAQUE:
        return ""
    port = urlsplit(origin).port
    return site_of(origin) + (f":{port}" if port else "")


class Switches:
    """A `document` is whatever tells one load of one tab from the next."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._sites: dict[str, bool] = {}
        self._documents: dict[object, str] = {}

    def state(self, url: str, document: object) -> State:
        if not (site := site_key(url)):
            return "off"
        if self._sites.get(site, any(pattern.covers(url) for pattern in self._policy.always_on)):
            return "always"
        return "until_reload" if self._documents.get(document) == site else "off"

    def set(self, url: str, document: object, state: State) -> None:
        site = site_key(url)
        self._sites[site] = state == "always"
        if state == "until_reload":
            self._documents[document] = site
        else:
            self._documents = {each: its for each, its in self._documents.items() if its != site}
