"""A browser of our own, or a share of the user's."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from functools import partial

from playwright.async_api import Browser, BrowserContext, Dialog, ProxySettings
from playwright.async_api import Error as BrowserError
from playwright.async_api import Page as BrowserPage

from webmcp_crawl.browser.launch import Launch, open_browser, warn_unsandboxed
from webmcp_crawl.capture.walls import judge_login
from webmcp_crawl.config.model import Config
from webmcp_crawl.drive.journey import SHORTEST_PASSWORD, Journey
from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.drive.tab import Tab
from webmcp_crawl.errors import UsageError
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.live.logins import SiteLogin
from webmcp_crawl.network.routes import NoRoute, Routes
from webmcp_crawl.records.page import Page
from webmcp_crawl.targets.target import Target
from webmcp_crawl.targets.urls import listed_url

# A journey gets this long to answer a dialog itself.
_JOURNEYS_TURN_SECONDS = 0.2


def read_target(text: str) -> Target:
    try:
        return listed_url(text)
    except ValueError as error:
        raise UsageError(f"Cannot open that URL: {error}. Give an http or https address.") from None


@dataclass(frozen=True, slots=True)
class Setup:
    """What every live command is told about the browser."""

    config: Config
    headed: bool = False
    cdp: str | None = None
    login: SiteLogin = field(default_factory=SiteLogin)
    # These two apply only to a browser of our own.
    guard: ProxySettings | None = None
    downloads: bool = False

    def __post_init__(self) -> None:
        if self.cdp and self.config.proxy:
            raise UsageError(
                "A proxy cannot be set in a running browser. Start Chrome with --proxy-server instead."
            )
        if self.cdp and self.config.ca_file:
            raise UsageError("A running browser cannot take --ca-file. Add the certificate in its settings.")
        if self.cdp and (self.login.journey or self.login.given.state):
            raise UsageError(
                "--storage-state and --journey would change the logins of your running browser. "
                "Sign in there, or leave out --cdp."
            )

    @property
    def attended(self) -> bool:
        """Whether a person can see the page, and so answer its dialogs and submit its forms."""
        return self.headed or self.cdp is not None


class LiveSession:
    """Makes tabs, and closes only those. The user's own are never attached to."""

    def __init__(
        self, setup: Setup, browser: Browser, context: BrowserContext, judge: Judge, no_sandbox: str | None
    ) -> None:
        self.setup, self.browser, self.context = setup, browser, context
        self.redactor = Redactor()
        # Why the sandbox is off, once a public site has been opened without it.
        self.unsandboxed: str | None = None
        self.judge, self._no_sandbox = judge, no_sandbox
        self._tabs: dict[BrowserPage, Tab] = {}
        self._secrets: list[str] = []
        self._keep_secret(setup.login.given.tokens())
        self._journey = Journey(setup.login.journey) if setup.login.journey else None
        self._journey_failure: str | None = None
        # With no listener, Playwright dismisses every dialog, also those in the user's own tabs.
        context.on("dialog", self._dialog)

    @property
    def tabs(self) -> list[Tab]:
        return list(self._tabs.values())

    async def new_tab(self) -> Tab:
        return await self.adopt(await self.context.new_page())

    async def adopt(self, page: BrowserPage) -> Tab:
        steering = self.setup.login if self.setup.login.given.headers else None
        tab = self._tabs[page] = await Tab.attach(page, self.judge, self.redactor, steering)
        tab.before_load, tab.secrets = partial(self._before_load, tab), self._secrets
        page.on("close", lambda _: self._forget(page))
        return tab

    async def visit(self, tab: Tab, target: Target) -> str | None:
        """Load the page, take any journey, and wait for tools. Returns the journey's failure."""
        if not (self._journey and self._journey.due):
            await tab.visit(target, self.setup.config.timeout)
            return None
        await tab.load(target, self.setup.config.timeout)
        return await self.take_journey(tab)

    async def take_journey(self, tab: Tab) -> str | None:
        """Run the journey, if one is due, in a tab that is loading. Returns why it failed, if it did."""
        if not (self._journey and self._journey.due):
            return None
        seconds = self.setup.config.timeout
        settle = partial(tab.capture.settle, seconds)
        await settle(wait=0)
        try:
            self._journey_failure = await self._journey.take(tab.page, tab.url, seconds, settle)
        finally:
            self._keep_secret(self._journey.secrets())
        return self._journey_failure

    def with_status(self, tab: Tab, page: Page) -> Page:
        """The tab's record, which is not `ok` if the journey failed, or it shows an error or a login."""
        if self._journey_failure:
            return replace(page, status="partial", cause="journey", reason=self._journey_failure)
        # A person may well have gone on to a login page after seeing the tools.
        if page.tools:
            return page
        if (page.http_status or 0) >= 400:
            return replace(page, status="failed", cause="http", reason=f"HTTP {page.http_status}")
        if wall := judge_login(tab.capture.content, tab.url, tab.page.url, has_tools=False):
            return replace(page, status=wall.status, cause=wall.cause, reason=wall.reason)
        return page

    async def start_afresh(self) -> None:
        """Close the tabs, and drop cookies and storage unless they are the user's."""
        await self.close_tabs()
        if self.setup.cdp is None:
            await self.context.close()
            self.context = await _new_context(self.browser, self.setup)
            self.context.on("dialog", self._dialog)
            self._journey = Journey(self.setup.login.journey) if self.setup.login.journey else None
            self._journey_failure = None

    async def close_tabs(self) -> None:
        for tab in self.tabs:
            await tab.close()

    def _keep_secret(self, secrets: list[str]) -> None:
        self._secrets += set(secrets).difference(self._secrets)
        self.redactor.learn(secrets, SHORTEST_PASSWORD)

    async def _before_load(self, tab: Tab, url: str) -> None:
        if self._journey and tab.page.url == "about:blank":
            await self._journey.prepare(tab.page)
        await self._check_sandbox(url)

    async def _check_sandbox(self, url: str) -> None:
        if self._no_sandbox is None or self.unsandboxed:
            return
        config = self.setup.config
        try:
            routes = Routes(config.browser_args, treat_as_public=config.treat_as_public)
            public = not (await routes.clearance(url)).private
        except NoRoute:
            # A proxy may know a name that this machine does not.
            public = config.proxy is not None
        if public:
            self.unsandboxed = self._no_sandbox
            warn_unsandboxed(self.unsandboxed)

    def _forget(self, page: BrowserPage) -> None:
        self._tabs.pop(page, None)

    async def _dialog(self, dialog: Dialog) -> None:
        tab = self._tabs.get(dialog.page) if dialog.page else None
        if self._journey and self._journey.due:
            await asyncio.sleep(_JOURNEYS_TURN_SECONDS)
        with contextlib.suppress(BrowserError):
            if tab:
                await tab.dialogs.opened(dialog, leave_open=self.setup.attended)
            elif not self.setup.attended:
                await dialog.dismiss()


async def _new_context(browser: Browser, setup: Setup) -> BrowserContext:
    return await browser.new_context(
        no_viewport=setup.headed,
        proxy=setup.guard,
        accept_downloads=setup.downloads,
        storage_state=setup.login.state(),
        base_url=next(iter(setup.login.listed), None),
    )


@contextlib.asynccontextmanager
async def open_session(setup: Setup) -> AsyncIterator[LiveSession]:
    config = setup.config
    judge = Judge(config)
    launch = Launch(
        executable=config.browser,
        args=config.browser_args,
        proxy=config.proxy,
        headed=setup.headed,
        cdp=setup.cdp,
        ca_file=config.ca_file,
    )
    async with open_browser(launch) as (browser, no_sandbox):
        # The point of attaching is the user's own profile, where they are signed in.
        context = browser.contexts[0] if setup.cdp else await _new_context(browser, setup)
        session = LiveSession(setup, browser, context, judge, no_sandbox)
        try:
            yield session
        finally:
            await session.close_tabs()
