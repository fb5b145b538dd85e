"""Calling a tool, and seeing what the call did."""

import asyncio
import contextlib
import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from playwright.async_api import Error as BrowserError
from playwright.async_api import Page as BrowserPage

from webmcp_crawl.capture.calls import CallResult
from webmcp_crawl.capture.page_capture import PageCapture
from webmcp_crawl.capture.scripts import script
from webmcp_crawl.drive.arguments import check_result
from webmcp_crawl.drive.review import Review
from webmcp_crawl.drive.tab import Tab
from webmcp_crawl.drive.traffic import Exchange, Message
from webmcp_crawl.records.call import DrivenCall, SentRequest
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.calls.verdicts import RESULT as RESULT
from webmcp_crawl.rules.calls.verdicts import answer_hits, call_hits, parsed
from webmcp_crawl.rules.engine import draft_finding
from webmcp_crawl.rules.fingerprint import Fingerprints
from webmcp_crawl.rules.rule import Hit, Rule
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import origin_of
from webmcp_crawl.text.visible import escaped

# A tool can answer first and send afterwards; and one request can lead to the next.
_LINGER_SECONDS = 0.3
_LONGEST_LINGER = 2.0
_POLL = 0.05


@dataclass(frozen=True, slots=True)
class Called:
    """One call with its effects. The page's text in `result`, `exchanges` and `messages` is not redacted."""

    result: CallResult
    duration_ms: int
    exchanges: tuple[Exchange, ...]
    messages: tuple[Message, ...]
    findings: tuple[Finding, ...]
    record: DrivenCall


def awaits_person(tool: Tool) -> bool:
    """Whether a call only fills in a form, and ends when someone submits it."""
    return tool.api == "declarative" and not tool.annotations.get("autosubmit")


def as_text(output: Any, indent: int | None = None) -> str:
    return output if isinstance(output, str) else json.dumps(output, ensure_ascii=False, indent=indent)


def clipped(result: CallResult, longest: int) -> CallResult:
    """A page can return megabytes, and the rules and the redactor would read them all."""
    text = as_text(result.output)
    output = shorten(text, longest + 1) if len(text) > longest else result.output
    return replace(result, output=output, error=result.error and shorten(result.error, longest))


async def call_tool(
    tab: Tab,
    review: Review,
    version: int,
    arguments: dict[str, Any],
    seconds: float,
    *,
    submit: bool = False,
    longest: int | None = None,
) -> Called:
    """`submit` stands in for the person that a form waits for. A result is cut at `longest` characters."""
    tool, traffic = review.page.tools[version], tab.traffic
    earlier, mark, started = {each.endpoint for each in traffic.exchanges}, traffic.mark(), time.monotonic()
    result = await invoke(tab.page, tab.capture, tool, version, arguments, seconds, submit=submit)
    duration_ms = round((time.monotonic() - started) * 1000)
    result = clipped(result, longest) if longest else result
    await _linger(tab, mark)
    await tab.learn_cookies()
    caused = tuple(each for each in traffic.exchanges if each.id > mark)
    requests = [each.record(routine=each.endpoint in earlier) for each in caused]
    record = await describe_call(tool, version, arguments, result, duration_ms, requests)
    messages = tuple(each for each in traffic.messages if each.id > mark)
    findings = findings_of(tab, review, version, call_hits(tool, record))
    return Called(result, duration_ms, caused, messages, findings, record)


async def invoke(
    page: BrowserPage,
    capture: PageCapture,
    tool: Tool,
    version: int,
    arguments: dict[str, Any],
    seconds: float,
    *,
    submit: bool,
) -> CallResult:
    submitter = asyncio.ensure_future(_submit(page, tool)) if submit and awaits_person(tool) else None
    try:
        return await capture.invoke(version, arguments, seconds)
    finally:
        if submitter:
            submitter.cancel()


async def describe_call(
    tool: Tool,
    version: int,
    arguments: dict[str, Any],
    result: CallResult,
    duration_ms: int,
    requests: Sequence[SentRequest],
) -> DrivenCall:
    """The call in full. It is not yet cut or redacted."""
    text = "" if result.output is None else as_text(result.output)
    return DrivenCall(
        tool=tool.name,
        version=version,
        arguments=arguments,
        status=result.status,
        result=text,
        error=result.error,
        schema_problems=await check_result(tool, parsed(text)) if result.status == "completed" else (),
        duration_ms=duration_ms,
        requests=tuple(requests),
    )


def result_hits(result: CallResult) -> Iterator[tuple[Rule[Any], Hit]]:
    return answer_hits(as_text(result.output), result.error)


def findings_of(
    tab: Tab, review: Review, version: int, hits: Iterable[tuple[Rule[Any], Hit]]
) -> tuple[Finding, ...]:
    """Hits on a call as findings, the worst first, under the user's overrides and suppressions."""
    fingerprints, findings = Fingerprints(review.page, {}), []
    for rule, hit in {(rule.id, hit): (rule, hit) for rule, hit in hits}.values():
        message, evidence = (escaped(tab.redactor.text(text), 1000) for text in (hit.message, hit.evidence))
        finding = replace(draft_finding(review.page, rule, hit, version), message=message, evidence=evidence)
        findings.append(tab.judge.settle(replace(finding, fingerprint=fingerprints.of(finding, hit.key))))
    return tuple(sorted(findings, key=lambda finding: -finding.severity.rank))


async def _submit(page: BrowserPage, tool: Tool) -> None:
    while True:
        await asyncio.sleep(_POLL)
        for frame in page.frames:
            with contextlib.suppress(BrowserError):
                is_its = frame.url.startswith("about:") or origin_of(frame.url) == tool.origin
                if is_its and await frame.evaluate(script("drive/submit_form"), tool.name):
                    return


async def _linger(tab: Tab, mark: int) -> None:
    deadline, seen = time.monotonic() + _LONGEST_LINGER, 0
    while time.monotonic() < deadline:
        await asyncio.sleep(_LINGER_SECONDS)
        caused = [each for each in tab.traffic.exchanges if each.id > mark]
        if len(caused) == seen and all(each.outcome != "pending" for each in caused):
            return
        seen = len(caused)
