"""Putting the bridge together."""

import contextlib
import logging
from collections.abc import Sequence
from dataclasses import replace

from webmcp_crawl.drive.tab import Unreachable
from webmcp_crawl.errors import UsageError
from webmcp_crawl.live.bridge.audit import AuditLog
from webmcp_crawl.live.bridge.guarded_tab import GuardedTab
from webmcp_crawl.live.bridge.perimeter import Perimeter
from webmcp_crawl.live.bridge.policy import Permission, Policy
from webmcp_crawl.live.bridge.server import BridgeServer
from webmcp_crawl.live.bridge.tabs import Tabs
from webmcp_crawl.live.session import Setup, open_session
from webmcp_crawl.network.guard import Guard
from webmcp_crawl.network.routes import Routes
from webmcp_crawl.targets.target import Target

logger = logging.getLogger(__name__)


async def run_bridge(setup: Setup, policy: Policy, targets: Sequence[Target]) -> None:
    config = setup.config
    if unlisted := next((target.url for target in targets if not policy.allows_site(target.url)), None):
        raise UsageError(f"{unlisted} is not in [live] allowed_sites. Add it there, or leave it out.")
    routes = Routes(config.browser_args, config.proxy, config.treat_as_public)
    # The user's own browser has been to public sites already.
    perimeter = Perimeter(policy, routes, exposed=setup.cdp is not None)
    downloads = any(Permission.DOWNLOAD in grant.allow for grant in policy.grants)
    async with (
        Guard(routes, perimeter.clearance) as guard,
        open_session(replace(setup, guard=guard.settings, downloads=downloads)) as session,
    ):
        with contextlib.closing(AuditLog(policy.audit_log, session.redactor)) as audit:
            tabs = Tabs(session, policy, perimeter, audit)
            await tabs.start()
            for url in (url for target in targets for url in (target.url, *target.fallbacks)):
                perimeter.name(url)
                tabs.switches.set(url, None, "always")
            audit.start([target.url for target in targets])
            logger.info("Serving MCP on standard input and output. Audit log: %s", audit.path)
            blank = [(await tabs.new(), target) for target in targets]
            await BridgeServer(tabs, _load(tabs, blank)).serve()


async def _load(tabs: Tabs, blank: Sequence[tuple[GuardedTab, Target]]) -> None:
    """This runs in the background, because an MCP client waits only briefly for the server's first reply."""
    for guarded, target in blank:
        try:
            if failure := await tabs.session.visit(guarded.tab, target):
                logger.warning("%s", failure)
                tabs.notices.append((f"The user's journey failed in tab {guarded.id}.", failure))
        except Unreachable as error:
            logger.warning("%s", error)
            tabs.notices.append((f"Tab {guarded.id} did not load.", str(error)))
