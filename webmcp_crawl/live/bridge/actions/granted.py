"""Actions that only a grant in the settings allows."""

import fnmatch
import json
from typing import Annotated, Literal

from playwright.async_api import Route
from pydantic import Field

from webmcp_crawl.capture.scripts import script
from webmcp_crawl.live.bridge.actions.action import ActionResult, Element, TabNumber, Turn, action
from webmcp_crawl.live.bridge.actions.elements import find, origins_under
from webmcp_crawl.live.bridge.consent import Denial, Refusal
from webmcp_crawl.live.bridge.guarded_tab import GuardedTab
from webmcp_crawl.live.bridge.policy import Permission
from webmcp_crawl.text.origins import origin_of


def _granted(turn: Turn, tab: int | None, permission: Permission) -> GuardedTab:
    guarded = turn.enter(tab)
    turn.consent.require(permission, [origin_of(guarded.url)])
    turn.commit()
    return guarded


@action()
async def evaluate(turn: Turn, expression: str, tab: TabNumber = None) -> ActionResult:
    """Run a JavaScript expression in the page and return its value. Needs the grant `evaluate`."""
    value = await _granted(turn, tab, Permission.EVALUATE).tab.page.evaluate(expression)
    shown = turn.tabs.session.redactor.data(value)
    return ActionResult(quoted=json.dumps(shown, indent=1, ensure_ascii=False, default=str))


@action(private=("value",))
async def set_storage(
    turn: Turn,
    area: Literal["local", "session", "cookie"],
    key: str,
    value: Annotated[str | None, Field(description="Leave it out to remove the entry.")] = None,
    tab: TabNumber = None,
) -> ActionResult:
    """Set or remove an entry of the page's storage, or a cookie. Needs the grant `storage`."""
    page = _granted(turn, tab, Permission.STORAGE).tab.page
    if area != "cookie":
        await page.evaluate(script("live/write_storage"), [area, key, value])
    elif value is not None:
        await page.context.add_cookies([{"name": key, "value": value, "url": origin_of(page.url)}])
    else:
        for cookie in await page.context.cookies(page.url):
            if cookie.get("name") == key:
                place = cookie.get("domain"), cookie.get("path")
                await page.context.add_cookies(
                    [{"name": key, "value": "", "domain": place[0], "path": place[1], "expires": 1}]
                )
    return ActionResult("Removed." if value is None else "Stored.")


@action()
async def block_requests(
    turn: Turn,
    patterns: Annotated[
        list[str], Field(description="URLs with * for any text. An empty list ends blocking.")
    ],
    tab: TabNumber = None,
) -> ActionResult:
    """Make the page's matching requests fail; "*" takes it offline. Needs the grant `network`."""
    page = _granted(turn, tab, Permission.NETWORK).tab.page

    def is_blocked(url: str) -> bool:
        still_granted = turn.tabs.policy.gives(Permission.NETWORK, page.url)
        return still_granted and any(fnmatch.fnmatchcase(url, pattern) for pattern in patterns)

    async def fail(route: Route) -> None:
        await route.abort("blockedbyclient")

    await page.unroute_all(behavior="ignoreErrors")
    if patterns:
        await page.route(is_blocked, fail)
    return ActionResult("Matching requests now fail." if patterns else "No request is blocked.")


@action()
async def upload(
    turn: Turn,
    element: Element,
    file: Annotated[str, Field(description="A file's name in the folder that the user set aside.")],
    tab: TabNumber = None,
) -> ActionResult:
    """Choose a file for a file field. Needs the grant `upload`."""
    guarded = turn.enter(tab)
    turn.consent.require(Permission.UPLOAD, [origin_of(guarded.url)])
    handle = await find(guarded, element)
    turn.consent.require(Permission.UPLOAD, await origins_under(handle))
    folder = turn.tabs.policy.files
    if (
        folder is None
        or "\0" in file
        or not (path := (folder / file).resolve()).is_relative_to(folder.resolve())
    ):
        raise Denial("Denied: only files in the folder that [live] files names can be uploaded.")
    if not path.is_file():
        raise Refusal("That folder has no such file.")
    turn.commit()
    await handle.set_input_files(path)
    return ActionResult("The file is chosen.")


ACTIONS = (evaluate, set_storage, block_requests, upload)
