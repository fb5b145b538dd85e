"""What is open, what is offered, and what is withheld."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from webmcp_crawl.drive.review import Review
from webmcp_crawl.live.bridge import firewall
from webmcp_crawl.live.bridge.actions.action import ActionResult, TabNumber, Turn, action
from webmcp_crawl.live.bridge.actions.navigation import admitted, describe
from webmcp_crawl.live.bridge.consent import Question, Refusal
from webmcp_crawl.live.bridge.guarded_tab import ToolDecisions
from webmcp_crawl.live.bridge.switches import State, site_key


@action(reads_only=True)
async def list_tabs(turn: Turn) -> ActionResult:
    """List the open tabs."""
    lines = [describe(turn.tabs, *each) for each in (await turn.tabs.judge_all()).items()]
    return ActionResult(quoted="\n".join(lines)) if lines else ActionResult("No tab is open.")


@action(reads_only=True)
async def status(turn: Turn) -> ActionResult:
    """For each tab: whether its site is on, which tools are offered, and which are withheld and why."""
    lines = []
    for guarded, verdict in (await turn.tabs.judge_all()).items():
        lines.append(describe(turn.tabs, guarded, verdict))
        if turn.tabs.state(guarded) != "off":
            lines += [f"  offered: {name}" for name in verdict.offers]
        lines += _withheld(verdict)
    return ActionResult(quoted="\n".join(lines)) if lines else ActionResult("No tab is open.")


@action(reads_only=True)
async def scan(turn: Turn, url: str) -> ActionResult:
    """Check the WebMCP tools of a URL for attacks, without keeping it open or calling any."""
    target = await admitted(turn, url)
    tab = await turn.tabs.session.new_tab()
    tab.page.on("popup", lambda popup: popup.close())
    try:
        await turn.tabs.downloads.watch(tab)
        await tab.visit(target, turn.tabs.seconds)
        verdict = await turn.tabs.guard(tab).judge()
        await tab.learn_cookies()
    finally:
        await tab.close()
    page = verdict.review.page
    extent = "fully inspected" if page.inspected else f"not fully inspected ({page.cause})"
    lines = [
        *(
            f"  would be offered: {firewall.label(verdict.review, o.version)}"
            for o in verdict.offers.values()
        ),
        *_withheld(verdict),
        *_findings(verdict.review),
    ]
    counts = f"{len(verdict.offers)} tools would be offered and {len(verdict.withheld)} withheld"
    said = f"The page answered HTTP {page.http_status} and was {extent}: {counts}."
    return ActionResult(said, "\n".join([page.final_url or page.url, *lines]))


@action()
async def set_site(
    turn: Turn,
    state: Annotated[State, Field(description="`always` lasts for as long as this server runs.")],
    tab: TabNumber = None,
) -> ActionResult:
    """Switch the tools of a tab's site on or off. The user is asked before a site is switched on."""
    tabs, guarded = turn.tabs, turn.enter(tab)
    url, document = guarded.url, guarded.document
    if not (site := site_key(url)):
        raise Refusal("This tab shows no site.")
    if state != "off" and tabs.state(guarded) not in ("always", state):
        span = "until the page is reloaded" if state == "until_reload" else "for the rest of this session"
        advice = "The user can give its URL to `webmcp-crawl mcp`, or list the site under [live] always_on."
        turn.consent.confirm(Question(f"Offer the tools of {site} to the agent {span}?", document, advice))
    turn.commit()
    tabs.switches.set(url, document, state)
    return ActionResult(quoted=describe(tabs, guarded, await tabs.judge(guarded)))


def _withheld(verdict: ToolDecisions) -> Iterator[str]:
    return (f"  withheld: {each.label}: {'; '.join(each.reasons)}" for each in verdict.withheld.values())


def _findings(review: Review) -> Iterator[str]:
    """Without their messages, paths and evidence, all of which can quote the page."""
    counts = Counter(
        (
            each.severity,
            each.rule,
            "the page" if each.version is None else firewall.label(review, each.version),
        )
        for each in review.findings
        if each.suppression is None
    )
    return (f"  finding: {severity} {rule} in {where}" for severity, rule, where in counts)


ACTIONS = (status, scan, list_tabs, set_site)
