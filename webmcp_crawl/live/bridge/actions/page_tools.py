"""Calling a page's tool through the firewall."""

import re
from typing import Any

from webmcp_crawl.drive.arguments import check_arguments
from webmcp_crawl.drive.calling import Called, as_text, awaits_person, call_tool
from webmcp_crawl.drive.review import Review, is_grave
from webmcp_crawl.live.bridge.actions.acting import quote_for_user
from webmcp_crawl.live.bridge.actions.action import ActionResult, Turn
from webmcp_crawl.live.bridge.actions.navigation import arrived
from webmcp_crawl.live.bridge.consent import Denial, Refusal
from webmcp_crawl.live.bridge.guarded_tab import GuardedTab, Offer
from webmcp_crawl.live.bridge.policy import Permission
from webmcp_crawl.records.finding import Category
from webmcp_crawl.rules.calls.effects import is_harmless
from webmcp_crawl.rules.calls.verdicts import RESULT
from webmcp_crawl.text.origins import OPAQUE
from webmcp_crawl.text.visible import visible

_NAME = re.compile(r"tab-(\d{1,9})_.*", re.DOTALL)
_SHORT_RESULT = 2000
_UNKNOWN = "There is no such tool. List the tools again."


async def call_page_tool(turn: Turn, name: str, arguments: dict[str, Any]) -> ActionResult:
    if not (named := _NAME.fullmatch(name)) or int(named[1]) not in turn.tabs.open:
        raise Refusal(_UNKNOWN)
    guarded = turn.enter(int(named[1]))
    _, offer = await _offer(turn, guarded, name)
    check = await check_arguments(offer.tool, arguments)
    if check.problems:
        raise Refusal("The arguments do not fit the tool's schema.", "\n".join(check.problems))
    # The page may have changed the tool during that check, so it is judged again just before the call.
    review, latest = await _offer(turn, guarded, name)
    if latest.version != offer.version:
        raise Denial("Denied: the tool changed just now. List the tools again.")
    # Without a visible browser nobody can submit a form, so the bridge does it once the user has agreed.
    submit = awaits_person(offer.tool) and not turn.tabs.session.setup.attended
    _authorize(turn, guarded, offer, arguments, submit)
    turn.commit()
    tabs, document = turn.tabs, guarded.document
    called = await call_tool(
        guarded.tab,
        review,
        offer.version,
        arguments,
        tabs.seconds,
        submit=submit,
        longest=tabs.screening.reach,
    )
    guarded.observe([finding for finding in called.findings if finding.path != RESULT])
    if guarded.document != document:
        moved = await arrived(turn, guarded, "The call led to another page.")
        tabs.notices.append((moved.said, moved.quoted))
    caveat = [f"The arguments were not fully checked: {check.unchecked}."] if check.unchecked else []
    return _answer(turn, called, caveat)


async def _offer(turn: Turn, guarded: GuardedTab, name: str) -> tuple[Review, Offer]:
    verdict = await turn.tabs.judge(guarded)
    if withheld := verdict.withheld.get(name):
        raise Denial(f"Denied: this tool is withheld: {'; '.join(withheld.reasons)}.")
    if turn.tabs.state(guarded) == "off":
        raise Denial(f"Denied: the site of tab {guarded.id} is off. set_site asks the user to switch it on.")
    if name not in verdict.offers:
        raise Refusal(_UNKNOWN)
    return verdict.review, verdict.offers[name]


def _authorize(
    turn: Turn, guarded: GuardedTab, offer: Offer, arguments: dict[str, Any], submit: bool
) -> None:
    tool = offer.tool
    if is_harmless(tool) and not submit:
        return
    verb = "fill in and submit the form" if submit else "call"
    what = f"{verb} {visible(tool.name, 128)} with {quote_for_user(arguments)}"
    origins, subject = [tool.origin or OPAQUE], (guarded.document, offer.version)
    if submit and turn.tabs.policy.gives(Permission.CALL, origins[0], tool.name):
        # The site keeps submitting for a person, so the right to call is not enough.
        turn.consent.require(Permission.CLICK, origins, what, subject)
    else:
        turn.consent.require(Permission.CALL, origins, what, subject, tool.name)


def _answer(turn: Turn, called: Called, notes: list[str]) -> ActionResult:
    grave = [finding for finding in called.findings if is_grave(finding)]
    if effects := sorted({finding.rule for finding in grave if finding.path != RESULT}):
        notes.append(f"For what this call did ({', '.join(effects)}), the tool is withheld from now on.")
    result = called.result
    attacks = {each.rule for each in grave if each.path == RESULT and each.category is Category.POISONING}
    # Of a long text, such as a manual, the screening takes out the passages and leaves the rest.
    if attacks and len(as_text([result.output, result.error])) <= _SHORT_RESULT:
        notes.append(
            f"The call ended as {result.status}, but its result is withheld: {', '.join(sorted(attacks))}."
        )
        return ActionResult(" ".join(notes), failed=True)
    if result.status != "completed":
        ending = "timed out and was cancelled" if result.status == "timeout" else "failed"
        return ActionResult(
            " ".join([*notes, f"The call {ending}."]), result.error, failed=True, from_tool=True
        )
    output = turn.tabs.session.redactor.data(result.output)
    failed = isinstance(output, dict) and output.get("isError") is True
    return ActionResult(" ".join(notes), _text_of(output), failed=failed, from_tool=True)


def _text_of(output: Any) -> str:
    """Many pages answer in MCP's own shape, whose wrapping is no use inside a text."""
    match output:
        case {"content": [{"type": "text", "text": str(text)}], **rest} if rest.keys() <= {"isError"}:
            return text
    return as_text(output, indent=1)
