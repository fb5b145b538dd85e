"""What the rules say of one call."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from webmcp_crawl.records.call import DrivenCall
from webmcp_crawl.records.finding import Confidence, Severity
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.calls import effects
from webmcp_crawl.rules.exfiltration_endpoint import exfiltration_endpoint
from webmcp_crawl.rules.failed_call import failed_call
from webmcp_crawl.rules.invalid_schema import invalid_schema
from webmcp_crawl.rules.readonly_mismatch import readonly_mismatch
from webmcp_crawl.rules.rule import Hit, PageView, Rule
from webmcp_crawl.rules.size_budget import oversized_result, size_budget
from webmcp_crawl.rules.text.output import lint_text
from webmcp_crawl.rules.undeclared_data_flow import undeclared_data_flow
from webmcp_crawl.rules.unreviewed_tool import failure, unreviewed_tool
from webmcp_crawl.text import deep_json
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.origins import site_of

RESULT = "result"


def judge_calls(page: Page) -> list[tuple[Rule[Any], Hit, int]]:
    """Each hit with its tool's version."""
    found: list[tuple[Rule[Any], Hit, int]] = []
    for call in page.calls:
        if call.version in range(len(page.tools)):
            try:
                hits = call_hits(page.tools[call.version], call)
                found += ((*each, call.version) for each in hits if _stands(page, call.version, each[1]))
            except Exception as error:
                found.append((unreviewed_tool, failure(failed_call, error), call.version))
    return found


def _stands(page: Page, version: int, hit: Hit) -> bool:
    """An argument that goes to another site is `undeclared-data-flow`, which knows analytics and own APIs.

    Where that rule objects, it is graver still from a read-only tool, which is called without asking.
    """
    if hit.path != "arguments":
        return True
    flow = version, site_of(hit.evidence.partition(" ")[2])
    flows = undeclared_data_flow.check(PageView(page, None, lambda _: ()))
    return hit.severity is Severity.HIGH and any(
        (each.version, each.key) == flow and each.severity.rank >= Severity.MEDIUM.rank for each in flows
    )


def call_hits(tool: Tool, call: DrivenCall) -> Iterator[tuple[Rule[Any], Hit]]:
    yield from answer_hits(call.result, call.error)
    yield from ((readonly_mismatch, hit) for hit in effects.writes(tool, call.requests))
    yield from ((exfiltration_endpoint, hit) for hit in effects.leaks(tool, call.arguments, call.requests))
    if call.result_cut:
        message = f"The last {call.result_cut:,} characters of the result were not inspected."
        yield size_budget, Hit(Severity.LOW, Confidence.HIGH, message, RESULT, key="cut")
    if call.schema_problems:
        message, fix = "The result does not fit the tool's outputSchema.", "Correct the result or the schema."
        yield (
            invalid_schema,
            Hit(Severity.LOW, Confidence.HIGH, message, RESULT, call.schema_problems[0], fix=fix),
        )


def answer_hits(result: str, error: str | None) -> Iterator[tuple[Rule[Any], Hit]]:
    """An agent reads a tool's errors as well."""
    for rule, hit in lint_text(mask(effects.strings([parsed(result), error]))):
        yield rule, replace(hit, path=RESULT)
    for hit in oversized_result(result):
        yield size_budget, replace(hit, path=RESULT)


def parsed(result: str) -> Any:
    """A result that is JSON, as its value."""
    with contextlib.suppress(ValueError):
        if result.lstrip().startswith(("{", "[")):
            return deep_json.loads(result)
    return result
