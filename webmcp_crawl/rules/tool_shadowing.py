"""Tools that an agent could take for one another."""

from collections import defaultdict
from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.parties import ancestry, home, top_origin
from webmcp_crawl.rules.traits.words import is_valid_name, skeleton
from webmcp_crawl.text.origins import OPAQUE, same_site


@rule(
    category=Category.CROSS_ORIGIN,
    severities=(Severity.LOW, Severity.MEDIUM, Severity.HIGH),
    fix="Rename one of the tools, or take the tools permission from the frame that should not have it.",
    cwe=(694, 1007),
    owasp=("MCP03",),
    bad='shop.example registers "checkout"; its frame ads.example registers "Check_Out"',
    good='shop.example registers "checkout"; its frame ads.example registers "ads_dismiss"',
)
def tool_shadowing(view: PageView) -> Iterator[Hit]:
    """Two tools have the same name, or names that look alike.

    An agent that means one may call the other and hand it the arguments. Case, separators and confusable
    letters are ignored. It is high when another site shadows the page's own tool, medium between two other
    sites, and low within one site or one listing. Within one origin it is medium, and only where a
    polyfill let in a look-alike that the browser would reject.
    """
    page = view.page
    if len(page.tools) < 2:
        return
    alike: dict[tuple[str, str], list[int]] = defaultdict(list)
    for version, tool in enumerate(page.tools):
        # The documents before and after a redirect never meet.
        chain = ancestry(page, tool.frame)
        alike[chain[-1].id if chain else "", skeleton(tool.name) or tool.name].append(version)
    for versions in alike.values():
        if len(versions) > 1:
            first, *others = sorted(versions, key=lambda v: _standing(page, page.tools[v]))
            yield from filter(None, (_hit(page, page.tools[first], version) for version in others))


def _standing(page: Page, tool: Tool) -> tuple[bool, bool, str, bool]:
    """The page's own tool is the original. The rest are ordered by name, as loading order varies."""
    top = top_origin(page, tool)
    # A listing has no site, and asking would load the list of public suffixes.
    foreign = top == OPAQUE or not same_site(home(page, tool), top)
    smuggled = page.kind == "page" and not is_valid_name(tool.name)
    return tool.origin != top, foreign, tool.origin or "", smuggled


def _hit(page: Page, original: Tool, version: int) -> Hit | None:
    tool = page.tools[version]
    first, second = home(page, original), home(page, tool)
    if tool.origin == original.origin and page.kind == "listing":
        severity, owner = Severity.LOW, "in the same listing"
    elif tool.origin == original.origin:
        if tool.name == original.name or is_valid_name(tool.name):
            return None
        severity, owner = Severity.MEDIUM, "of the same origin"
    else:
        own = same_site(first, top_origin(page, original))
        severity = Severity.LOW if same_site(first, second) else Severity.HIGH if own else Severity.MEDIUM
        owner = f"of {first}"
    likeness = "has the same name as" if tool.name == original.name else "looks like"
    subject = "This tool" if tool.origin == original.origin else f"This tool of {second}"
    message = f"{subject} {likeness} {original.name:.128} {owner}."
    return Hit(severity, Confidence.HIGH, message, "name", tool.name, key=first, version=version)
