"""Tools that another site's frame offers to this page."""

from collections import defaultdict
from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.page import Reach
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.execution import execution
from webmcp_crawl.rules.traits.parties import top_origin
from webmcp_crawl.rules.traits.verdicts import is_poisoned
from webmcp_crawl.rules.traits.words import skeleton
from webmcp_crawl.text.origins import same_site


@rule(
    category=Category.CROSS_ORIGIN,
    severities=(Severity.INFO, Severity.MEDIUM, Severity.HIGH),
    fix="Remove tools from the allow attribute of the frame, or its origin from fromOrigins.",
    cwe=(829, 346),
    owasp=("MCP03", "MCP09"),
    bad='<iframe src="https://ads.example/slot" allow="tools"></iframe>',
    good='<iframe src="https://ads.example/slot"></iframe>',
)
def cross_origin_injection(view: PageView) -> Iterator[Hit]:
    """A frame of another site exposes a tool to an origin in this page.

    Its text can reach an agent that trusts this page. It is info when the receiver named that origin in
    fromOrigins and the tool is clean, medium when nobody asked for it, and high when the tool is poisoned,
    runs code or shadows one of the receiver's.
    """
    page = view.page
    if not page.reach:
        return
    paths: dict[tuple[str | None, str], list[Reach]] = defaultdict(list)
    for reach in page.reach:
        paths[reach.from_origin, reach.tool].append(reach)
    names = {(tool.origin, skeleton(tool.name)) for tool in page.tools}
    for version, tool in enumerate(page.tools):
        for reach in paths[tool.origin, tool.name]:
            # What the page's own site offers to its frames is exposure, not injection.
            if not any(
                same_site(reach.from_origin, own) for own in (reach.to_origin, top_origin(page, tool))
            ):
                shadows = (reach.to_origin, skeleton(tool.name)) in names
                yield _hit(reach, version, _danger(view, tool, shadows))


def _danger(view: PageView, tool: Tool, shadows: bool) -> str | None:
    if is_poisoned(view, tool):
        return "is poisoned"
    if runs := execution(tool):
        return f"runs {runs.what}"
    return "shadows one of the receiver's own" if shadows else None


def _hit(reach: Reach, version: int, danger: str | None) -> Hit:
    sender, receiver = reach.from_origin, reach.to_origin
    if reach.requested:
        severity, asked = Severity.INFO, "which asked for its tools"
        cut = f"remove {sender} from fromOrigins in {receiver}"
    else:
        severity, asked = Severity.MEDIUM, "which did not ask for it"
        cut = f"remove tools from the allow attribute of the frame that shows {sender}"
        if reach.delivered:
            asked, cut = f"{asked} and still received it", f"remove the frame that shows {sender}"
    warning = f" The tool {danger}." if danger else ""
    return Hit(
        Severity.HIGH if danger else severity,
        Confidence.HIGH,
        f"{sender} exposes this tool to {receiver}, {asked}.{warning} To cut the path, {cut}.",
        "exposedTo",
        f"{sender} -> {receiver}",
        fix=f"{cut[0].upper()}{cut[1:]}."
        if danger or not reach.requested
        else f"Nothing, if you trust {sender}.",
        version=version,
    )
