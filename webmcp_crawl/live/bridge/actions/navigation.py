"""Opening tabs and moving about. None of it needs a permission."""

import asyncio
from typing import Annotated, Literal

from pydantic import Field

from webmcp_crawl.capture.scripts import script
from webmcp_crawl.live.bridge.actions.action import ActionResult, TabNumber, Turn, action
from webmcp_crawl.live.bridge.consent import Denial, Question
from webmcp_crawl.live.bridge.guarded_tab import GuardedTab, ToolDecisions
from webmcp_crawl.live.bridge.perimeter import Barrier
from webmcp_crawl.live.bridge.tabs import Tabs
from webmcp_crawl.targets.target import Target
from webmcp_crawl.targets.urls import normalize_url
from webmcp_crawl.text.origins import origin_of

_STATES = {"off": "off (set_site switches it on)", "until_reload": "on until reload", "always": "always on"}


def describe(tabs: Tabs, guarded: GuardedTab, verdict: ToolDecisions) -> str:
    """Two lines, so that the first is left if the address has to be withheld."""
    if not tabs.is_inside(guarded):
        return f"tab {guarded.id}: shows a site that is not allowed"
    state, page = tabs.state(guarded), verdict.review.page
    passed = f"{len(verdict.offers)} {'ready' if state == 'off' else 'offered'}"
    error = f", HTTP {page.http_status}" if (page.http_status or 0) >= 400 else ""
    gap = "" if page.inspected and not guarded.late else ", not fully inspected"
    tools = f"tools: {passed}, {len(verdict.withheld)} withheld"
    return f"tab {guarded.id}: site {_STATES[state]}; {tools}{error}{gap}\n  {guarded.shown_url}"


async def admitted(turn: Turn, url: str) -> Target:
    """Where `url` leads, if the agent may go there."""
    try:
        target = normalize_url(url)
    except ValueError as error:
        raise Denial(f"Denied: {Barrier.SCHEME.value}, and this is {error}.") from None
    perimeter = turn.tabs.perimeter
    barrier = await perimeter.admit(target.url)
    if barrier is Barrier.PRIVATE:
        origin = origin_of(target.url)
        advice = "The user can give this private address to `webmcp-crawl mcp`, or list it in allowed_sites."
        turn.consent.confirm(Question(f"Let the agent open the private address {origin}?", origin, advice))
        perimeter.name(target.url)
    elif barrier:
        raise Denial(f"Denied: {barrier.value}.")
    turn.commit()
    # A link's fragment matters to a reader, though not to a crawl.
    fragment = url.strip().partition("#")[2]
    if fragment and "#" not in target.url:
        return Target(f"{target.url}#{fragment}", tuple(f"{each}#{fragment}" for each in target.fallbacks))
    return target


async def arrived(turn: Turn, guarded: GuardedTab, said: str = "") -> ActionResult:
    """Wait for whatever the action set off, and say where the tab is now."""
    await guarded.tab.capture.settle(turn.tabs.seconds)
    return ActionResult(said, describe(turn.tabs, guarded, await turn.tabs.judge(guarded)))


async def _load(turn: Turn, guarded: GuardedTab, target: Target) -> ActionResult:
    if await guarded.is_spoiled():
        # A tab that is watched from the start takes its place and its number.
        spoiled, guarded = guarded, await turn.tabs.new(guarded.id)
        await spoiled.tab.close()
    await guarded.tab.load(target, turn.tabs.seconds)
    return await arrived(turn, guarded)


@action()
async def open_tab(turn: Turn, url: str) -> ActionResult:
    """Open an http or https URL in a new tab."""
    target = await admitted(turn, url)
    guarded = await turn.tabs.new()
    try:
        return await _load(turn, guarded, target)
    except BaseException:
        await guarded.tab.close()
        raise


@action()
async def navigate(turn: Turn, url: str, tab: TabNumber = None) -> ActionResult:
    """Go to an http or https URL in an open tab."""
    guarded = turn.tabs.get(tab)
    return await _load(turn, guarded, await admitted(turn, url))


@action()
async def close_tab(turn: Turn, tab: TabNumber = None) -> ActionResult:
    """Close a tab."""
    guarded = turn.tabs.get(tab)
    await guarded.tab.close()
    return ActionResult(f"Closed tab {guarded.id}.")


@action()
async def back(turn: Turn, tab: TabNumber = None) -> ActionResult:
    """Go back in a tab's history."""
    guarded = turn.tabs.get(tab)
    await guarded.tab.page.go_back(wait_until="commit")
    return await arrived(turn, guarded)


@action()
async def forward(turn: Turn, tab: TabNumber = None) -> ActionResult:
    """Go forward in a tab's history."""
    guarded = turn.tabs.get(tab)
    await guarded.tab.page.go_forward(wait_until="commit")
    return await arrived(turn, guarded)


@action()
async def reload(turn: Turn, tab: TabNumber = None) -> ActionResult:
    """Load a tab's page again. A form that led to it is not sent again."""
    guarded = turn.tabs.get(tab)
    requests = (
        each for each in reversed(guarded.tab.traffic.exchanges) if each.url == guarded.url.partition("#")[0]
    )
    was_posted = next((each.method != "GET" for each in requests if each.kind == "document"), False)
    if was_posted or await guarded.is_spoiled():
        return await _load(turn, guarded, await admitted(turn, guarded.url.partition("#")[0]))
    await guarded.tab.page.reload(wait_until="commit")
    return await arrived(turn, guarded)


@action(reads_only=True)
async def wait(
    turn: Turn,
    seconds: Annotated[float, Field(gt=0, le=30, description="With `text`, the longest wait.")] = 5,
    text: Annotated[str | None, Field(description="Stop as soon as the page shows this.")] = None,
    tab: TabNumber = None,
) -> ActionResult:
    """Wait for some time, or for text to appear."""
    guarded = turn.enter(tab)
    if text is None:
        await asyncio.sleep(seconds)
    else:
        await guarded.tab.page.get_by_text(text).filter(visible=True).first.wait_for(timeout=seconds * 1000)
    return ActionResult(quoted=describe(turn.tabs, guarded, await turn.tabs.judge(guarded)))


@action(reads_only=True)
async def scroll(
    turn: Turn, to: Literal["down", "up", "top", "bottom"] = "down", tab: TabNumber = None
) -> ActionResult:
    """Scroll the page by one screen, or to an end."""
    position = await turn.enter(tab).tab.page.evaluate(script("live/scroll"), to)
    return ActionResult(quoted=str(position))


ACTIONS = (open_tab, navigate, close_tab, back, forward, reload, wait, scroll)
