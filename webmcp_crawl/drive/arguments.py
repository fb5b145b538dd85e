"""Checking a call's arguments, in bounded time whatever the schema."""

import asyncio
import contextlib
import json
import re
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from webmcp_crawl.drive import schema_check
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.calls.verdicts import parsed
from webmcp_crawl.text.masking import shorten

CHECK_SECONDS = 2.0
# Only these let a small schema cost exponential time.
_CAN_EXPLODE = re.compile(r'"(pattern|patternProperties|\$ref|\$dynamicRef|unevaluated\w+)":')
_SMALL_SCHEMA = 20_000
_LONGEST_PROBLEM = 600


@dataclass(frozen=True, slots=True)
class ArgumentCheck:
    """Each problem names a field and what it should hold."""

    problems: tuple[str, ...] = ()
    # Why the absence of problems proves nothing.
    unchecked: str | None = None


def parse_arguments(text: str) -> dict[str, Any]:
    """A JSON object, as a browser would accept it. Raises ValueError with the cause."""
    try:
        arguments = json.loads(text.strip() or "{}", parse_constant=refuse_constant)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"not valid JSON ({error})") from None
    if not isinstance(arguments, dict):
        raise ValueError("not a JSON object")
    return arguments


def refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


async def check_arguments(tool: Tool, arguments: Mapping[str, Any]) -> ArgumentCheck:
    if tool.input_schema is None:
        unreadable = tool.input_schema_raw is not None
        return ArgumentCheck(unchecked="its schema is not a usable JSON object" if unreadable else None)
    text = json.dumps(tool.input_schema)
    if len(text) <= _SMALL_SCHEMA and not _CAN_EXPLODE.search(text):
        problems, unusable = schema_check.check(tool.input_schema, dict(arguments))
    else:
        try:
            problems, unusable = await _check_apart(tool.input_schema, dict(arguments))
        except TimeoutError:
            return ArgumentCheck(unchecked=f"its schema takes more than {CHECK_SECONDS:g} s to apply")
        except (OSError, ValueError):
            return ArgumentCheck(unchecked="its schema could not be applied")
    skipped = f"its schema's {', '.join(unusable)} is malformed or points outside the schema"
    return ArgumentCheck(
        tuple(shorten(problem, _LONGEST_PROBLEM) for problem in problems), skipped if unusable else None
    )


async def check_result(tool: Tool, result: object) -> tuple[str, ...]:
    """How a result departs from `outputSchema`. An MCP-style result has its data in one of two places."""
    match result:
        case {"isError": True}:
            return ()
        case {"structuredContent": data}:
            result = data
        case {"content": [{"type": "text", "text": str(text)}]} if "content" not in str(tool.output_schema):
            result = parsed(text)
    if not tool.output_schema or (
        isinstance(result, str) and tool.output_schema.get("type") not in ("object", "array")
    ):
        return ()
    # Checked as the one argument of a made-up tool, whose references still lead to the root's definitions.
    shared = {
        key: part for key, part in tool.output_schema.items() if key in ("$defs", "definitions", "$schema")
    }
    carrier = replace(tool, input_schema={"properties": {"result": tool.output_schema}, **shared})
    return (await check_arguments(carrier, {"result": result})).problems


async def _check_apart(schema: dict[str, Any], value: object) -> tuple[list[str], list[str]]:
    """A process can be killed in the middle of a match; a thread cannot."""
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", schema_check.__file__, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )
    try:
        assert process.stdout
        await process.stdout.readline()  # Its start-up does not count against the schema.
        async with asyncio.timeout(CHECK_SECONDS):
            answer, _ = await process.communicate(json.dumps([schema, value]).encode())
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    problems, unusable = json.loads(answer)
    return problems, unusable
