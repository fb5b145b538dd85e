"""Rules as SARIF describes them.

GitHub takes an alert's severity from its rule, and most rules here give several. So a rule's own id stands
for its worst findings, and each milder severity is a rule of its own, such as `readonly-mismatch/low`.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from webmcp_crawl.records.finding import Category, Finding, Severity
from webmcp_crawl.rules.manual import references
from webmcp_crawl.rules.rule import Rule

LEVELS = {
    Severity.CRITICAL: "error",
    Severity.HIGH: "error",
    Severity.MEDIUM: "warning",
    Severity.LOW: "note",
    Severity.INFO: "note",
}
_SCORES = {
    Severity.CRITICAL: "9.5",
    Severity.HIGH: "8.0",
    Severity.MEDIUM: "5.5",
    Severity.LOW: "3.0",
    Severity.INFO: "1.0",
}
_MAX_DESCRIPTION = 1024
# GitHub accepts twenty and shows ten.
_MAX_TAGS = 10


class Descriptors:
    """The descriptors of every known rule, and of whatever else `findings` need."""

    def __init__(self, rules: Mapping[str, Rule[Any]], findings: Iterable[Finding]) -> None:
        self._rules = dict(rules)
        used: dict[str, tuple[Rule[Any], Severity]] = {}
        for finding in sorted(findings, key=lambda finding: finding.severity.rank):
            rule = self._rules.get(finding.rule) or self._rules.setdefault(finding.rule, _absent(finding))
            used[self.id_of(finding)] = rule, finding.severity
        described = {rule.id: (rule, rule.worst) for rule in self._rules.values()} | used
        self.all = [_describe(name, *described[name]) for name in sorted(described)]
        self._indexes = {descriptor["id"]: index for index, descriptor in enumerate(self.all)}

    def id_of(self, finding: Finding) -> str:
        # Both high and critical stop a release, so they share the id that people search and filter by.
        floor = min(self._rules[finding.rule].worst.rank, Severity.HIGH.rank)
        return finding.rule if finding.severity.rank >= floor else f"{finding.rule}/{finding.severity}"

    def index_of(self, finding: Finding) -> int:
        return self._indexes[self.id_of(finding)]


def _absent(finding: Finding) -> Rule[Any]:
    """Stands in for a pattern or plugin that judged the run and is not configured now."""
    return Rule(
        id=finding.rule,
        category=finding.category,
        summary="A finding of a rule that was added to the built-in ones.",
        rationale="The rule comes from a plugin or a pattern in the settings that the scan was run with.",
        fix="See the alert's message.",
        severities=tuple(Severity),
        precision=finding.confidence,
        check=lambda _: (),
    )


def _describe(name: str, rule: Rule[Any], severity: Severity) -> dict[str, Any]:
    summary = rule.summary or rule.id
    rationale = rule.rationale or summary
    # GitHub counts every rule that has a score as a vulnerability.
    score = {} if rule.category is Category.QUALITY else {"security-severity": _SCORES[severity]}
    tags = ["security"] if score else []
    tags += ["webmcp", rule.category.value, *(f"external/cwe/cwe-{number:03}" for number in rule.cwe)]
    tags += [f"external/owasp/{entry.lower()}" for entry in rule.owasp]
    return {
        "id": name,
        "name": rule.id.title().replace("-", "")[:255],
        "shortDescription": {"text": summary[:_MAX_DESCRIPTION]},
        "fullDescription": {"text": rationale[:_MAX_DESCRIPTION]},
        "help": {"text": f"{rationale}\n\nFix: {rule.fix}", "markdown": "\n\n".join(_help(rule, rationale))},
        "defaultConfiguration": {"level": LEVELS[severity]},
        "properties": {
            "tags": list(dict.fromkeys(tags))[:_MAX_TAGS],
            "precision": rule.precision.value,
            "problem.severity": LEVELS[severity].replace("note", "recommendation"),
            **score,
        },
    }


def _help(rule: Rule[Any], rationale: str) -> Iterable[str]:
    yield from (rationale, "## Fix", rule.fix)
    for heading, example in (("## Flagged", rule.bad), ("## Put right", rule.good)):
        if example:
            yield from (heading, re.sub(r"(?m)^", "    ", example))
    if links := [f"[{name}]({url})" for name, url in references(rule)]:
        yield f"See {', '.join(links)}."
