"""Whether a page carries an origin-trial token that turns WebMCP on for ordinary visitors."""

import base64
import json
import time
from collections.abc import Iterable

from webmcp_crawl.capture.documents import Document
from webmcp_crawl.capture.scripts import script
from webmcp_crawl.records.page import OriginTrial
from webmcp_crawl.text.origins import origin_of

# A version byte, a 64-byte signature and a 4-byte length come first.
_PAYLOAD_START = 69


async def read_origin_trial(top: Document) -> OriginTrial:
    """From the document's header and its meta tags. Raises ProtocolError if it has gone."""
    return trial_in_header(top, await top.read(script("capture/read_trial_tokens")) or ())


def trial_in_header(top: Document, more: Iterable[str] = ()) -> OriginTrial:
    return origin_trial([*top.headers.get("origin-trial", "").split(","), *more], top.origin, time.time())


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
        if payload["feature"] == "WebMCP" and (issued_to == origin or below):
            return float(payload["expiry"])
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        pass
    return None
