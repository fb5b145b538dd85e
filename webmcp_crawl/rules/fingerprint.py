"""A finding's identity from run to run.

It holds the rule, the site, the tool, the path, the severity and the evidence, so that other text or a
worse verdict is a new finding. It leaves out what changes with a build or a deployment: loopback ports,
aliased origins, line numbers and the names of scripts.
"""

import hashlib
import re
from collections.abc import Mapping
from functools import cached_property

from webmcp_crawl.records.finding import Finding, Severity
from webmcp_crawl.records.page import Page
from webmcp_crawl.text.origins import origin_of

_LOOPBACK_PORT = re.compile(r"(localhost|127(?:\.\d{1,3}){3}|\[::1\]):\d+")
_LOOPBACK_HOST = re.compile(r"(?<=//)(?:127\.0\.0\.1|\[::1\])(?![\w.])")
_ORIGIN = re.compile(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?")
_INDEX = re.compile(r"\[\d+\]")
# Not the digits of a name, a host or a port.
_NUMBER = re.compile(r"(?<![\w.:/\[-])\d+\b")


def stable(text: str, aliases: Mapping[str, str]) -> str:
    """The text with every origin in it under its baseline name, and loopback without a port."""
    if aliases:
        text = _ORIGIN.sub(lambda found: _alias(found[0], aliases), text)
    if "localhost" in text or "127." in text or "[::1]" in text:
        text = _LOOPBACK_HOST.sub("localhost", _LOOPBACK_PORT.sub(r"\1", text))
    return text


def _alias(origin: str, aliases: Mapping[str, str]) -> str:
    """An alias of loopback that names no port holds for every port."""
    return aliases.get(origin) or aliases.get(_LOOPBACK_PORT.sub(r"\1", origin), origin)


def cause(finding: Finding, key: str) -> tuple[str, ...]:
    """What two findings of one page share when they are the same fault."""
    evidence = " ".join(finding.evidence.split())
    if finding.severity.rank < Severity.MEDIUM.rank:
        evidence = _NUMBER.sub("0", evidence)  # A counter in the text is no new cause for a mild remark.
    path = _INDEX.sub("[]", finding.path or "")
    return finding.rule, finding.severity, finding.origin or "", finding.tool or "", path, key, evidence


class Fingerprints:
    """Gives the findings of one page their fingerprints, no two alike."""

    def __init__(self, page: Page, aliases: Mapping[str, str]) -> None:
        self._page, self._aliases = page, aliases
        self._given: dict[str, int] = {}

    @cached_property
    def _documents(self) -> set[str]:
        page = self._page
        return set(map(_bare, (page.url, page.final_url or "", *(frame.url for frame in page.frames))))

    def of(self, finding: Finding, key: str) -> str:
        identity = self._identity(finding, key)
        # Leaving ports out can make two causes alike, and a listing can hold one tool twice.
        repeat = self._given[identity] = self._given.get(identity, -1) + 1
        return _hashed(identity, repeat)

    def first(self, finding: Finding, key: str) -> str:
        """The fingerprint that it has unless the page has one like it already."""
        return _hashed(self._identity(finding, key), 0)

    def _identity(self, finding: Finding, key: str) -> str:
        parts = self._place(finding), *cause(finding, key)
        if finding.rule == "toxic-flow" and self._page.kind == "page":
            # The order of a crawl decides which page and tool complete it, and that is not repeatable.
            parts = origin_of(self._page.url), finding.rule, finding.severity
        return stable("\0".join(parts), self._aliases)

    def _place(self, finding: Finding) -> str:
        """A script's tool is the same finding on all of a site's pages; an inline one is its page's."""
        page, source = self._page, finding.source
        if page.kind == "listing" or finding.tool is None:
            return page.url
        written_in = _bare(source.url if source else page.url)
        site = origin_of(page.url)
        return f"{site} {written_in}" if written_in in self._documents else site


def _hashed(identity: str, repeat: int) -> str:
    return hashlib.sha256(f"{identity}\0{repeat}".encode(errors="replace")).hexdigest()[:32]


def _bare(url: str) -> str:
    return url.partition("#")[0].partition("?")[0].removesuffix("index.html")
