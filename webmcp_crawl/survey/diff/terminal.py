"""Changes for a person to read, and as JSON."""

from collections.abc import Iterator
from typing import TextIO

from rich.padding import Padding
from rich.text import Text

from webmcp_crawl.records.version import FORMAT
from webmcp_crawl.reports.console import PipeConsole
from webmcp_crawl.survey.diff.change import Change, FieldChange, Kind
from webmcp_crawl.survey.diff.ledger import Group, Ledger
from webmcp_crawl.survey.diff.wording import headline, other_pages
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.visible import inert_json, visible

_SEVERITY_STYLES = {"critical": "bold white on red", "high": "bold red", "medium": "yellow", "low": "cyan"}
# The marks of `git diff --word-diff`, so that the diff also reads in a mail from cron.
_EDITS = {"same": ("{}", ""), "removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}
_MOST_FIELDS = 6


def print_changes(ledger: Ledger, limit: int | None, more: str, *, whole: bool = True) -> None:
    """At most `limit` entries of each kind; `more` says where the rest are."""
    console = PipeConsole(soft_wrap=True)
    if not ledger.counts.keys() - {Kind.UNKNOWN}:
        compared = whole and not ledger.counts
        console.print("No changes." if compared else "No changes among the pages that could be compared.")
    for kind in Kind:
        if not (left := ledger.counts[kind]):
            continue
        console.print(Text(f"\n{kind.heading}: {left:,}", "bold"))
        for group in ledger.groups(kind, limit):
            left -= group.count
            console.print(Text("  ") + _title(group.example))
            for line in _details(group):
                if console.is_terminal:
                    console.print(Padding(line, (0, 0, 0, 6), expand=False), soft_wrap=False)
                else:
                    console.print(Text(" " * 6) + line)
        if left:
            console.print(Text(f"  and {left:,} more: {visible(more)}", "dim"))


def write_json(ledger: Ledger, out: TextIO) -> None:
    """One object with a list for each kind, written as a stream."""
    out.write(f'{{"format":{FORMAT}')
    for kind in Kind:
        out.write(f',\n"{kind}":[')
        for number, record in enumerate(ledger.records(kind)):
            out.write((",\n " if number else "\n ") + inert_json(record.decode()))
        out.write("]")
    out.write("}\n")


def _title(change: Change) -> Text:
    title = Text()
    if change.severity:
        title.append(change.severity, _SEVERITY_STYLES.get(change.severity, "dim")).append(" ")
    return title.append(mask(headline(change)))


def _details(group: Group) -> Iterator[Text]:
    change = group.example
    for text in (change.message, change.description, change.reason):
        if text:
            yield Text(visible(text, 300))
    if change.evidence and change.evidence != change.tool:
        yield Text(f'"{visible(change.evidence, 300)}"', "italic")
    fields = change.fields or ()
    yield from map(_word_diff, fields[:_MOST_FIELDS])
    if len(fields) > _MOST_FIELDS:
        yield Text(f"and {len(fields) - _MOST_FIELDS:,} more fields")
    yield Text(", ".join(visible(page, 120) for page in group.pages) + other_pages(group), "dim")


def _word_diff(field: FieldChange) -> Text:
    line = Text(f"{visible(field.path, 120)}: ")
    for span in field.words:
        marks, style = _EDITS[span.op]
        line.append(marks.format(span.text), style)
    return line
