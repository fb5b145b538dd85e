"""What `call` prints: the result on standard output, and what came with it on standard error."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from webmcp_crawl.drive.calling import Called, as_text
from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.live.terminal import Terminal, finding_lines
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.records.version import FORMAT

_LISTED = 50


def call_record(
    tool: Tool, arguments: dict[str, Any], called: Called, findings: Sequence[Finding], redactor: Redactor
) -> dict[str, Any]:
    """The call as redacted JSON."""
    record = {
        "format": FORMAT,
        "tool": tool.name,
        "origin": tool.origin,
        "arguments": arguments,
        "status": called.result.status,
        "result": called.result.output,
        "error": called.result.error,
        "duration_ms": called.duration_ms,
        "requests": [
            {"method": each.method, "url": each.url, "type": each.kind, "outcome": each.outcome}
            for each in called.exchanges
        ],
        "console": [{"level": each.level, "text": each.text} for each in called.messages],
    }
    return {**redactor.data(record), "findings": list(map(dataclasses.asdict, findings))}


def print_call(record: dict[str, Any], findings: Sequence[Finding]) -> None:
    output, notes = Terminal(), Terminal(stderr=True)
    if record["status"] == "completed":
        for line in as_text(record["result"], indent=2).split("\n"):
            output.say(line)
        notes.say(f"{record['tool']} completed in {record['duration_ms']:,} ms.", "green")
    else:
        ending = "timed out" if record["status"] == "timeout" else "failed"
        notes.say(f"{record['tool']} {ending}: {record['error'] or record['status']}", "red", 2000)
    requests = [f"{each['method']} {each['url'][:300]} → {each['outcome']}" for each in record["requests"]]
    _section(notes, "Requests", requests)
    _section(notes, "Console", [f"{each['level']}: {each['text']}" for each in record["console"]])
    notes.say("Findings" if findings else "Findings: none", "bold")
    for finding in findings:
        notes.lines(finding_lines(finding), indent=2)


def _section(terminal: Terminal, title: str, lines: list[str]) -> None:
    terminal.say(title if lines else f"{title}: none", "bold")
    for line in lines[:_LISTED]:
        terminal.say(f"  {line}", limit=500)
    if len(lines) > _LISTED:
        terminal.say(f"  … and {len(lines) - _LISTED:,} more; --json lists all.", "dim")
