"""A summary in words, so that the terminal, the Markdown and the SARIF say the same. Holds no page text."""

from collections.abc import Sequence

from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.run import Run
from webmcp_crawl.reports.audit import Audit, sentences
from webmcp_crawl.reports.coverage import CodeCoverage
from webmcp_crawl.reports.driving import Driving
from webmcp_crawl.reports.groups import FoldedFinding
from webmcp_crawl.reports.summary import Summary

_ENDINGS = {
    "running": "The run has not finished: it is still going, or it was killed.",
    "interrupted": "The run was interrupted.",
    "out-of-time": "The run stopped at its time budget.",
}
CAUGHT = "Caught by the audit, with tools and no sign of them"
_WAYS_TO_REACH = ("--explore", "--depth", "--route PATH", "--journey FILE.py", "--storage-state")
_STOPS = {
    "step-budget": "Probing or exploring spent its steps on {}, so more may be there. Raise explore_steps.",
    "time-budget": "Probing or exploring spent its time on {}, so more may be there. Raise explore_seconds.",
    "error": "Probing or exploring ended at an error on {}, so more may be there.",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def coverage(summary: Summary) -> str:
    pages, tools = summary.pages, counted(summary.tools, "tool")
    if pages.listings == pages.total and summary.command == "lint":
        return f"Checked {tools}."
    seen = (
        counted(pages.total, "page")
        if pages.ok == pages.total
        else f"{pages.ok:,} of {counted(pages.total, 'page')}"
    )
    none = "no tools on those" if pages.screened else "no tools"
    found = f"{tools} on {counted(pages.with_tools, 'page')}" if summary.tools else none
    if summary.inspected_nothing and not summary.tools:
        return f"Inspected {seen}."
    return " ".join(filter(None, (f"Inspected {seen} and found {found}.", defined(summary.code))))


def screened(pages: int, audit: Audit | None) -> list[str]:
    said = f"{counted(pages, 'page')} screened: no sign of WebMCP in the text, so not opened or inspected."
    return ([said] if pages else []) + (sentences(audit) if audit else [])


def defined(code: CodeCoverage) -> str:
    """Empty where the code has no more tools than were seen."""
    if not code.tools_unreached:
        return ""
    seen = code.tools_defined - code.tools_unreached
    tools = counted(code.tools_defined, "tool")
    return f"The code defines {tools}: {seen:,} seen, {code.tools_unreached:,} not reached."


def reaching(given: Sequence[str]) -> str:
    """Advice on tools that are only in the code, without the flags that the run had already."""
    left = [way for way in _WAYS_TO_REACH if way.split()[0] not in given]
    if not left:
        return "To see them registered, add the steps that lead to them to the journey."
    ways = f"{', '.join(left[:-1])} or {left[-1]}" if left[1:] else left[0]
    return f"To see them registered, try {ways}."


def driven(driving: Driving) -> list[str]:
    if not driving.pages:
        return []
    said = f"Took {counted(driving.steps, 'step')} on {counted(driving.pages, 'page')}"
    held = f", and held back {counted(driving.writes_held, 'write')}" if driving.writes_held else ""
    return [f"{said}, with {counted(driving.calls, 'tool call')}{held}."]


def cut_short(driving: Driving) -> list[str]:
    return [_STOPS[ending].format(counted(pages, "page")) for ending, pages in driving.cut_short.items()]


def judged(judge: str | None, code: CodeCoverage) -> list[str]:
    """Where there was no tool, the model would have made no difference."""
    said = (
        "The built-in scorer judged the text alone. For the text model, which finds more: webmcp-crawl setup"
    )
    return [said] if judge == "built-in" and code.tools_defined else []


def code_caveats(code: CodeCoverage, given: Sequence[str]) -> list[str]:
    said = []
    if code.tools_unreached:
        said.append(f"{counted(code.tools_unreached, 'tool')} checked from the code only. {reaching(given)}")
    if code.pages_with_unread_code:
        pages = counted(code.pages_with_unread_code, "page")
        said.append(f"Some code of {pages} was not read, and may define more tools.")
    return said


def caveats(summary: Summary | Run) -> list[str]:
    """Each way in which the run falls short of its whole list, other than by pages that it missed."""
    said = []
    if ending := _ENDINGS.get(summary.state or ""):
        left = "Some URLs have" if summary.left is None else f"{counted(summary.left, 'URL')} of the list got"
        advice = " Go on with --resume." if summary.command == "scan" else ""
        said.append(ending + ("" if summary.left == 0 else f" {left} no record.") + advice)
    if summary.shard:
        said.append(f"This is only shard {summary.shard.index} of {summary.shard.count} of the list.")
    if summary.bad_rows:
        said.append(f"{counted(summary.bad_rows, 'row')} of the input could not be read.")
    return said


def is_whole(summary: Summary) -> bool:
    return summary.complete and not caveats(summary) and not summary.code.pages_with_unread_code


def findings(summary: Summary) -> str:
    counts = summary.findings
    causes = counts.causes_by_severity
    levels = ", ".join(f"{count:,} {severity}" for severity, count in causes.items() if count)
    if counts.shown:
        said = f"{counted(sum(causes.values()), 'finding')}: {levels}."
        if counts.shown > sum(causes.values()):
            folded = any(group.places for group in summary.worst)
            said += f" With repeats on other {'tools and ' if folded else ''}pages, {counts.shown:,}."
    elif summary.inspected_nothing:
        said = "Nothing was checked."
    else:
        whole = is_whole(summary)
        said = f"No findings{' to show' if counts.total else ''}{'' if whole else ' in what was inspected'}."
    if counts.shown and counts.new is not None:
        said += f" {counts.new:,} new, {counts.unchanged:,} in the baseline."
    unlisted = {
        "suppressed": counts.suppressed,
        "below the filters": counts.filtered - counts.folded,
        "with the same cause as another": counts.folded,
    }
    if others := ", ".join(f"{count:,} {why}" for why, count in unlisted.items() if count):
        said += f" Not listed: {others}."
    return said


def outcome(summary: Summary) -> str | None:
    """Why the exit code is what it is; None where no gate was asked for and nothing went wrong."""
    gate = summary.gate
    noun = "finding" if summary.findings.new is None else "new finding"
    failing = f"{counted(gate.failing_causes, noun)} at or above {gate.fail_on}"
    if summary.is_void:
        return "Incomplete: no page could be inspected."
    if summary.outcome == "incomplete":
        also = f" The gate failed too: {failing}." if gate.failing else ""
        if gate.require_complete and not summary.complete:
            done = (
                "explored to its end"
                if summary.driving.cut_short and not summary.pages.missed
                else "inspected"
            )
            return f"Incomplete: not every page was {done}, as --require-complete demands.{also}"
        if summary.app_did_not_start:
            return f"Incomplete: the app did not start, and no tool was seen.{also}"
        lack = (
            "not every tool in the code was seen"
            if summary.code.tools_unreached
            else "some code was not read"
        )
        return f"Incomplete: {lack}, and --require-reached was given.{also}"
    if gate.failing:
        return f"Gate failed: {failing}."
    if gate.fail_on is None or summary.outcome == "interrupted":
        return None
    scope = "" if is_whole(summary) else " for what was inspected"
    return f"Gate passed{scope}: no {noun} at or above {gate.fail_on}."


def truncation(left_out: int) -> str:
    return (
        f"To stay within GitHub's limits, findings.sarif leaves out {counted(left_out, 'alert')}, "
        "the least severe. findings.jsonl has every finding."
    )


def subject(place: FoldedFinding) -> str:
    """The tool, and the parameter or field if there is one. This is page text."""
    field = (place.path or "").partition("Schema.properties.")[2].removesuffix(".description")
    name = place.tool or position(place) or place.page
    return f"{name} ({field.replace('.properties.', '.')})" if field else name


def position(finding: Finding | FoldedFinding) -> str | None:
    """`file:line` in the checkout, or else in what was served. This is page text."""
    source = finding.source
    if source is None:
        return None
    file, line = (source.file, source.file_line) if source.file else (source.url, source.line)
    return f"{file}:{line}" if line else file
