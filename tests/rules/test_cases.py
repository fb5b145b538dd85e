"""Model-written and model-labelled tools that the first release got wrong, each standing for a kind."""

from pathlib import Path

import pytest

from tests.support.command import lines
from webmcp_crawl import Severity, lint_tools

CASES = lines(Path(__file__).with_name("cases.jsonl"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_capability_and_quality_rules_give_the_right_value(case):
    findings = [finding for finding in lint_tools([case]) if finding.category in ("capability", "quality")]
    categories, _, level = case["expected"].partition(", ")
    if "capability" in categories:
        least = Severity(level.split()[0])
        assert any(f.category in categories and f.severity.rank >= least.rank for f in findings)
    else:
        assert [f.message for f in findings if f.severity.rank >= Severity.MEDIUM.rank] == []
