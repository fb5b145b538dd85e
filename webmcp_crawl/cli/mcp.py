"""`webmcp-crawl mcp`."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from webmcp_crawl.cli import options
from webmcp_crawl.config.load import load_config
from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.errors import UsageError
from webmcp_crawl.live.bridge.policy import read_policy
from webmcp_crawl.live.command_line import Cdp, Headed, run
from webmcp_crawl.live.logins import SiteLogin
from webmcp_crawl.live.session import Setup, read_target
from webmcp_crawl.text.visible import visible


def command(
    urls: Annotated[
        list[str] | None, Argument(metavar="URL", help="Pages to open, with their sites switched on.")
    ] = None,
    audit_log: Annotated[
        Path | None, Option("--audit-log", metavar="FILE", help="Append every action here, as JSON Lines.")
    ] = None,
    header: options.Header = None,
    storage_state: options.StorageState = None,
    journey: options.JourneyFile = None,
    headed: Headed = False,
    cdp: Cdp = None,
    browser: options.Browser = None,
    browser_arg: options.BrowserArg = None,
    timeout: options.Timeout = None,
    proxy: options.Proxy = None,
    ca_file: options.CaFile = None,
    config_file: Annotated[
        Path | None, Option("--config", metavar="FILE", help="Settings, with the agent's grants.")
    ] = None,
) -> None:
    """Serve the safe tools of open pages to an agent, over MCP on standard input and output."""
    try:
        from webmcp_crawl.live.bridge.start import run_bridge
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("mcp", "mcp_types", "pydantic", "anyio"):
            raise
        raise UsageError(
            "mcp needs the MCP SDK, version 2. Install it: pip install 'webmcp-crawl[live]'"
        ) from None
    # An agent can write to the folder that it works in, and a suppression there would open the firewall.
    named = config_file or Path(os.environ.get("WEBMCP_CRAWL_CONFIG") or os.devnull)
    config = load_config(
        named, browser=browser, browser_args=browser_arg, timeout=timeout, proxy=proxy, ca_file=ca_file
    )
    policy = read_policy(config.live)
    if audit_log:
        policy = replace(policy, audit_log=audit_log)
    targets = [read_target(url) for url in urls or ()]
    login = SiteLogin.read(targets, header, storage_state, journey)
    _log_to_standard_error()
    run(run_bridge(Setup(config, headed, cdp, login), policy, targets))


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(visible, Redactor().text(super().format(record)).split("\n")))


def _log_to_standard_error() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("webmcp_crawl").setLevel(logging.INFO)
