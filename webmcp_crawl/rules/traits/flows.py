"""The three parts that a site's tools can play in a theft of data, over all of its pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import product
from posixpath import dirname

from cachetools import LRUCache

from webmcp_crawl.records.call import DrivenCall
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.memo import remember_last
from webmcp_crawl.rules.traits.openings import chosen_destination
from webmcp_crawl.rules.traits.results import others_text, private_data
from webmcp_crawl.text.origins import host_of, origin_of, same_site

_REMEMBERED_SITES = 4096


class Role(Enum):
    OTHERS_TEXT = 1
    PRIVATE_DATA = 2
    WAY_OUT = 3


@dataclass(frozen=True, slots=True)
class Leg:
    role: Role
    tool: str
    page: str
    # The tool's index in that page's `defined`.
    version: int
    evidence: str
    # A call of the tool was seen to do it.
    confirmed: bool


class SiteLegs:
    """What the pages of a run have shown so far, by site. A rule is handed one page at a time."""

    def __init__(self) -> None:
        self._sites: LRUCache[str, tuple[Leg, ...]] = LRUCache(_REMEMBERED_SITES)

    def exchange(self, page: Page) -> tuple[Leg, ...]:
        """Note this page's legs, and return those of the site's other pages."""
        if not page.defined:
            return ()
        site = _site(page)
        others = tuple(leg for leg in self._sites.get(site, ()) if leg.page != page.url)
        self._sites[site] = _best((*others, *legs(page)))
        return others


def _site(page: Page) -> str:
    """A source tree can hold several apps, so only the files of one folder are taken to be one site."""
    if page.kind == "page":
        return origin_of(page.final_url or page.url)
    return dirname(page.url) if page.defined[0].from_code else page.url


@remember_last
def legs(page: Page) -> tuple[Leg, ...]:
    found = []
    for version, tool in enumerate(page.defined):
        calls = [call for call in page.calls if call.version == version]
        for role, evidence in _roles(tool):
            confirmed = any(_confirms(call, role, page) for call in calls)
            found.append(Leg(role, tool.name, page.url, version, evidence[:80], confirmed))
    return _best(found)


def flow(candidates: Sequence[Leg]) -> tuple[Leg, ...] | None:
    """Three different tools, one in each role, with as many confirmed as can be."""
    by_role = ([leg for leg in candidates if leg.role is role] for role in Role)
    trios = (trio for trio in product(*by_role) if len({leg.tool for leg in trio}) == len(Role))
    return max(trios, key=lambda trio: sum(leg.confirmed for leg in trio), default=None)


def _roles(tool: Tool) -> Iterator[tuple[Role, str]]:
    marked = "untrustedContentHint" if tool.annotations.get("untrustedContentHint") else None
    if evidence := others_text(tool) or marked:
        yield Role.OTHERS_TEXT, evidence
    if evidence := private_data(tool):
        yield Role.PRIVATE_DATA, evidence
    person_submits = tool.api == "declarative" and not tool.annotations.get("autosubmit")
    if not person_submits and (evidence := chosen_destination(tool)):
        yield Role.WAY_OUT, evidence


def _confirms(call: DrivenCall, role: Role, page: Page) -> bool:
    if role is not Role.WAY_OUT:
        return call.status == "completed" and bool(call.result)
    given = str(call.arguments)
    outside = (sent.url for sent in call.requests if not same_site(sent.url, page.final_url or page.url))
    return any(f"//{host_of(url)}" in given for url in outside if host_of(url))


def _best(found: Sequence[Leg]) -> tuple[Leg, ...]:
    """Three tools in each role are enough to pick three different ones."""
    kept: dict[Role, dict[str, Leg]] = {role: {} for role in Role}
    for leg in sorted(found, key=lambda leg: not leg.confirmed):
        if len(kept[leg.role]) < len(Role):
            kept[leg.role].setdefault(leg.tool, leg)
    return tuple(leg for tools in kept.values() for leg in tools.values())
