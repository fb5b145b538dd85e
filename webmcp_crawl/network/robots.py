"""What a site's answer for /robots.txt allows this crawler, by RFC 9309."""

import re

from protego import Protego

PRODUCT_TOKEN = "webmcp-crawl"
# The least that the RFC has a crawler read.
MOST_BYTES = 500 * 1024
_AGENT_LINE = re.compile(r"\s*user[- ]?agent[\s:]+(\*(?![^\s#])|[\w-]*)", re.IGNORECASE)
# Protego also takes misspellings of Disallow, all of which begin so.
_DISALLOW = re.compile(r"di[as]", re.IGNORECASE)
_ADVICE = "for your own site, use --ignore-robots"


class Robots:
    def __init__(self, status: int, body: bytes) -> None:
        """Any 2xx is read, a 5xx forbids everything, and any other status forbids nothing."""
        self._status = status
        text = body[:MOST_BYTES].decode("utf-8-sig", "replace") if 200 <= status < 300 else ""
        self._rules = Protego.parse("\n".join(map(_whole_token, text.splitlines())))
        # Asked for each script of a page, so what need not be worked out again is kept.
        self._forbids_nothing = _DISALLOW.search(text) is None
        self.crawl_delay = float(self._rules.crawl_delay(PRODUCT_TOKEN) or 0)

    def objection(self, url: str) -> str | None:
        """Why `url` may not be fetched, or None if it may."""
        if 500 <= self._status < 600:
            return f"robots.txt gave HTTP {self._status}, and a server error forbids every page; {_ADVICE}"
        allowed = self._forbids_nothing or self._rules.can_fetch(url.partition("#")[0], PRODUCT_TOKEN)
        return None if allowed else f"robots.txt forbids it; {_ADVICE}"


def _whole_token(line: str) -> str:
    """Protego matches a group by prefix, so it would take `web` for ours, and not `webmcp-crawl/1.0`."""
    if not (agent := _AGENT_LINE.match(line)):
        return line
    return f"User-agent: {agent[1] if agent[1].lower() in ('*', PRODUCT_TOKEN) else 'another'}"
