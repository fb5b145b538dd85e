"""What Chrome's own runner, `webmcp-evals`, makes of arguments and results. `eval --chrome` does the same."""

import contextlib
import json
import re
from datetime import date, timedelta
from typing import Any

from webmcp_crawl.live.evals.constraints import EMPTY, is_constraint

# A form without `toolautosubmit` is filled in and not submitted. After this long, this is its result.
FORM_SECONDS = 1.0
PENDING = "pending form submission"
# How long a case without a model waits for the tool that it names.
TOOL_SECONDS = 5.0
_PATTERN_PARTS = ((r"^\(\?[a-z]+\)|[\^$]", ""), (r"\.\*", " "), (r"\\d\+", "123"), (r"\[.*?\]", "a"))


def concrete(expected: Any, key: str = "") -> Any:
    """The argument to call with when no model chooses one. The tool's schema has no say in it."""
    if isinstance(expected, list):
        return [concrete(part, key) for part in expected]
    if not isinstance(expected, dict):
        return expected
    if not is_constraint(expected):
        return {name: concrete(part, name) for name, part in expected.items()}
    if literal := next(
        (each for each in ("$contains", "$gt", "$gte", "$lt", "$lte") if each in expected), None
    ):
        return expected[literal]
    if text := expected.get("$pattern"):
        for part, example in _PATTERN_PARTS:
            text = re.sub(part, example, text)
        return text.strip() or "sample"
    if expected.get("$type") == "string" and "date" in key.lower():
        return (date.today() + timedelta(days=1)).isoformat()
    return (EMPTY | {"string": "sample", "number": 1, "boolean": True})[expected.get("$type", "string")]


def unwrapped(output: Any) -> Any:
    """A result as it is compared and told to the model."""
    if output is None:
        return "Success"
    match value := _parsed(output):
        case {"content": [{"text": str(text)}, *_]} if text:
            return {"error": text} if value.get("isError") else text
    return value


def reports_failure(result: Any) -> bool:
    """Whether an `unwrapped` result says that the call did not work."""
    if isinstance(result, str) and re.match(r"error[:\s]", result.strip(), re.IGNORECASE):
        return True
    match _parsed(result):
        case {"success": False} | {"isError": True} | {"error": str()}:
            return True
    return False


def _parsed(value: Any) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) else value
    return value
