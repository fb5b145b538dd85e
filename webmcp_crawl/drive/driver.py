"""What one scan does to its pages under `--probe`, `--explore` and `--journey`."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from playwright.async_api import Error as BrowserError

from webmcp_crawl.capture.sessions import ProtocolError
from webmcp_crawl.config.drive_plan import DrivePlan
from webmcp_crawl.config.model import Config
from webmcp_crawl.drive.driven_page import DrivenPage, OpenPage
from webmcp_crawl.drive.explorer import Explorer, OutOfSteps, SiteProgress
from webmcp_crawl.drive.journey import SHORTEST_PASSWORD, Journey
from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.drive.transport import confirm_transports
from webmcp_crawl.records.call import Ending, Exploration
from webmcp_crawl.records.page import Page
from webmcp_crawl.text.origins import origin_of

_MOST_LEFT_ALONE = 50
_CALL_SECONDS = 10.0
# Of what is left of a site's budget, one of several pages may spend this much.
_PAGE_SHARE = 2 / 3
# And after its search, this much on finding shorter ways to what it found.
_SHORTENING_SHARE = 1 / 4


@dataclass(slots=True)
class _Budget:
    steps: int
    seconds: float


class Driver:
    def __init__(self, plan: DrivePlan, config: Config, *, several_pages: bool) -> None:
        self.plan, self._config = plan, config
        self.journey = Journey(plan.journey) if plan.journey else None
        self._several_pages = several_pages
        self._call_seconds = min(config.timeout, max(_CALL_SECONDS, config.timeout / 3))
        self._redactor = Redactor()
        self._sites: dict[str, SiteProgress] = defaultdict(SiteProgress)
        # Probing has a budget of its own, so that a long search on one page leaves no later page unprobed.
        self._budgets: dict[tuple[str, str], _Budget] = defaultdict(
            lambda: _Budget(config.explore_steps, config.explore_seconds)
        )

    async def drive(self, opened: OpenPage, page: Page) -> Page:
        """The record, with the calls that were made and the tools that they and the clicks brought about."""
        if self.journey:
            self._redactor.learn(self.journey.secrets(), SHORTEST_PASSWORD)
        site = origin_of(opened.tab.url)
        driven = DrivenPage(opened, page, self._redactor, self._call_seconds)
        explorer = Explorer(driven, self._sites[site], only_probes=not self.plan.explore)
        ended = await _within(self._budgets[site, "probe"], 1.0, explorer, explorer.probe)
        if self.plan.explore and ended != "error":
            budget = self._budgets[site, "explore"]
            search = partial(explorer.explore, only_page=not self._several_pages)
            searched = await _within(budget, _PAGE_SHARE if self._several_pages else 1.0, explorer, search)
            if searched in ("done", "exhausted"):
                await _within(budget, _SHORTENING_SHARE, explorer, explorer.shorten)
            ended = searched if ended == "done" else ended
        if explorer.steps:
            await driven.leads()  # The last step may have brought tools, whose code is read now or never.
        left = tuple(self._redactor.shorten(each, 200) for each in explorer.left_alone)[:_MOST_LEFT_ALONE]
        outcome = Exploration(
            steps=explorer.steps, ended="error" if driven.is_lost else ended, left_alone=left
        )
        return replace(driven.record(), exploration=outcome)

    async def try_transports(self, opened: OpenPage, page: Page) -> Page:
        """Each page is framed for itself: two that look alike may differ in whom they answer."""
        if not page.transports:
            return page
        await opened.barrier.hold(opened.tab)
        return await confirm_transports(opened.tab, page)


async def _within(
    budget: _Budget, share: float, explorer: Explorer, work: Callable[[], Awaitable[bool | None]]
) -> Ending:
    began, steps = time.monotonic(), explorer.steps
    explorer.most_steps = steps + (round(budget.steps * share) if budget.seconds > 0 else 0)
    try:
        # With no time left, a page that needs no step still gets to say so.
        async with asyncio.timeout(budget.seconds * share if budget.seconds > 0 else _CALL_SECONDS):
            return "exhausted" if await work() is False else "done"
    except OutOfSteps:
        return "step-budget" if budget.seconds > 0 else "time-budget"
    except TimeoutError:
        return "time-budget"
    except (BrowserError, ProtocolError):
        return "error"
    finally:
        budget.steps -= explorer.steps - steps
        budget.seconds -= time.monotonic() - began
