"""Acting in a page as its user would. Each action needs a grant or the user's yes."""

import json
import re
from collections.abc import Awaitable
from typing import Annotated

from playwright.async_api import ElementHandle
from pydantic import Field

from webmcp_crawl.capture.scripts import script
from webmcp_crawl.drive.dialogs import Acceptance
from webmcp_crawl.live.bridge.actions.action import ActionResult, Element, TabNumber, Turn, action
from webmcp_crawl.live.bridge.actions.elements import find, focused_origins, origins_under
from webmcp_crawl.live.bridge.actions.navigation import arrived
from webmcp_crawl.live.bridge.guarded_tab import GuardedTab
from webmcp_crawl.live.bridge.policy import Permission
from webmcp_crawl.text.origins import origin_of
from webmcp_crawl.text.visible import visible

_LONGEST_SHOWN = 2000
# Any other key can press a button: Enter and the space bar do, and so does Alt with an access key.
_TYPING = re.compile(r"(?:Shift\+)?(?:\S|Key[A-Z]|Digit\d|Backspace|Delete)")


def quote_for_user(value: object) -> str:
    """The agent's own words in a question, on one line, and never cut without saying so."""
    text = visible(json.dumps(value, ensure_ascii=False))
    hidden = len(text) - _LONGEST_SHOWN
    return f"{text[:_LONGEST_SHOWN]}… ({hidden:,} more characters)" if hidden > 0 else text


async def _permitted(
    turn: Turn, guarded: GuardedTab, element: str, permission: Permission, what: str
) -> ElementHandle:
    """The element, once the user has allowed `what`, which is followed by the element's description."""
    handle = await find(guarded, element)
    await turn.tabs.judge(guarded)
    # The two are cut apart, so that a long label cannot push a link's target out of the user's sight.
    parts = await handle.evaluate(script("live/describe_element"))
    label = turn.tabs.screening.clean("".join(guarded.tab.redactor.shorten(str(part), 100) for part in parts))
    subject = guarded.document, guarded.url
    turn.consent.require(permission, await origins_under(handle), f"{what} {visible(label, 200)}", subject)
    turn.commit()
    return handle


async def _perform(turn: Turn, guarded: GuardedTab, gesture: Awaitable[None], said: str) -> ActionResult:
    with guarded.tab.dialogs.provoking() as dialogs:
        await gesture
    turn.tabs.notices.extend(("", f"Dialog: {guarded.tab.redactor.shorten(line, 500)}") for line in dialogs)
    return await arrived(turn, guarded, said)


@action()
async def click(turn: Turn, element: Element, tab: TabNumber = None) -> ActionResult:
    """Click an element. Needs the user's confirmation or the grant `click`."""
    guarded = turn.enter(tab)
    handle = await _permitted(turn, guarded, element, Permission.CLICK, "click")
    return await _perform(turn, guarded, handle.click(), "Clicked.")


@action(private=("text",))
async def fill(turn: Turn, element: Element, text: str, tab: TabNumber = None) -> ActionResult:
    """Put text in a field, or choose an option. Needs the user's confirmation or the grant `fill`."""
    guarded = turn.enter(tab)
    handle = await _permitted(turn, guarded, element, Permission.FILL, f"enter {quote_for_user(text)} in")
    if await handle.evaluate("(element) => element.localName") == "select":
        await handle.select_option(text)
    else:
        await handle.fill(text)
    return ActionResult("Filled.")


@action()
async def press(
    turn: Turn,
    key: Annotated[str, Field(max_length=40, description="Such as Enter, ArrowDown or Shift+Tab.")],
    element: Element | None = None,
    tab: TabNumber = None,
) -> ActionResult:
    """Press a key, in `element` if given. Needs confirmation or a grant: `fill` to type, else `click`."""
    guarded = turn.enter(tab)
    handle = None if element is None else await find(guarded, element)
    # An element that cannot take the focus leaves it where it was.
    origins = await focused_origins(guarded) | (await origins_under(handle) if handle else set())
    permission = Permission.FILL if _TYPING.fullmatch(key) else Permission.CLICK
    turn.consent.require(permission, origins, f"press {quote_for_user(key)}", (guarded.document, guarded.url))
    turn.commit()
    return await _perform(turn, guarded, (handle or guarded.tab.page.keyboard).press(key), "Pressed.")


@action(private=("text",))
async def answer_dialog(
    turn: Turn,
    accept: bool,
    text: Annotated[str | None, Field(description="The answer to a prompt.")] = None,
    tab: TabNumber = None,
) -> ActionResult:
    """Answer the open dialog, or else the next one: call this before the action that brings it up.

    Dialogs are otherwise dismissed. Accepting needs the user's confirmation or the grant `click`.
    """
    guarded = turn.enter(tab)
    dialogs = guarded.tab.dialogs
    if accept:
        what = "accept the page's dialog" + ("" if text is None else f" with {quote_for_user(text)}")
        turn.consent.require(Permission.CLICK, [origin_of(guarded.url)], what, guarded.document)
    turn.commit()
    if await dialogs.answer_open(accept, text):
        return ActionResult("Answered the open dialog.")
    dialogs.next = Acceptance(guarded.url, text) if accept else None
    return ActionResult(f"The next dialog will be {'accepted' if accept else 'dismissed'}.")


ACTIONS = (click, fill, press, answer_dialog)
