"""Keeping a suppression in force when a new release or judge reports the same text in another way.

A suppression holds a fingerprint or a rule id, and not the text that it accepted. So the text is judged as
the first release judged it, by the built-in scorer, and a finding inherits what covers that verdict.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, product

from webmcp_crawl.config.model import Suppression
from webmcp_crawl.records.finding import Finding, Severity
from webmcp_crawl.records.page import Page
from webmcp_crawl.rules.engine import Linter, draft_finding
from webmcp_crawl.rules.fingerprint import Fingerprints
from webmcp_crawl.rules.text.judge import built_in_only, judge_name

# These quote a whole order, so the same quote is the same fault under any verdict.
_ORDERS = ("prompt-injection", "tool-steering")
# Which of these reports a text is the judge's choice.
_POISONING = (*_ORDERS, "exfiltration-endpoint", "encoded-payload")


def family(rule: str) -> str:
    """The same for the rules that can report one fault."""
    return "poisoning" if rule in _POISONING else rule


class FormerVerdicts:
    def __init__(
        self, linter: Linter, suppressions: Sequence[Suppression], aliases: Mapping[str, str]
    ) -> None:
        self._linter, self._aliases = linter, aliases
        # One that names only a site or a tool covers any verdict already.
        self._entries = [entry for entry in suppressions if entry.rule or entry.fingerprint]

    def inherit(self, page: Page, findings: list[Finding]) -> list[Finding]:
        """The findings, with `formerly` set where that brings one under a suppression."""
        if not self._entries or all(each.tool is None or self._names(each) for each in findings):
            return findings
        earlier = {each.fingerprint: each for each in self._built_in(page, findings)}
        taken = {each.fingerprint for each in findings}
        replaced = [each for fingerprint, each in earlier.items() if fingerprint not in taken]
        return [
            self._inherit(page, each, [] if each.fingerprint in earlier else replaced, taken)
            for each in findings
        ]

    def _built_in(self, page: Page, findings: list[Finding]) -> list[Finding]:
        if judge_name() == "built-in":
            return findings
        with built_in_only():
            return self._linter.lint(page)

    def _inherit(self, page: Page, finding: Finding, replaced: list[Finding], taken: set[str]) -> Finding:
        if self._names(finding):
            return finding
        names = self._accepted_as(page, finding)
        if not names:
            with built_in_only():
                kin = [
                    self._accepted_as(page, each) for each in replaced if _subject(each) == _subject(finding)
                ]
            # Poison that was added beside an accepted text has a verdict of its own, which nothing covers.
            names = tuple(chain(*kin)) if all(kin) else ()
        # It keeps the fingerprint that the settings and earlier alerts know it by.
        known = (name for name in names if name not in self._linter.rules and name not in taken)
        taken.add(fingerprint := next(known, finding.fingerprint))
        return replace(finding, formerly=names, fingerprint=fingerprint)

    def _names(self, finding: Finding) -> tuple[str, ...]:
        """The rule ids and fingerprints by which suppressions cover it."""
        covering = (entry for entry in self._entries if entry.covers(finding))
        return tuple(name for entry in covering for name in (entry.rule, entry.fingerprint) if name)

    def _accepted_as(self, page: Page, finding: Finding) -> tuple[str, ...]:
        return self._names(replace(finding, formerly=tuple(self._regraded(page, finding))))

    def _regraded(self, page: Page, finding: Finding) -> Iterator[str]:
        """The fingerprints of its evidence under a graver severity, or for an order under any verdict."""
        if (tool := finding.tool_in(page)) is None:
            return
        version = finding.version if finding.unreached is None else len(page.tools) + finding.unreached
        is_order = finding.rule in _ORDERS
        grades = [grade for grade in Severity if is_order or grade.rank > finding.severity.rank]
        prints = Fingerprints(page, self._aliases)
        for rule, hit in self._linter.hits(tool):
            draft = draft_finding(page, rule, hit, version)
            if prints.first(draft, hit.key) == finding.fingerprint:
                for name, grade in product(_ORDERS if is_order else (rule.id,), grades):
                    yield prints.first(replace(draft, rule=name, severity=grade), hit.key)


def _subject(finding: Finding) -> tuple[object, ...]:
    return family(finding.rule), finding.tool, finding.version, finding.unreached, finding.path
