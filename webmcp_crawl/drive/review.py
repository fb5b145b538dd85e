"""A live page at one moment, with the rules' verdict on it."""

from dataclasses import dataclass

from webmcp_crawl.records.finding import Finding, Severity
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool


@dataclass(frozen=True, slots=True)
class Review:
    page: Page
    findings: tuple[Finding, ...]

    @property
    def active(self) -> dict[int, Tool]:
        """The tools that are registered now, by version."""
        return {version: tool for version, tool in enumerate(self.page.tools) if tool.active}

    def about(self, tool: Tool) -> list[Finding]:
        return [finding for finding in self.findings if concerns(finding, tool, self.page)]


def concerns(finding: Finding, tool: Tool, page: Page) -> bool:
    """By name and origin: a fault that several versions or frames share is reported on one of them only."""
    if finding.tool != tool.name:
        return False
    named = None if finding.version is None else page.tools[finding.version]
    return finding.origin == tool.origin or (named is not None and named.origin == tool.origin)


def is_grave(finding: Finding) -> bool:
    return finding.severity.rank >= Severity.HIGH.rank and finding.suppression is None
