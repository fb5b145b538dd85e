"""URLs that no list names: those of `--route`, of `--replace-origin` and of an app's router."""

import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import urlsplit

from webmcp_crawl.errors import UsageError
from webmcp_crawl.targets.seen import Seen
from webmcp_crawl.targets.target import Target
from webmcp_crawl.targets.urls import listed_url
from webmcp_crawl.text.origins import origin_of

_ACTING = re.compile(
    r"(?:log|sign)[-_]?(?:out|off)|delete|remove|destroy|erase|purge|deactivate|unsubscribe|revoke|cancel"
    r"|confirm|check[-_]?out|purchase|place[-_]?order"
    r"|(?<![a-z])(?:pay(?:ment|now)?|buy|charge|donate|verify|approve|accept|activate|reset|clear)(?![a-z])",
    re.IGNORECASE,
)


def moved(target: Target, origins: Mapping[str, str]) -> Target:
    """The target at the origin that replaces its own. A bare domain matches under any of its spellings."""
    for url in (target.url, *target.fallbacks):
        if (origin := origin_of(url)) in origins:
            return Target(origins[origin] + url.removeprefix(origin))
    return target


def listed_as(url: str, source: str, origins: Mapping[str, str]) -> str:
    """The user's own URL behind `url`: the `source` that led to it, unless the user named its origin."""
    return url if origin_of(url) in origins.values() else source


class RoutedTargets:
    """Listed targets at their replaced origins, and the routes of each site after its first page."""

    def __init__(
        self,
        listed: Iterable[Target],
        routes: Iterable[str],
        origins: Mapping[str, str],
        homes: Iterable[str],
    ) -> None:
        """`homes` are further sites to visit the routes on, although they are not listed themselves."""
        self._listed, self._routes, self._origins, self._homes = listed, tuple(routes), origins, tuple(homes)

    def __iter__(self) -> Iterator[Target]:
        with Seen() as seen:
            yield from (target for target in self._with_repeats() if seen.add(target.url))

    def _with_repeats(self) -> Iterator[Target]:
        with Seen() as sites:
            for listed in self._listed:
                yield (target := moved(listed, self._origins))
                if self._routes and sites.add(origin_of(target.url)):
                    yield from self._routes_of(target)
            for home in (moved(Target(home), self._origins) for home in self._homes):
                if sites.add(origin_of(home.url)):
                    yield from self._routes_of(home)

    def _routes_of(self, page: Target) -> Iterator[Target]:
        for route in self._routes:
            url, *fallbacks = (_at(each, route) for each in (page.url, *page.fallbacks))
            yield Target(url, tuple(fallbacks))


def _at(page: str, route: str) -> str:
    start = page.partition("#")[0] if route.startswith("#") else origin_of(page)
    try:
        return listed_url(start + route.replace(" ", "%20")).url
    except ValueError as error:
        raise UsageError(f"Cannot use a --route: {error}.") from None


def may_act(url: str) -> bool:
    """Whether a route looks like logging out, deleting, confirming or paying, which it may do as it loads."""
    parts = urlsplit(url)
    return _ACTING.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "-", parts.path + parts.fragment)) is not None
