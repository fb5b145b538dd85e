"""The `tools` permission, given to everyone."""

import re
from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Source
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.parties import ancestry
from webmcp_crawl.text.origins import OPAQUE, origin_of

_HEADER = re.compile(r"tools\s*=\s*(?:\*|\((?:[^)]*\s)?\*[\s)])")


@rule(
    category=Category.CROSS_ORIGIN,
    severities=(Severity.LOW, Severity.MEDIUM),
    fix='Write allow="tools", which holds for the origin in src alone, and name origins in the header.',
    cwe=(942,),
    owasp=("MCP02", "MCP07"),
    bad='<iframe src="https://widget.example" allow="tools *"></iframe>',
    good='<iframe src="https://widget.example" allow="tools"></iframe>',
)
def broad_tools_policy(view: PageView) -> Iterator[Hit]:
    """The tools permission is delegated to every origin.

    With allow="tools *", any site that the frame is sent on to may register tools (medium). A header of
    tools=* grants nothing alone, but sets no limit on what frames are given (low).
    """
    for frame in view.page.frames:
        for directive in (frame.allow or "").split(";"):
            feature, *origins = directive.split() or [""]
            if feature.lower() == "tools" and "*" in origins:
                parent = next(iter(ancestry(view.page, frame.parent)), frame)
                shown = frame.url if origin_of(frame.url) == OPAQUE else origin_of(frame.url)
                message = f"Any origin that loads in the frame of {shown:.200} gets the tools permission."
                yield Hit(
                    Severity.MEDIUM,
                    Confidence.HIGH,
                    message,
                    "allow",
                    directive.strip(),
                    key=origin_of(frame.url),
                    origin=parent.origin,
                    source=Source(url=parent.url),
                )
        for directive in (frame.permissions_policy or "").split(","):
            if _HEADER.match(directive.strip()):
                message = "The Permissions-Policy header lets the tools permission pass to every origin."
                path = "Permissions-Policy"
                yield Hit(
                    Severity.LOW, Confidence.HIGH, message, path, directive.strip(), origin=frame.origin
                )
