"""Tools that another site's script registers in the page's name."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.parties import author, home, is_own
from webmcp_crawl.rules.traits.verdicts import is_poisoned, weighty_act
from webmcp_crawl.text.origins import OPAQUE, origin_of


@rule(
    category=Category.CROSS_ORIGIN,
    severities=(Severity.LOW, Severity.MEDIUM),
    precision=Confidence.MEDIUM,
    fix="Move the script into a frame of its own origin, or pin it with an integrity attribute.",
    cwe=(829,),
    owasp=("MCP04",),
    bad='<script src="https://chat.example/widget.js"></script>',
    good='<iframe src="https://chat.example/widget" allow="tools"></iframe>',
)
def third_party_registration(view: PageView) -> Iterator[Hit]:
    """Another site's script registers a tool in this origin.

    Agents take the tool for the site's own, and its author can change it at any time. It is medium when the
    tool is poisoned, pays, deletes, sends or runs code. The site's subdomains, a domain such as
    example-cdn.com for example.com, polyfills, and public libraries that the site's own code calls
    do not count.
    """
    page = view.page
    if page.kind == "listing":
        return
    for version, tool in enumerate(page.tools):
        script, owner = author(page, tool.source, tool.stack), home(page, tool)
        if script is None or owner == OPAQUE or is_own(script.url, owner):
            continue
        danger = "is poisoned" if is_poisoned(view, tool) else weighty_act(tool)
        # With the site's own code further up the stack, the script may be only a wrapper.
        invited = any(is_own(caller.url, owner) for caller in tool.stack)
        yield Hit(
            Severity.MEDIUM if danger else Severity.LOW,
            Confidence.LOW if invited else Confidence.HIGH,
            f"{script.url:.300} registers this tool in {owner}.{f' The tool {danger}.' if danger else ''}",
            evidence=origin_of(script.url),
            version=version,
            source=script,
        )
