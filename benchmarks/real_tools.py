"""Error rates of the capability rules, and the number of alerts, on real tools.

python -m benchmarks.real_tools RUNS [SERVER_TOOLS.jsonl]

RUNS has a run folder for each repository, named OWNER+NAME, from `lint DIR --out`. Its pages are judged
again. SERVER_TOOLS has `server`, `name` and `description` on each line. The labels are in real_tools.tsv.
"""

import argparse
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import orjson

from webmcp_crawl import Finding, Severity, lint_tools
from webmcp_crawl.config.model import Config
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.normalize import normalize_tool
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.reports.sarif.alerts import select
from webmcp_crawl.text.visible import visible

_ROWS = [line.split("\t") for line in Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()[1:]]
LABELS = {(source, tool, question): answer for source, tool, question, answer in _ROWS}


def part(source: str) -> str:
    digest = hashlib.sha256(source.replace("/", "+").encode()).digest()
    return "development" if digest[0] % 2 else "held-out"


def report_findings(findings: dict[str, list[Finding]]) -> None:
    """A rule's findings on one tool at one severity count once."""
    serious = {
        (source, finding.tool or "", finding.rule, finding.severity)
        for source, found in findings.items()
        for finding in found
        if finding.severity.rank >= Severity.MEDIUM.rank and finding.category != "coverage"
    }
    counts: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for source, tool, rule, severity in sorted(serious):
        answer = LABELS.get((source, tool, rule), "unlabelled")
        counts[part(source), severity, rule][answer] += 1
        if answer != "true":
            print(visible(f"  {answer}: {source} {tool} {rule} {severity}"))
    for key, answers in sorted(counts.items()):
        print(f"  {', '.join(key)}: {answers['true']} true of {answers.total()}")


def report_effects(tools: Iterable[tuple[str, Tool]]) -> None:
    """Few real tools have a false hint, so each labelled tool is judged with the hint, and with none."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for (source, name), tool in {(source, tool.name): tool for source, tool in tools}.items():
        if label := LABELS.get((source, name, "effect")):
            plain = replace(tool, api="imperative", annotations={}, annotation_texts={}, unresolved=())
            marked = replace(plain, annotations={"readOnlyHint": True})
            counts[label]["tools"] += 1
            for subject, rule in ((marked, "readonly-mismatch"), (plain, "missing-consequential-hint")):
                found = (finding for finding in lint_tools([subject]) if finding.rule == rule)
                counts[label].update(f"{rule} {finding.severity}" for finding in found)
    for label, count in sorted(counts.items()):
        print(f"  labelled {label}: {dict(sorted(count.items()))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", type=Path)
    parser.add_argument("server_tools", type=Path, nargs="?")
    arguments = parser.parse_args()
    if not (folders := sorted(file.parent for file in arguments.runs.glob("*/pages.jsonl"))):
        parser.error(
            f"{arguments.runs} holds no run folder. Make them with `lint DIR --out RUNS/OWNER+NAME`."
        )
    tools: list[tuple[str, Tool]] = []
    findings: dict[str, list[Finding]] = {}
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for folder in folders:
        pages, judge = list(RunFolder(folder).pages()), Judge(Config())
        findings[folder.name] = [finding for page in pages for finding in judge.findings(page)]
        tools += [(folder.name, tool) for page in pages for tool in page.defined]
        count = len({tool.name for page in pages for tool in page.defined})
        alerts = select(findings[folder.name], Config(), limit=1)[1]
        noisy = 2 * alerts > count
        totals[part(folder.name)].update(sources=1, tools=count, alerts=alerts, over_one_for_two=noisy)
    print("Web tools", *(f"  {name}: {dict(total)}" for name, total in sorted(totals.items())), sep="\n")
    report_findings(findings)
    report_effects(tools)
    if arguments.server_tools:
        rows = map(orjson.loads, arguments.server_tools.read_bytes().splitlines())
        tools = [(row["server"], normalize_tool(row)) for row in rows if part(row["server"]) == "held-out"]
        print(f"Server tools, {len(tools)} held out")
        findings = defaultdict(list)
        for source, tool in tools:
            findings[source] += (each for each in lint_tools([tool]) if each.category == "capability")
        report_findings(findings)
        report_effects(tools)


if __name__ == "__main__":
    main()
