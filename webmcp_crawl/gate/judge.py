"""A page's findings as a team sees them: the rules' verdicts, under that team's settings."""

from dataclasses import replace

from webmcp_crawl.config.keys import reject_unknown
from webmcp_crawl.config.model import Config
from webmcp_crawl.gate.baseline import Baseline
from webmcp_crawl.gate.folding import fold
from webmcp_crawl.gate.former import FormerVerdicts
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.page import Page
from webmcp_crawl.rules.engine import Linter
from webmcp_crawl.rules.traits.flows import SiteLegs
from webmcp_crawl.text.masking import mask


class Judge:
    """Raises UsageError at once for settings that cannot work, so make it before a run starts."""

    def __init__(self, config: Config) -> None:
        self._linter = Linter(patterns=config.patterns, aliases=config.origin_alias)
        rules = self._linter.rules
        reject_unknown(config.severity, rules, "[severity]", "rule")
        reject_unknown((s.rule for s in config.suppressions if s.rule), rules, "[[suppressions]]", "rule")
        self._sites = SiteLegs()
        self._overrides = config.severity
        self._suppressions = [entry for entry in config.suppressions if not entry.expired()]
        self._former = FormerVerdicts(self._linter, self._suppressions, config.origin_alias)
        self._baseline = config.baseline and Baseline(config.baseline, config.origin_alias, self._linter)

    @property
    def baseline_files(self) -> list[str]:
        """The files of a source tree that defined tools in the baseline."""
        return self._baseline.source_files if self._baseline else []

    def findings(
        self, page: Page, previous: Page | None = None, names_now: frozenset[str] = frozenset()
    ) -> list[Finding]:
        """`previous` is the page to measure drift from; by default, the baseline's.

        A tool that the page has lost is not reported if it is among `names_now`.
        """
        if page.screened:
            return []
        site = self._baseline.site(page) if self._baseline else None
        if previous is None and self._baseline:
            previous = self._baseline.page(page.url)
        found = self._linter.lint(page, previous, site and replace(site, names_now=names_now), self._sites)
        return fold(
            [self.settle(_at_its_text(finding, page)) for finding in self._former.inherit(page, found)]
        )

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
    source, tool, path = finding.source, finding.tool_in(page), finding.path or ""
    if tool is None or source is None or source != tool.source or path not in tool.field_lines:
        return finding
    file, line = tool.field_files.get(path, source.file), tool.field_lines[path]
    if (file, line) == (source.file, source.file_line):
        return finding
    if source.url == source.file:
        source = replace(source, url=file or source.url, line=line, column=None)
    return replace(finding, source=replace(source, file=file, file_line=line, file_column=None))
