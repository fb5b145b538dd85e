"""Which lists a scan may drive. Acting on a page is for sites that the user owns or may test."""

import asyncio
from collections.abc import Iterable

from webmcp_crawl.config.drive_plan import DrivePlan
from webmcp_crawl.config.model import Config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.network.routes import NoRoute, Routes, port_of
from webmcp_crawl.text.origins import host_of, is_loopback, site_of


def check_scope(plan: DrivePlan, urls: Iterable[str], config: Config) -> None:
    if plan.allow_writes and not plan.acts:
        raise UsageError("--allow-writes is for --probe and --explore. A plain scan holds nothing back.")
    if plan:
        # A loop of its own, which leaves the thread's state as Scrapy expects to find it.
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            runner.run(_check(plan, urls, Routes(config.browser_args, config.proxy, config.treat_as_public)))


def is_within(url: str, site_url: str) -> bool:
    try:
        return url.startswith(("http://", "https://")) and _site(url) == _site(site_url)
    except ValueError:
        return False


def _site(url: str) -> str:
    """Another port of this machine is another program."""
    return f"{site_of(url)}:{port_of(url)}" if is_loopback(host_of(url)) else site_of(url)


async def _check(plan: DrivePlan, urls: Iterable[str], routes: Routes) -> None:
    strict = "--journey" if plan.journey else "--allow-writes" if plan.allow_writes else None
    counted: dict[str, None] = {}
    for url in urls:
        site = _site(url)
        if site not in counted and (strict or not await _is_private(url, routes)):
            counted[site] = None
        if len(counted) > 1:
            rule = f"{strict} takes one site" if strict else "--probe and --explore take one public site"
            raise UsageError(f"{rule} a run, and this list has {' and '.join(counted)}. Scan each by itself.")


async def _is_private(url: str, routes: Routes) -> bool:
    try:
        return (await routes.clearance(url)).private
    except NoRoute:
        return False
