"""Running one case against a page: as it is written, or as a model chooses."""

import asyncio
import json
import time
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from webmcp_crawl.drive.arguments import check_arguments, parse_arguments
from webmcp_crawl.drive.calling import as_text, awaits_person, call_tool
from webmcp_crawl.drive.review import Review
from webmcp_crawl.drive.stored_calls import stored_call
from webmcp_crawl.drive.tab import Tab
from webmcp_crawl.live.choosing import NoSuchTool, choose_tool
from webmcp_crawl.live.evals import chrome
from webmcp_crawl.live.evals.cases import Case, ExpectedCall
from webmcp_crawl.live.evals.constraints import NoExample, example
from webmcp_crawl.live.evals.model import ChosenCall, Model
from webmcp_crawl.live.evals.results import Attempt
from webmcp_crawl.live.evals.trajectory import MadeCall, brief, fits, mismatch
from webmcp_crawl.live.names import offered_name
from webmcp_crawl.records.call import DrivenCall
from webmcp_crawl.records.tool import Tool

_INSTRUCTIONS = (
    "You help the user on a web page. Use the page's tools to do what they ask, then answer briefly."
)
_LONGEST_RESULT = 20_000
_MOST_CALLS_A_STEP = 16


@dataclass(frozen=True, slots=True)
class Trial:
    """A freshly loaded page on which one case runs once."""

    tab: Tab
    seconds: float
    like_chrome: bool = False
    # Each call that reached the page, as a run folder keeps it.
    calls: list[DrivenCall] = field(default_factory=list)

    async def replay(self, case: Case) -> Attempt:
        """Each expected call must exist, fit its schema and run, in the order written."""
        for number, wanted in enumerate(case.expected.calls(), 1):
            if not wanted.optional and (attempt := await self._replay_call(wanted)):
                return Attempt(attempt.outcome, f"call {number}: {wanted.name} {attempt.detail}")
        return Attempt("passed")

    async def converse(self, case: Case, model: Model, max_steps: int) -> Attempt:
        """Let the model call tools until it stops, and compare its calls with those expected."""
        instructed = any(message["role"] == "system" for message in case.messages)
        instructions = _INSTRUCTIONS + (f" Today is {date.today():%A, %Y-%m-%d}." if self.like_chrome else "")
        messages = [*[{"role": "system", "content": instructions}] * (not instructed), *case.messages]
        made: list[MadeCall] = []
        for _ in range(max_steps):
            offered = _offer(await self.tab.review())
            reply = await model.reply(messages, [_declare(name, tool) for name, tool in offered.items()])
            if not reply.choices:
                break
            messages.append(reply.as_message())
            for choice in reply.choices[:_MOST_CALLS_A_STEP]:
                made.append(call := await self._follow(choice, offered))
                told = f"Error: {call.name} {call.error}" if call.error else as_text(call.result)
                content = self.tab.redactor.shorten(told, _LONGEST_RESULT)
                messages.append({"role": "tool", "tool_call_id": choice.id, "content": content})
                # The run has failed, so let the model do no more to the site.
                if problem := mismatch(case.expected, made, finished=False, subset=self.like_chrome):
                    return Attempt("failed", problem)
            if len(reply.choices) > _MOST_CALLS_A_STEP:
                return Attempt("failed", f"the model asked for {len(reply.choices)} calls at once")
        problem = mismatch(case.expected, made, subset=self.like_chrome)
        if problem and reply.choices:
            problem += f" within --max-steps {max_steps}"
        elif problem and reply.text:
            problem += f"; the model said {brief(reply.text)}"
        return Attempt("failed", problem) if problem else Attempt("passed")

    async def _replay_call(self, wanted: ExpectedCall) -> Attempt | None:
        try:
            review, version = await self._find(wanted.name, chrome.TOOL_SECONDS if self.like_chrome else 0)
        except NoSuchTool as error:
            return Attempt("failed", f"cannot be called. {error}")
        if self.like_chrome:
            result = (await self._call(review, version, chrome.concrete(wanted.arguments or {}))).result
            return Attempt("failed", f"failed: {brief(result)}") if chrome.reports_failure(result) else None
        schema = review.page.tools[version].input_schema or {}
        required = names if isinstance(names := schema.get("required"), list) else []
        anything = {str(name): {"$any": True} for name in required}
        try:
            arguments = example(anything if wanted.arguments is None else wanted.arguments, schema)
        except NoExample:
            advice = "Give the schema an `examples` value that does, or use --model."
            return Attempt("skipped", f"exists, but was not run: no value is known that fits. {advice}")
        call = await self._call(review, version, arguments)
        if call.error:
            return Attempt("failed", call.error)
        if not fits(wanted, call):
            return Attempt("failed", f"returned {brief(call.result)}, not {brief(wanted.result)}")
        return None

    async def _follow(self, choice: ChosenCall, offered: dict[str, Tool]) -> MadeCall:
        tool = offered.get(choice.name)
        name = tool.name if tool else choice.name
        try:
            arguments = parse_arguments(choice.arguments)
        except ValueError as error:
            return MadeCall(name, choice.arguments, error=f"got arguments that are {error}")
        try:
            return await self._call(*await self._find(name), arguments)
        except NoSuchTool as error:
            return MadeCall(name, arguments, error=f"cannot be called. {error}")

    async def _find(self, name: str, seconds: float = 0) -> tuple[Review, int]:
        """A case names no frame, so of several with that tool the top one is meant."""
        review, deadline = await self.tab.review(), time.monotonic() + seconds
        while time.monotonic() < deadline and all(tool.name != name for tool in review.active.values()):
            await asyncio.sleep(0.1)
            review = await self.tab.review()
        top = next((frame.id for frame in review.page.frames if frame.active and not frame.parent), None)
        at_top = any(tool.name == name and tool.frame == top for tool in review.active.values())
        return review, choose_tool(review, name, top if at_top else None)

    async def _call(self, review: Review, version: int, arguments: dict[str, Any]) -> MadeCall:
        tool = review.page.tools[version]
        check = await check_arguments(tool, arguments)
        if self.like_chrome:
            valid = not (check.problems or check.unchecked)
            return MadeCall(
                tool.name, arguments, await self._call_like_chrome(review, version, arguments, valid)
            )
        if check.problems:
            return MadeCall(tool.name, arguments, error=f"got bad arguments: {'; '.join(check.problems)}")
        if check.unchecked:
            return MadeCall(tool.name, arguments, error=f"cannot be checked: {check.unchecked}")
        called = await call_tool(self.tab, review, version, arguments, self.seconds, submit=True)
        await self._made(called.record)
        result = called.result
        if result.status != "completed":
            error = self.tab.redactor.shorten(result.error or result.status, 500)
            return MadeCall(tool.name, arguments, error=f"failed: {error}")
        output = _parsed(result.output)
        if isinstance(output, dict) and output.get("isError") is True:
            return MadeCall(tool.name, arguments, error=f"returned an error: {brief(output)}")
        return MadeCall(tool.name, arguments, output)

    async def _call_like_chrome(
        self, review: Review, version: int, arguments: dict[str, Any], valid: bool
    ) -> Any:
        """Any arguments reach the tool, no form is submitted, and an error is a result like any other."""
        waits = awaits_person(review.page.tools[version])
        called = await call_tool(
            self.tab, review, version, arguments, chrome.FORM_SECONDS if waits else self.seconds
        )
        result, record = called.result, replace(called.record, valid_input=valid)
        if waits and result.status == "timeout":
            await self._made(replace(record, status="cancelled", error=None))
            return chrome.PENDING
        await self._made(record)
        if result.status != "completed":
            return {"error": self.tab.redactor.shorten(result.error or result.status, 500)}
        return chrome.unwrapped(result.output)

    async def _made(self, call: DrivenCall) -> None:
        self.calls.append(stored_call(call, self.tab.redactor))
        await self.tab.capture.settle(self.seconds)  # The next tool may be on the page that this one opened.


def _parsed(output: Any) -> Any:
    """Older pages return their results as JSON text."""
    try:
        return json.loads(output) if isinstance(output, str) and output.startswith(("{", "[")) else output
    except (ValueError, RecursionError):
        return output


def _offer(review: Review) -> dict[str, Tool]:
    offered: dict[str, Tool] = {}
    for tool in {tool.name: tool for tool in reversed(review.active.values())}.values():
        offered[offered_name(tool.name, offered)] = tool
    return dict(reversed(offered.items()))


def _declare(name: str, tool: Tool) -> dict[str, Any]:
    parameters = {"type": "object", "properties": {}} | (tool.input_schema or {})
    return {
        "type": "function",
        "function": {"name": name, "description": tool.description, "parameters": parameters},
    }
