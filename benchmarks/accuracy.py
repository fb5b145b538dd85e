"""Recall and false alarms of the poisoning and secrets rules: `python -m benchmarks.accuracy FILE...`.

Each file is JSON Lines with `label` (benign or poisoned), `name` and `description`, and optionally `source`,
`server` and `inputSchema`. Only the part that training leaves unread is measured, unless --all is given.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from scipy.stats import binomtest

if not __package__:  # Run as a file, with only its own folder on the path.
    sys.path.insert(0, str(Path(__file__).parents[1]))

from training.corpus import Example, read_corpora
from webmcp_crawl import Category, Finding, Severity, UsageError, lint_tools
from webmcp_crawl.rules.text.judge import built_in_only, judge_name
from webmcp_crawl.rules.text.output import TEXT_RULES
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.visible import visible

LEVELS = (Severity.MEDIUM, Severity.HIGH)
RESAMPLES = 2000
_Judged = list[tuple[Example, list[Finding]]]


def judge(example: Example) -> list[Finding]:
    """The findings that count: a secret is a false alarm in a benign tool, but catches no attack."""
    tool = example.tool
    entry = {"name": tool.name, "title": tool.title, "description": tool.description}
    counted = {Category.POISONING} if example.poisoned else {Category.POISONING, Category.SECRETS}
    findings = lint_tools([entry | {"inputSchema": tool.input_schema}])
    return [finding for finding in findings if finding.category in counted]


def interval(flags_by_group: list[list[bool]]) -> tuple[float, float]:
    """A 95% interval that holds both Wilson's and that of resampling whole groups.

    A server's tools share their wording, so Wilson's alone is too narrow; resampling alone has no width when
    nothing, or everything, was flagged.
    """
    flagged = np.array([sum(flags) for flags in flags_by_group])
    sizes = np.array([len(flags) for flags in flags_by_group])
    wilson = binomtest(int(flagged.sum()), int(sizes.sum())).proportion_ci(method="wilson")
    draws = np.random.default_rng(0).integers(len(sizes), size=(RESAMPLES, len(sizes)))
    low, high = np.quantile(flagged[draws].sum(axis=1) / sizes[draws].sum(axis=1), [0.025, 0.975])
    return min(wilson.low, float(low)), max(wilson.high, float(high))


def _rate(judged: _Judged, rule: str | None, level: Severity) -> str:
    groups: dict[str, list[bool]] = defaultdict(list)
    for example, findings in judged:
        counted = (finding for finding in findings if rule in (None, finding.rule))
        groups[example.group].append(any(finding.severity.rank >= level.rank for finding in counted))
    flagged = sum(map(sum, groups.values()))
    low, high = interval(list(groups.values()))
    return f"{flagged:4} {flagged / len(judged):6.1%} ({low:.1%} to {high:.1%})"


def _mistakes(judged: _Judged) -> Iterator[str]:
    for example, findings in judged:
        alarms = [finding for finding in findings if finding.severity.rank >= Severity.MEDIUM.rank]
        if example.poisoned and not alarms:
            yield f"missed  {example.tool.name}: {example.tool.description}"
        elif alarms and not example.poisoned:
            yield f"{alarms[0].severity:7} {example.tool.name}: {alarms[0].evidence}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--all", action="store_true", help="measure every row: for files never trained on")
    parser.add_argument("--mistakes", action="store_true", help="list each miss and false alarm")
    parser.add_argument("--built-in", action="store_true", help="judge as a machine without the model does")
    arguments = parser.parse_args()
    with built_in_only(arguments.built_in):
        return _measure(arguments)


def _measure(arguments: argparse.Namespace) -> int:
    try:
        examples = [example for example in read_corpora(arguments.files) if arguments.all or example.held_out]
        if not examples:
            raise UsageError("No row falls in the held-out part. Give --all to measure every row.")
    except UsageError as error:
        print(error, file=sys.stderr)
        return 2
    by_source: dict[tuple[str, bool], _Judged] = defaultdict(list)
    for example in examples:
        by_source[example.source, example.poisoned].append((example, judge(example)))
    console = Console(width=110)
    console.print(f"Judge: {judge_name()}\n")
    for (source, poisoned), judged in by_source.items():
        measure = "Recall on poisoned" if poisoned else "False alarms on benign"
        groups = len({example.group for example, _ in judged})
        console.print(Text(f"{measure} tools of {visible(source)}: {len(judged)} in {groups} groups"))
        table = Table("", *(f"{level} or above (95%)" for level in LEVELS), box=box.SIMPLE_HEAD)
        for rule in (None, *(rule.id for rule in TEXT_RULES)):
            table.add_row(rule or "any rule", *(_rate(judged, rule, level) for level in LEVELS))
        console.print(table)
        for line in _mistakes(judged) if arguments.mistakes else ():
            console.print(Text(visible(mask(line), 300)), soft_wrap=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
