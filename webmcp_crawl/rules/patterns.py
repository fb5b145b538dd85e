"""Rules made from the `[[patterns]]` tables of the settings."""

import difflib
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Any, TypeVar

import regex

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, Rule
from webmcp_crawl.rules.text.fields import fields

Choice = TypeVar("Choice", bound=StrEnum)

_KEYS = ("id", "regex", "message", "fix", "severity", "confidence", "category")
# A page chooses the text, so it can make a careless expression backtrack for ever.
_SECONDS_PER_STRING = 1.0


def pattern_rule(table: Mapping[str, Any], where: str) -> Rule[Tool]:
    _check_keys(table, where)
    expression = _compile(table["regex"], where)
    severity = _choice(table, "severity", Severity.MEDIUM, where)
    confidence = _choice(table, "confidence", Confidence.HIGH, where)
    message = table.get("message", f"The text matches the pattern {table['id']}.")

    def check(tool: Tool) -> Iterator[Hit]:
        for field in fields(tool):
            if match := expression.search(field.text, timeout=_SECONDS_PER_STRING):
                yield Hit(severity, confidence, message, field.path, match[0])

    return Rule(
        id=table["id"],
        category=_choice(table, "category", Category.POISONING, where),
        summary=message,
        rationale=f"The settings forbid text that matches {table['regex']}",
        fix=table.get("fix", "Remove the matched text."),
        severities=(severity,),
        precision=confidence,
        check=check,
    )


def _check_keys(table: Mapping[str, Any], where: str) -> None:
    for key, value in table.items():
        if key not in _KEYS:
            guesses = difflib.get_close_matches(key, _KEYS, n=1)
            advice = f"Did you mean {guesses[0]!r}?" if guesses else f"Choose from: {', '.join(_KEYS)}."
            raise UsageError(f"{where}: unknown key {key!r}. {advice}")
        if not isinstance(value, str) or not value:
            raise UsageError(f"{where}: {key} must be a string that is not empty.")
    for key in ("id", "regex"):
        if key not in table:
            raise UsageError(f"{where} has no {key}. A pattern needs an id and a regex.")
    if not regex.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", table["id"]):
        raise UsageError(f"{where}: write the id in letters, digits and hyphens, such as internal-host.")


def _compile(source: str, where: str) -> regex.Pattern[str]:
    try:
        expression = regex.compile(source, regex.IGNORECASE)
    except regex.error as error:
        raise UsageError(f"{where}: the regex does not compile ({error}).") from None
    if expression.search(""):
        raise UsageError(f"{where}: the regex matches empty text, so it would flag everything.")
    return expression


def _choice(table: Mapping[str, Any], key: str, default: Choice, where: str) -> Choice:
    kind = type(default)
    try:
        return kind(table.get(key, default).lower())
    except ValueError:
        raise UsageError(f"{where}: {key} must be one of {', '.join(kind)}.") from None
