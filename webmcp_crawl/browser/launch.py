"""Starting a Chromium that has passed the self-check."""

import contextlib
import os
import sys
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.async_api import Browser, Error, Playwright, ProxySettings, async_playwright

from webmcp_crawl.browser.find import HOW_TO_GET_ONE, find_browsers
from webmcp_crawl.browser.self_check import SelfCheck, self_check
from webmcp_crawl.browser.sharing import start_sharing
from webmcp_crawl.browser.switches import switches
from webmcp_crawl.browser.trust import environment_trusting
from webmcp_crawl.errors import UsageError
from webmcp_crawl.text.masking import shorten


@dataclass(frozen=True, slots=True)
class Launch:
    executable: Path | None = None
    args: tuple[str, ...] = ()
    proxy: str | None = None
    headed: bool = False
    # Attach to a running browser here, and start none.
    cdp: str | None = None
    # Tuned and locked down for a crawl, whose contexts each bring a guard.
    crawling: bool = False
    # For a crawl that holds back writes.
    holding: bool = False
    # For a crawl with a journey, which may sign in through a popup.
    popups: bool = False
    ca_file: Path | None = None

    @property
    def only_watching(self) -> bool:
        """Whether no page is driven. Code that drives one counts on Playwright hearing of everything."""
        return self.crawling and not (self.holding or self.popups)


@dataclass(frozen=True, slots=True)
class Started:
    browser: Browser
    executable: Path
    # Why Chromium's sandbox is off; None if it is on.
    unsandboxed: str | None


def _first_line(error: Error) -> str:
    complaints = [line.partition("[err]")[2] for line in error.message.splitlines() if "[err]" in line]
    return shorten((complaints[-1] if complaints else error.message.partition("\n")[0]).strip(), 300)


def _proxy(url: str) -> ProxySettings:
    parts = urlsplit(url)
    server = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return {
        "server": server,
        "username": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
    }


async def start_browser(playwright: Playwright, launch: Launch, executable: Path) -> Started:
    """Start one browser, in its sandbox wherever that can be had."""

    async def attempt(sandbox: bool) -> Browser:
        start = partial(start_at, sandbox=sandbox)
        return await (start_sharing(executable, start) if launch.only_watching else start(executable))

    async def start_at(path: Path, sandbox: bool) -> Browser:
        return await playwright.chromium.launch(
            executable_path=path,
            args=switches(
                launch.args, crawling=launch.crawling, holding=launch.holding, popups=launch.popups
            ),
            ignore_default_args=["--disable-popup-blocking", "--disable-ipc-flooding-protection"],
            env=environment_trusting(launch.ca_file) if launch.ca_file else None,
            headless=not launch.headed,
            chromium_sandbox=sandbox,
            proxy=_proxy(launch.proxy) if launch.proxy and not launch.crawling else None,
            # The command decides when to stop, and closes the browser itself.
            handle_sigint=False,
            timeout=60_000,
        )

    if odd := next((argument for argument in launch.args if not argument.startswith("-")), None):
        raise UsageError(f"--browser-arg {odd} is not a switch. Write it as --browser-arg=--name=value.")
    unsandboxed = None
    if "--no-sandbox" in launch.args:
        unsandboxed = "--no-sandbox was given"
    elif hasattr(os, "geteuid") and os.geteuid() == 0:
        unsandboxed = "Chromium has no sandbox for root; scan as another user"
    try:
        if unsandboxed is None:
            try:
                return Started(await attempt(True), executable, None)
            except Error as error:
                if (
                    "sandbox" not in error.message.rpartition("<launched>")[2].lower()
                    and "sandboxing failed" not in error.message
                ):
                    raise
                unsandboxed = "this system denies it user namespaces; allow them, or install chromium-sandbox"
        return Started(await attempt(False), executable, unsandboxed)
    except Error as error:
        advice = (
            "--headed needs a display."
            if launch.headed and "XServer" in error.message.replace(" ", "")
            else HOW_TO_GET_ONE
        )
        raise UsageError(f"The browser {executable} did not start: {_first_line(error)}\n{advice}") from None


def warn_unsandboxed(why: str) -> None:
    print(f"warning: public sites are being opened without Chromium's sandbox: {why}.", file=sys.stderr)


def self_check_error(browser: str, check: SelfCheck, advice: str = HOW_TO_GET_ONE) -> UsageError:
    return UsageError(
        f"The browser {browser} failed the WebMCP self-check: {check.failure}. "
        f"With it, every site would look clean.\n{advice}"
    )


async def start_checked(playwright: Playwright, launch: Launch) -> Started:
    """The first of this machine's browsers that starts and passes the self-check."""
    errors = []
    for executable in find_browsers(launch.executable, headed=launch.headed):
        try:
            started = await start_browser(playwright, launch, executable)
        except UsageError as error:
            errors.append(error)
            continue
        check = await self_check(started.browser)
        if check.passed:
            return started
        errors.append(self_check_error(f"{executable} ({started.browser.version})", check))
        await started.browser.close()
    raise errors[0]


async def _attach(playwright: Playwright, address: str) -> Browser:
    how = "Start Chrome with --remote-debugging-port=9222 --user-data-dir=DIR --enable-features=WebMCP."
    try:
        browser = await playwright.chromium.connect_over_cdp(address, no_defaults=True, timeout=20_000)
    except Error as error:
        raise UsageError(f"No browser answers at {address}: {_first_line(error)}\n{how}") from None
    if not (check := await self_check(browser)).passed:
        raise self_check_error(f"at {address}", check, how)
    return browser


@contextlib.asynccontextmanager
async def open_browser(launch: Launch) -> AsyncIterator[tuple[Browser, str | None]]:
    """A self-checked browser, and why its sandbox is off, if it is.

    One that was attached to is left running, with its tabs.
    """
    playwright = await async_playwright().start()
    try:
        if launch.cdp:
            yield await _attach(playwright, launch.cdp), None
        else:
            started = await start_checked(playwright, launch)
            yield started.browser, started.unsandboxed
    finally:
        await playwright.stop()  # This closes the browsers that it started, and only those.
