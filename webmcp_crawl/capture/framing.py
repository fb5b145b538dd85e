"""Who may frame a document, by its response headers."""

import re
from collections.abc import Mapping

from webmcp_crawl.records.transport import ANY

_EVERY_SITE = re.compile(r"https?:|(?:https?://)?\*(?::(?:\*|443))?/?", re.IGNORECASE)


def frame_ancestors(headers: Mapping[str, str]) -> tuple[str, ...]:
    """`ANY`, or the sources of the strictest policy. `frame-ancestors` overrides `X-Frame-Options`."""
    lists = []
    for policy in headers.get("content-security-policy", "").split(","):
        directives = (directive.split() for directive in policy.split(";"))
        # Only the first directive of a name counts.
        lists += [words[1:] for words in directives if words and words[0].lower() == "frame-ancestors"][:1]
    if limited := [each for each in lists if not any(map(_EVERY_SITE.fullmatch, each))]:
        return tuple(source[:300] for source in min(limited, key=len)[:100] if source.lower() != "'none'")
    options = {value.strip().lower() for value in headers.get("x-frame-options", "").split(",")}
    if lists or not options & {"deny", "sameorigin"}:
        return (ANY,)
    return ("'self'",) if options == {"sameorigin"} else ()
