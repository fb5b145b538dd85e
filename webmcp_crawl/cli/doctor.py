"""`webmcp-crawl doctor`."""

import asyncio
import platform
from importlib.metadata import version

from playwright.async_api import async_playwright

from webmcp_crawl.browser.capacity import capacity
from webmcp_crawl.browser.find import find_browsers
from webmcp_crawl.browser.launch import Launch, self_check_error, start_browser
from webmcp_crawl.browser.self_check import self_check
from webmcp_crawl.cli import options
from webmcp_crawl.config.load import load_config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.version import VERSION
from webmcp_crawl.rules.registry import all_rules, rules_version
from webmcp_crawl.rules.text.encoder import prepared_folder


def command(
    browser: options.Browser = None,
    browser_arg: options.BrowserArg = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Check the set-up: versions, the browser, its sandbox, and that it reports WebMCP tools."""
    config = load_config(config_file, browser=browser, browser_args=browser_arg)
    _row("webmcp-crawl", f"{VERSION}, with {len(all_rules())} rules ({rules_version()})")
    missing = "the built-in scorer alone. To add the text model, run: webmcp-crawl setup"
    _row("Judge of text", f"the encoder in {folder}" if (folder := prepared_folder()) else missing)
    _row("Python", platform.python_version())
    for package in ("Scrapy", "scrapy-playwright", "Playwright"):
        _row(package, version(package))
    room = capacity()
    _row(
        "Pages at once",
        f"{config.concurrency or room.pages} ({room.cores:g} cores, {room.memory / 2**30:.1f} GiB free)",
    )
    asyncio.run(_check_browsers(Launch(config.browser, config.browser_args, crawling=True)))
    print("\nReady to scan.")


def _row(name: str, value: str) -> None:
    print(f"{name:<18} {value}", flush=True)


async def _check_browsers(launch: Launch) -> None:
    """Try the browsers in the order that a scan would, up to the first that works."""
    errors = []
    candidates = find_browsers(launch.executable)
    playwright = await async_playwright().start()
    try:
        for executable in candidates:
            try:
                started = await start_browser(playwright, launch, executable)
            except UsageError as error:
                _row("Chromium", f"{executable} did not start")
                errors.append(error)
                continue
            _row("Chromium", f"{started.browser.version} at {executable}")
            _row("Sandbox", f"OFF: {started.unsandboxed}" if started.unsandboxed else "on")
            check = await self_check(started.browser)
            for name, seen in (("top frame", check.top_frame), ("cross-site frame", check.cross_site_frame)):
                _row("Self-check", f"tool in the {name}: {'reported' if seen else 'NOT REPORTED'}")
            if check.passed:
                return
            errors.append(self_check_error(str(executable), check))
    finally:
        await playwright.stop()
    raise errors[0]
