"""A page's findings as a team sees them: the rules' verdicts, under that team's settings."""

from dataclasses import replace

from webmcp_crawl.config.keys import reject_unknown
from webmcp_crawl.config.model import Config
from webmcp_crawl.gate.baseline import Baseline
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.page import Page
from webmcp_crawl.rules.engine import Linter
from webmcp_crawl.text.masking import mask


class Judge:
    """Raises UsageError at once for settings that cannot work, so make it before a run starts."""

    def __init__(self, config: Config) -> None:
        self._linter = Linter(patterns=config.patterns, aliases=config.origin_alias)
        rules = self._linter.rules
        reject_unknown(config.severity, rules, "[severity]", "rule")
        reject_unknown((s.rule for s in config.suppressions if s.rule), rules, "[[suppressions]]", "rule")
        self._overrides = config.severity
        self._suppressions = [entry for entry in config.suppressions if not entry.expired()]
        self._baseline = Baseline(config.baseline, config.origin_alias) if config.baseline else None

    def findings(self, page: Page, previous: Page | None = None) -> list[Finding]:
        """`previous` is the page to measure drift from; by default, the baseline's."""
        if previous is None and self._baseline and page.tools:
            previous = self._baseline.page(page.url)
        return [self.settle(_at_its_text(finding, page)) for finding in self._linter.lint(page, previous)]

    def settle(self, finding: Finding) -> Finding:
        """One finding under the overrides, the suppressions and the baseline."""
        if override := self._overrides.get(finding.rule):
            finding = replace(finding, severity=override)
        if entry := next((entry for entry in self._suppressions if entry.covers(finding)), None):
            finding = replace(finding, suppression=mask(entry.reason))
        if self._baseline:
            finding = replace(finding, baseline="unchanged" if self._baseline.knows(finding) else "new")
        return finding


def _at_its_text(finding: Finding, page: Page) -> Finding:
    """A pull request shows an alert only at a changed line, and that is the text's, seldom the call's."""
    source = finding.source
    if finding.version is None or source is None or source.file is None:
        return finding
    tool = page.tools[finding.version]
    line = tool.field_lines.get(finding.path or "") if source == tool.source else None
    if line in (None, source.file_line):
        return finding
    return replace(finding, source=replace(source, file_line=line, file_column=None))
