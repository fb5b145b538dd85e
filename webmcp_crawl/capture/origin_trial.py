"""Whether a page carries an origin-trial token that turns WebMCP on for ordinary visitors."""

import base64
import json
from collections.abc import Iterable

from webmcp_crawl.records.page import OriginTrial
from webmcp_crawl.text.origins import origin_of

# A version byte, a 64-byte signature and a 4-byte length come first.
_PAYLOAD_START = 69


def origin_trial(tokens: Iterable[str], origin: str, now: float) -> OriginTrial:
    """The best of the tokens that are for WebMCP and this origin. Signatures are not checked."""
    expiries = [expiry for token in tokens if (expiry := _expiry(token, origin)) is not None]
    if not expiries:
        return "missing"
    return "valid" if max(expiries) > now else "expired"


def _expiry(token: str, origin: str) -> float | None:
    try:
        payload = json.loads(base64.b64decode(token.strip().strip("\"'") + "==")[_PAYLOAD_START:])
        issued_to = origin_of(payload["origin"])
        scheme, _, host = issued_to.partition("://")
        below = (
            payload.get("isSubdomain") and origin.startswith(f"{scheme}://") and origin.endswith(f".{host}")
        )
        if payload["feature"] == "WebMCP" and (issued_to == origin or below or payload.get("isThirdParty")):
            return float(payload["expiry"])
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        pass
    return None
