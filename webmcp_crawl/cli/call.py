"""`webmcp-crawl call`."""

import json
import sys
from dataclasses import dataclass, replace
from typing import Annotated, Any

from typer import Argument, Exit, Option

from webmcp_crawl.cli import options
from webmcp_crawl.config.load import load_config
from webmcp_crawl.drive.arguments import check_arguments, parse_arguments
from webmcp_crawl.drive.calling import awaits_person, call_tool
from webmcp_crawl.drive.review import Review, is_grave
from webmcp_crawl.drive.tab import Unreachable
from webmcp_crawl.errors import UsageError
from webmcp_crawl.live.call_report import call_record, print_call
from webmcp_crawl.live.choosing import AmbiguousTool, NoSuchTool, choose_tool
from webmcp_crawl.live.command_line import INCOMPLETE, Cdp, Headed, run
from webmcp_crawl.live.logins import SiteLogin
from webmcp_crawl.live.session import Setup, open_session, read_target
from webmcp_crawl.live.terminal import Terminal, finding_lines, user_agrees
from webmcp_crawl.reports.console import while_read
from webmcp_crawl.rules.calls.effects import is_harmless, is_read_only
from webmcp_crawl.targets.target import Target
from webmcp_crawl.text.visible import visible


@dataclass(frozen=True, slots=True)
class _Request:
    target: Target
    tool: str
    arguments: dict[str, Any]
    origin: str | None
    confirmed: bool
    submit: bool


def command(
    url: Annotated[str, Argument(metavar="URL", help="The page to open.")],
    tool: Annotated[str, Argument(metavar="TOOL", help="The name of the tool to call.")],
    args: Annotated[str, Option("--args", metavar="JSON", help="The arguments, as a JSON object.")] = "{}",
    origin: Annotated[
        str | None,
        Option("--origin", metavar="ORIGIN", help="Which frame's tool: an origin, host or frame id."),
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Call a tool that is not read-only, unasked.")] = False,
    submit: Annotated[bool, Option("--submit", help="Submit a form that waits for a person.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the result and its effects as JSON.")] = False,
    fail_on: options.FailOn = None,
    header: options.Header = None,
    storage_state: options.StorageState = None,
    journey: options.JourneyFile = None,
    headed: Headed = False,
    cdp: Cdp = None,
    browser: options.Browser = None,
    browser_arg: options.BrowserArg = None,
    timeout: Annotated[
        float | None,
        Option(
            "--timeout",
            metavar="SECONDS",
            help="For the page, and again for the call.",
            rich_help_panel="Browser",
        ),
    ] = None,
    proxy: options.Proxy = None,
    ca_file: options.CaFile = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Call one tool as an agent would, and show what the call did."""
    try:
        arguments = parse_arguments(args)
    except ValueError as error:
        raise UsageError(f"""--args is {error}. Write it like this: --args '{{"query": "tea"}}'""") from None
    config = load_config(
        config_file,
        fail_on=fail_on,
        browser=browser,
        browser_args=browser_arg,
        timeout=timeout,
        proxy=proxy,
        ca_file=ca_file,
    )
    request = _Request(read_target(url), tool, arguments, origin, yes, submit)
    login = SiteLogin.read([request.target], header, storage_state, journey)
    raise Exit(run(_call(Setup(config, headed, cdp, login), request, as_json)))


async def _call(setup: Setup, request: _Request, as_json: bool) -> int:
    config = setup.config
    async with open_session(setup) as session:
        tab = await session.new_tab()
        if failure := await session.visit(tab, request.target):
            raise Unreachable(failure)
        review = await tab.review()
        version = _choose(replace(review, page=session.with_status(tab, review.page)), request)
        tool = review.page.tools[version]
        await _check(review, version, request)
        doubted = any(is_grave(each) and each.rule == "readonly-mismatch" for each in review.about(tool))
        if not request.confirmed and (doubted or not is_harmless(tool)):
            await _confirm(review, version)
        if awaits_person(tool) and not request.submit:
            advice = (
                "Submit it in the browser"
                if setup.attended
                else "Nobody can see it; add --submit or --headed"
            )
            Terminal(stderr=True).say(f"This form waits for a person to submit it. {advice}.", "yellow")
        called = await call_tool(
            tab, review, version, request.arguments, config.timeout, submit=request.submit
        )
        after = await tab.review()
    # A call can also change the page's other tools.
    known = {finding.fingerprint for finding in review.findings} - {f.fingerprint for f in review.about(tool)}
    standing = [finding for finding in after.findings if finding.fingerprint not in known]
    findings = [finding for finding in (*called.findings, *standing) if config.shows(finding)]
    record = call_record(tool, request.arguments, called, findings, session.redactor)
    if as_json:
        with while_read():
            print(json.dumps(record))
    else:
        print_call(record, findings)
    return INCOMPLETE if called.result.status != "completed" else int(any(map(config.fails_gate, findings)))


def _choose(review: Review, request: _Request) -> int:
    try:
        return choose_tool(review, request.tool, request.origin)
    except NoSuchTool as error:
        advice = " Pick one with --origin." if isinstance(error, AmbiguousTool) else ""
        raise UsageError(visible(f"{error}{advice}")) from None


async def _check(review: Review, version: int, request: _Request) -> None:
    check = await check_arguments(review.page.tools[version], request.arguments)
    if check.problems:
        lines = (f"  {visible(problem, 600)}" for problem in check.problems)
        raise UsageError("\n".join([f"--args does not fit the schema of {request.tool}:", *lines]))
    if check.unchecked:
        Terminal(stderr=True).say(f"The arguments were not fully checked: {check.unchecked}.", "yellow")


async def _confirm(review: Review, version: int) -> None:
    tool = review.page.tools[version]
    why = "is marked read-only but seems to write" if is_read_only(tool) else "is not read-only"
    if not sys.stdin or not sys.stdin.isatty():
        raise UsageError(
            f"{visible(tool.name, 128)} {why}, and there is no terminal to ask on. Add --yes to call it."
        )
    terminal = Terminal(stderr=True)
    terminal.say(f"{tool.name[:128]} at {tool.origin} {why}.", "bold")
    terminal.say(f"  {tool.description}", limit=600)
    for finding in filter(is_grave, review.about(tool)):
        terminal.lines(finding_lines(finding), indent=2)
    if not await user_agrees("Call it?"):
        raise UsageError("The tool was not called.")
