"""The screen of one crawl: for each page, either its record or the reason to open it."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from datetime import date
from typing import Any
from weakref import WeakValueDictionary

from scrapy.crawler import Crawler

from webmcp_crawl.browser.response import VisitResult
from webmcp_crawl.browser.tries import next_address, next_try
from webmcp_crawl.capture import walls
from webmcp_crawl.capture.responses import Answer
from webmcp_crawl.capture.status import Navigation, VisitFacts, page_status
from webmcp_crawl.capture.walls import Shortfall
from webmcp_crawl.config.model import Config
from webmcp_crawl.network.client import REQUEST_ERRORS, Client
from webmcp_crawl.network.credentials import Login
from webmcp_crawl.network.downloads import LOOPBACK_SLOT, slot_of
from webmcp_crawl.network.politeness import Politeness
from webmcp_crawl.network.routes import NoRoute, Routes
from webmcp_crawl.network.tls import client_context
from webmcp_crawl.records.folder import now
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.screening import SCREENED, Rendered
from webmcp_crawl.screen import audit
from webmcp_crawl.screen.fetcher import Fetcher, Refused
from webmcp_crawl.screen.memory import ScreenMemory
from webmcp_crawl.screen.page_files import PageFiles, SharedScripts, answer_of, explain
from webmcp_crawl.shutdown import Shutdown
from webmcp_crawl.targets.target import PendingPage
from webmcp_crawl.text.origins import site_of

Render = Callable[[PendingPage], Awaitable[VisitResult]]
_NO_SIGN = Shortfall("skipped", SCREENED, "no sign of WebMCP in its text, so it was not opened")
_LARGE_BODIES_AT_ONCE = 16


class PageScreen:
    def __init__(self, crawler: Crawler, render: Render) -> None:
        settings, job = crawler.settings, crawler.settings["WEBMCP_JOB"]
        self._render = render
        self._config: Config = job.config
        self._login: Login = job.login
        self._night: date = job.night
        self._ever_had_tools: Callable[[str], bool] = job.ever_had_tools
        self._folder_scripts: Mapping[str, tuple[str, ...]] = job.folder_scripts
        self._memory = ScreenMemory(job.cache) if job.cache else None
        self._agent: str = settings["USER_AGENT"]
        self._routes: Routes = settings["WEBMCP_ROUTES"]
        self._politeness: Politeness = settings["WEBMCP_POLITENESS"]
        self._shutdown: Shutdown = settings["WEBMCP_SHUTDOWN"]
        unchecked = "--ignore-certificate-errors" in job.config.browser_args
        self._tls = client_context(job.config.ca_file, check=not unchecked)
        self._shared = SharedScripts()
        self._large_bodies = asyncio.Semaphore(_LARGE_BODIES_AT_ONCE)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        # The time before which each site that was lately asked for a page wants no other.
        self._not_before: dict[str, float] = {}

    def close(self) -> None:
        if self._memory:
            self._memory.close()

    async def visit(self, pending: PendingPage) -> VisitResult:
        """One page of a site at a time is screened and, if need be, opened."""
        slot = slot_of(pending.address)
        turn = (
            contextlib.nullcontext()
            if slot == LOOPBACK_SLOT
            else self._turns.setdefault(slot, asyncio.Lock())
        )
        site = site_of(pending.seed or pending.url)
        async with turn:
            outcome: VisitResult | Rendered = Rendered(why="known")
            if scripts := self._folder_scripts.get(pending.url):
                outcome = Rendered(why="sign", detail=f"{scripts[0]} in the folder may define tools")
            elif not self._ever_had_tools(site):
                pending, outcome = await self._screen(pending, site)
            if isinstance(outcome, VisitResult):
                page = outcome.page
                if not (page and page.screened and audit.drawn(site, self._night, self._config.audit_share)):
                    return outcome
                outcome = Rendered(why="audit")
            await self._wait_for_delay(slot)
            result = await self._render(pending)
            self._delay_next(slot, pending.address)
        return replace(result, page=result.page and replace(result.page, rendered=outcome))

    async def _screen(self, pending: PendingPage, site: str) -> tuple[PendingPage, VisitResult | Rendered]:
        """Tries again and tries other addresses, as the middlewares do for a page in the browser."""
        while not self._shutdown.requested:
            outcome = await self._try(pending, site)
            if isinstance(outcome, Rendered) or outcome.page is None:
                return pending, outcome
            if not (following := next_try(pending, outcome) or next_address(pending, outcome.page)):
                return pending, outcome
            pending = following
        return pending, VisitResult(None)

    async def _try(self, pending: PendingPage, site: str) -> VisitResult | Rendered:
        attempt = _Attempt(pending)
        try:
            clearance = await self._routes.clearance(pending.listed)
            client = Client(self._routes, clearance, self._tls, self._large_bodies)
            async with Fetcher(client, self._politeness, self._login, pending.listed, self._agent) as fetcher:
                if refusal := await fetcher.refusal(pending.address) or await self._politeness.wait_out_pause(
                    pending.address, lambda: self._shutdown.requested
                ):
                    raise Refused(refusal)
                await self._wait_for_delay(slot := slot_of(pending.address))
                if self._shutdown.requested:
                    return VisitResult(None)
                self._delay_next(slot, pending.address)
                earlier = self._memory.recall(site, pending.url) if self._memory else {}
                files = PageFiles(
                    fetcher,
                    self._shared,
                    earlier,
                    private=clearance.private,
                    budget=self._config.screen_bytes,
                    deadline=asyncio.get_running_loop().time() + self._config.timeout,
                )
                outcome = await self._read(attempt, files)
            if self._memory and files.kept != earlier:
                self._memory.keep(site, pending.url, files.kept)
            return outcome
        except Refused as refused:
            return attempt.ended(Shortfall(*refused.refusal))
        except NoRoute as failure:
            return attempt.unanswered(no_route=(failure.cause, str(failure)))
        except TimeoutError:
            return attempt.unanswered(seconds=self._config.timeout)
        except Exception as error:
            if not isinstance(error, REQUEST_ERRORS):
                logging.getLogger(__name__).exception("The screen failed on a page. Please report this.")
            # A browser mends certificate chains, keeps cookies between redirects and forgives bad HTTP.
            return Rendered(why="unread", detail=f"the page could not be read: {explain(error)}")

    async def _read(self, attempt: "_Attempt", files: PageFiles) -> VisitResult | Rendered:
        pending = attempt.pending
        wants_links = pending.depth < self._config.depth
        fetched = await files.document(pending.address, whole=wants_links)
        attempt.answer = answer = answer_of(fetched)
        if (seconds := walls.retry_after(answer, time.time())) is not None:
            self._politeness.pause(answer.url, seconds)
            self._politeness.pause(pending.address, seconds)
        if wall := walls.judge_answer(answer):
            return replace(attempt.ended(wall), retry_after=seconds)
        reading, content, links = await files.read_document(fetched, links=wants_links)
        del fetched  # Hundreds of pages may be waiting for their scripts.
        wall = walls.judge_content(content, pending.address, answer.url, has_tools=False)
        if error := walls.judge_status(answer.status):
            return attempt.ended(wall or error)
        if wall:
            # The next night has to see the wall again, not hear that nothing has changed.
            reading.validators = {}
        objection = await files.follow(answer.url, reading)
        # A page with tools is no wall, whatever it says.
        if objection and (objection.why == "sign" or not wall):
            return objection
        return attempt.ended(wall or _NO_SIGN, links)

    async def _wait_for_delay(self, slot: str) -> None:
        while not self._shutdown.requested and (left := self._not_before.get(slot, 0) - time.monotonic()) > 0:
            await asyncio.sleep(min(left, 0.5))

    def _delay_next(self, slot: str, url: str) -> None:
        if slot != LOOPBACK_SLOT:
            delay = max(self._config.delay, self._politeness.crawl_delay(url))
            until = self._not_before[slot] = time.monotonic() + delay
            asyncio.get_running_loop().call_later(delay, self._forget_delay, slot, until)

    def _forget_delay(self, slot: str, until: float) -> None:
        if self._not_before.get(slot) == until:
            del self._not_before[slot]


class _Attempt:
    """One try at a page, and its record if that ends without a browser."""

    def __init__(self, pending: PendingPage) -> None:
        self.pending = pending
        self.answer: Answer | None = None
        self._began = time.monotonic(), now()

    def unanswered(self, **facts: Any) -> VisitResult:
        navigation = Navigation(url=self.pending.address, earlier_faults=self.pending.faults, **facts)
        shortfall = page_status(VisitFacts(navigation=navigation))
        assert shortfall
        return self.ended(shortfall)

    def ended(self, shortfall: Shortfall, links: tuple[str, ...] = ()) -> VisitResult:
        pending, answer = self.pending, self.answer
        page = Page(
            url=pending.url,
            final_url=answer.url if answer else None,
            # A browser would have been given the page itself.
            http_status=(200 if answer.status == 304 else answer.status) if answer else None,
            status=shortfall.status,
            cause=shortfall.cause,
            reason=shortfall.reason,
            visited_at=self._began[1],
            duration_ms=round((time.monotonic() - self._began[0]) * 1000),
            seed=pending.seed,
            depth=pending.depth,
        )
        return VisitResult(page, links)
