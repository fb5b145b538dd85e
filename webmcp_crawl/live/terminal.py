"""Page text on a terminal. Everything is a `Text`, so that no page can write Rich's markup."""

import sys
from collections.abc import Iterable

from rich.text import Text

from webmcp_crawl.live.standard_input import input_lines
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.reports.console import PipeConsole
from webmcp_crawl.reports.terminal import finding_heading
from webmcp_crawl.text.visible import visible


class Terminal(PipeConsole):
    def say(self, text: str, style: str = "", limit: int | None = None) -> None:
        self.lines([Text(visible(text, limit), style)])

    def lines(self, lines: Iterable[Text], indent: int = 0) -> None:
        for line in lines:
            self.print(Text(" " * indent) + line, soft_wrap=True)


def finding_lines(finding: Finding) -> list[Text]:
    lines = [finding_heading(finding), Text(f"  {visible(finding.message, 600)}")]
    if finding.evidence:
        lines.append(Text(f"  > {visible(finding.evidence, 240)}", "yellow"))
    return lines


async def user_agrees(question: str) -> bool:
    """Ask on the terminal while the page's events keep arriving, so that a change meanwhile is seen."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return (await anext(input_lines(), "")).strip().lower() in ("y", "yes")
