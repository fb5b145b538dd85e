"""The rules' own documentation as Markdown: `webmcp-crawl rules --markdown > docs/rules.md`."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import regex

from webmcp_crawl.rules.rule import Rule
from webmcp_crawl.text.visible import visible

_OWASP_MCP_TOP_10 = "https://owasp.org/www-project-mcp-top-10/"
_INTRODUCTION = """# Rules

<!-- Generated from the rules: webmcp-crawl rules --markdown > docs/rules.md -->

Severity is the harm if a finding is true, and confidence is how sure the rule is of it. `high` and `critical`
are meant to stop a release. `webmcp-crawl rules ID` prints any entry below. To add rules of your own, see
[lint.md](lint.md#your-own-rules).
"""
_MARKUP = regex.compile(r"[\\`*<\[|$]|(?<!\w)_|_(?!\w)")


def severities(rule: Rule[Any]) -> str:
    ordered = sorted(rule.severities, key=lambda severity: severity.rank)
    return ", ".join(ordered)


def references(rule: Rule[Any]) -> list[tuple[str, str]]:
    """Each as its name and address."""
    weaknesses = [(f"CWE-{n}", f"https://cwe.mitre.org/data/definitions/{n}.html") for n in rule.cwe]
    return weaknesses + [(f"OWASP {entry}", _OWASP_MCP_TOP_10) for entry in rule.owasp]


def examples(rule: Rule[Any]) -> Iterator[tuple[str, str]]:
    for label, text in (("Flagged", rule.bad), ("Fixed", rule.good)):
        if text:
            yield label, "\n".join(map(visible, text.split("\n")))


def manual(rules: Iterable[Rule[Any]]) -> str:
    rules = list(rules)
    rows = (f"| [`{r.id}`](#{r.id}) | {r.category} | {severities(r)} | {_text(r.summary)} |" for r in rules)
    blocks = [
        _INTRODUCTION.rstrip(),
        "\n".join(["| Rule | Category | Severity | Finds |", "|---" * 4 + "|", *rows]),
    ]
    for category, members in groupby(rules, lambda rule: rule.category):
        blocks.append(f"## {category.capitalize()}")
        blocks += (block for rule in members for block in _entry(rule))
    return "\n\n".join(blocks) + "\n"


def _entry(rule: Rule[Any]) -> Iterator[str]:
    yield f"### {rule.id}"
    yield _text(f"{rule.summary} {rule.rationale}".strip())
    yield f"**Fix:** {_text(rule.fix)}"
    for label, text in examples(rule):
        yield f"{label}:\n\n```text\n{text}\n```"
    links = [f"[{name}]({url})" for name, url in references(rule)]
    yield " · ".join([f"Severity: {severities(rule)}", f"Precision: {rule.precision}", *links])


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", visible(text))
