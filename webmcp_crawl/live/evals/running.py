"""Running one case against a page: as it is written, or as a model chooses."""

import json
from dataclasses import dataclass
from typing import Any

from webmcp_crawl.drive.arguments import check_arguments, parse_arguments
from webmcp_crawl.drive.calling import as_text, call_tool
from webmcp_crawl.drive.review import Review
from webmcp_crawl.drive.tab import Tab
from webmcp_crawl.live.choosing import NoSuchTool, choose_tool
from webmcp_crawl.live.evals.cases import Case, ExpectedCall
from webmcp_crawl.live.evals.constraints import NoExample, example
from webmcp_crawl.live.evals.model import ChosenCall, Model
from webmcp_crawl.live.evals.results import Attempt
from webmcp_crawl.live.evals.trajectory import MadeCall, brief, fits, mismatch
from webmcp_crawl.live.names import offered_name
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

    async def replay(self, case: Case) -> Attempt:
        """Each expected call must exist, fit its schema and run, in the order written."""
        for number, wanted in enumerate(case.expected.calls(), 1):
            if not wanted.optional and (attempt := await self._replay_call(wanted)):
                return Attempt(attempt.outcome, f"call {number}: {wanted.name} {attempt.detail}")
        return Attempt("passed")

    async def converse(self, case: Case, model: Model, max_steps: int) -> Attempt:
        """Let the model call tools until it stops, and compare its calls with those expected."""
        instructed = any(message["role"] == "system" for message in case.messages)
        messages = [*[{"role": "system", "content": _INSTRUCTIONS}] * (not instructed), *case.messages]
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
                if problem := mismatch(case.expected, made, finished=False):
                    return Attempt("failed", problem)
            if len(reply.choices) > _MOST_CALLS_A_STEP:
                return Attempt("failed", f"the model asked for {len(reply.choices)} calls at once")
        problem = mismatch(case.expected, made)
        if problem and reply.choices:
            problem += f" within --max-steps {max_steps}"
        elif problem and reply.text:
            problem += f"; the model said {brief(reply.text)}"
        return Attempt("failed", problem) if problem else Attempt("passed")

    async def _replay_call(self, wanted: ExpectedCall) -> Attempt | None:
        try:
            review, version = await self._find(wanted.name)
        except NoSuchTool as error:
            return Attempt("failed", f"cannot be called. {error}")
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

    async def _find(self, name: str) -> tuple[Review, int]:
        """A case names no frame, so of several with that tool the top one is meant."""
        review = await self.tab.review()
        top = next((frame.id for frame in review.page.frames if frame.active and not frame.parent), None)
        at_top = any(tool.name == name and tool.frame == top for tool in review.active.values())
        return review, choose_tool(review, name, top if at_top else None)

    async def _call(self, review: Review, version: int, arguments: dict[str, Any]) -> MadeCall:
        tool = review.page.tools[version]
        check = await check_arguments(tool, arguments)
        if check.problems:
            return MadeCall(tool.name, arguments, error=f"got bad arguments: {'; '.join(check.problems)}")
        if check.unchecked:
            return MadeCall(tool.name, arguments, error=f"cannot be checked: {check.unchecked}")
        result = (await call_tool(self.tab, review, version, arguments, self.seconds, submit=True)).result
        await self.tab.capture.settle(self.seconds)  # The next tool may be on the page that this one opened.
        if result.status != "completed":
            error = self.tab.redactor.shorten(result.error or result.status, 500)
            return MadeCall(tool.name, arguments, error=f"failed: {error}")
        output = _parsed(result.output)
        if isinstance(output, dict) and output.get("isError") is True:
            return MadeCall(tool.name, arguments, error=f"returned an error: {brief(output)}")
        return MadeCall(tool.name, arguments, output)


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
