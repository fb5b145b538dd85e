"""Changes for a person to read, and as JSON."""

from collections.abc import Iterator
from typing import TextIO

from rich.padding import Padding
from rich.text import Text

from webmcp_crawl.records.version import FORMAT
from webmcp_crawl.reports.console import PipeConsole
from webmcp_crawl.survey.diff.change import ChangeType, FieldChange
from webmcp_crawl.survey.diff.display import ShownChange, shown
from webmcp_crawl.survey.diff.log import ChangeGroup, ChangeLog
from webmcp_crawl.text.visible import inert_json, visible

_SEVERITY_STYLES = {"critical": "bold white on red", "high": "bold red", "medium": "yellow", "low": "cyan"}
# The marks of `git diff --word-diff`, so that the diff also reads in a mail from cron. Added text is
# not green, because it may be an attack.
_EDITS = {"same": ("{}", ""), "removed": ("[-{}-]", "dim"), "added": ("{{+{}+}}", "bold magenta")}


def print_changes(changes: ChangeLog, limit: int | None, more: str, *, whole: bool = True) -> None:
    """At most `limit` entries of each kind; `more` says where the rest are."""
    console = PipeConsole(soft_wrap=True)
    if not changes.counts.keys() - {ChangeType.UNKNOWN}:
        compared = whole and not changes.counts
        console.print("No changes." if compared else "No changes among the pages that could be compared.")
    for kind in ChangeType:
        if not (left := changes.counts[kind]):
            continue
        console.print(Text(f"\n{kind.heading}: {left:,}", "bold"))
        for group in changes.groups(kind, limit):
            left -= group.count
            print_change(console, group.shown, _pages(group))
        if left:
            console.print(Text(f"  and {left:,} more: {visible(more)}", "dim"))


def write_json(changes: ChangeLog, out: TextIO) -> None:
    """One object with a list for each kind, written as a stream."""
    out.write(f'{{"format":{FORMAT}')
    for kind in ChangeType:
        out.write(f',\n"{kind}":[')
        for number, record in enumerate(changes.records(kind)):
            out.write((",\n " if number else "\n ") + inert_json(record.decode()))
        out.write("]")
    out.write("}\n")


def print_change(console: PipeConsole, change: ShownChange, footer: str = "", indent: int = 2) -> None:
    title = Text(" " * indent)
    if change.severity:
        title.append(change.severity, _SEVERITY_STYLES.get(change.severity, "dim")).append(" ")
    console.print(title.append(change.headline + (" (first seen)" if change.first_seen else "")))
    for line in filter(None, _details(change, footer)):
        if console.is_terminal:
            console.print(Padding(line, (0, 0, 0, indent + 4), expand=False), soft_wrap=False)
        else:
            console.print(Text(" " * (indent + 4)) + line)


def _details(change: ShownChange, footer: str) -> Iterator[Text]:
    yield Text(change.text)
    if change.evidence:
        yield Text(f'"{change.evidence}"', "italic")
    yield from map(_word_diff, change.fields)
    if change.more_fields:
        yield Text(f"and {change.more_fields:,} more fields")
    yield Text(footer, "dim")


def _pages(group: ChangeGroup) -> str:
    more = f" and {group.more_pages:,} more" if group.more_pages else ""
    return ", ".join(shown(page.url, 300) for page in group.pages) + more


def _word_diff(field: FieldChange) -> Text:
    line = Text(f"{field.path}: ")
    for span in field.words:
        marks, style = _EDITS[span.op]
        line.append(marks.format(span.text), style)
    return line
