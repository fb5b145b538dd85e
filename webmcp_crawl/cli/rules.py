"""`webmcp-crawl rules`."""

import json
import sys
from dataclasses import fields
from textwrap import fill, indent, wrap
from typing import Annotated, Any

import typer
from rich.text import Text

from webmcp_crawl.cli import options
from webmcp_crawl.config.keys import reject_unknown
from webmcp_crawl.config.load import load_config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.reports.console import PipeConsole
from webmcp_crawl.rules import manual
from webmcp_crawl.rules.registry import all_rules
from webmcp_crawl.rules.rule import Rule


def command(
    rule_id: Annotated[
        str | None, typer.Argument(metavar="ID", help="The rule to explain.", show_default=False)
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the reference as Markdown.")] = False,
    config_file: options.ConfigFile = None,
) -> None:
    """List the rules, or explain one: what it finds, why that matters, and the fix."""
    if as_json and markdown:
        raise UsageError("Choose one of --json and --markdown.")
    known = all_rules(load_config(config_file).patterns)
    if rule_id:
        # SARIF names a rule's milder findings as readonly-mismatch/low.
        rule_id = rule_id.partition("/")[0]
        reject_unknown([rule_id], known, "rules", "rule")
    rules = [known[rule_id]] if rule_id else list(known.values())
    if markdown:
        sys.stdout.buffer.write(manual.manual(rules).encode())
    elif as_json:
        for rule in rules:
            names = (field.name for field in fields(rule) if field.name not in ("check", "of_page"))
            print(json.dumps({name: getattr(rule, name) for name in names}))
    elif rule_id:
        _explain(rules[0])
    else:
        _list(rules)


def _list(rules: list[Rule[Any]]) -> None:
    console = PipeConsole(soft_wrap=True)
    column = max(len(rule.id) for rule in rules) + 2
    for rule in rules:
        facts = f"{rule.category:14}{rule.worst:10}"
        margin = column + len(facts)
        # A pipe gets one whole line for each rule.
        lines = wrap(rule.summary, max(25, console.width - margin)) if console.is_terminal else [rule.summary]
        summary = ("\n" + " " * margin).join(lines)
        console.print(Text.assemble((rule.id.ljust(column), "bold"), (facts, "dim"), summary))


def _explain(rule: Rule[Any]) -> None:
    console = PipeConsole(soft_wrap=True)
    width = min(console.width, 100)
    facts = f"  {rule.category}; severity {manual.severities(rule)}; precision {rule.precision}"
    console.print(Text.assemble((rule.id, "bold"), (facts, "dim")))
    for paragraph in filter(None, (rule.summary, rule.rationale)):
        console.print(Text(f"\n{fill(paragraph, width)}"))
    references = "\n".join(f"{name}  {url}" for name, url in manual.references(rule))
    sections = (("Fix", fill(rule.fix, width - 2)), *manual.examples(rule), ("References", references))
    for label, text in sections:
        if text:
            console.print(Text.assemble((f"\n{label}\n", "bold"), indent(text, "  ")))
