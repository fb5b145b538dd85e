"""A browser of our own, or a share of the user's."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from playwright.async_api import Browser, BrowserContext, Dialog, ProxySettings
from playwright.async_api import Error as BrowserError
from playwright.async_api import Page as BrowserPage

from webmcp_crawl.browser.launch import Launch, open_browser, warn_unsandboxed
from webmcp_crawl.config.model import Config
from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.drive.tab import Tab
from webmcp_crawl.errors import UsageError
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.network.routes import NoRoute, Routes
from webmcp_crawl.targets.target import Target
from webmcp_crawl.targets.urls import listed_url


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
        self._judge, self._no_sandbox = judge, no_sandbox
        self._tabs: dict[BrowserPage, Tab] = {}
        # With no listener, Playwright dismisses every dialog, also those in the user's own tabs.
        context.on("dialog", self._dialog)

    @property
    def tabs(self) -> list[Tab]:
        return list(self._tabs.values())

    async def new_tab(self) -> Tab:
        return await self.adopt(await self.context.new_page())

    async def adopt(self, page: BrowserPage) -> Tab:
        tab = self._tabs[page] = await Tab.attach(page, self._judge, self.redactor)
        tab.before_load = self._check_sandbox
        page.on("close", lambda _: self._forget(page))
        return tab

    async def start_afresh(self) -> None:
        """Close the tabs, and drop cookies and storage unless they are the user's."""
        await self.close_tabs()
        if self.setup.cdp is None:
            await self.context.close()
            self.context = await _new_context(self.browser, self.setup)
            self.context.on("dialog", self._dialog)

    async def close_tabs(self) -> None:
        for tab in self.tabs:
            await tab.close()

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
        with contextlib.suppress(BrowserError):
            if tab:
                await tab.dialogs.opened(dialog, leave_open=self.setup.attended)
            elif not self.setup.attended:
                await dialog.dismiss()


async def _new_context(browser: Browser, setup: Setup) -> BrowserContext:
    return await browser.new_context(
        no_viewport=setup.headed, proxy=setup.guard, accept_downloads=setup.downloads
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
