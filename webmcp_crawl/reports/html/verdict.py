"""What the report says first, in words."""

from dataclasses import dataclass

from webmcp_crawl.records.finding import Severity
from webmcp_crawl.records.run import Run
from webmcp_crawl.reports.html.finding_groups import FindingGroup, FindingGroups
from webmcp_crawl.reports.html.page_sample import PageSample
from webmcp_crawl.reports.verdict import caveats, code_caveats, counted, cut_short, defined, driven, screened


@dataclass(frozen=True, slots=True)
class Conclusion:
    # A severity or a status: the class that colours it. `ok` is for a whole run with nothing found.
    tone: str
    headline: str
    detail: str


def unit(pages: PageSample) -> str:
    """What the run's records are: `lint` reads listings of tools, and no pages."""
    return "listing" if pages.total and pages.listings == pages.total else "page"


def judge_run(run: Run | None, findings: FindingGroups, pages: PageSample) -> Conclusion:
    noun, inspected = unit(pages), pages.statuses["ok"]
    missed = pages.total - inspected - pages.screened
    detail = _coverage(pages)
    if findings.severities.total() > findings.not_inspected:
        return _findings_verdict(findings, detail)
    nothing = "No findings to show" if findings.filtered or findings.suppressed else "No findings"
    if not pages.total:
        return Conclusion("skipped", "Nothing was inspected", "This run has no records.")
    if not inspected and not pages.statuses["partial"] and not pages.screened:
        return Conclusion(
            "failed", f"No {noun} could be inspected", "This run says nothing about their tools."
        )
    if missed:
        headline = f"{missed:,} of {counted(pages.total, noun)} not fully inspected"
        return Conclusion("partial", headline, f"{nothing} in what was seen. {detail}")
    if run and run.state != "finished":
        return Conclusion("partial", f"{nothing} so far, but the run is unfinished", detail)
    if pages.driving.cut_short:
        return Conclusion("partial", f"{nothing} so far, but exploring was cut short", detail)
    if (run and run.bad_rows) or pages.code.pages_with_unread_code:
        return Conclusion("partial", f"{nothing} in what could be read", detail)
    if pages.screened:
        headline = f"{nothing} in what was inspected" if inspected else "Every page was screened"
        return Conclusion("skipped", headline, detail)
    return Conclusion("ok" if nothing == "No findings" else "info", nothing, detail)


def _findings_verdict(findings: FindingGroups, detail: str) -> Conclusion:
    present = [level for level in reversed(Severity) if findings.severities[level]]
    leading = [level for level in present if level.rank >= Severity.HIGH.rank] or present[:1]
    named = sum(findings.severities[level] for level in leading)
    counts = " and ".join(f"{findings.severities[level]:,} {level}" for level in leading)
    milder = findings.severities.total() - named
    sentences = (
        [f"There {'is' if milder == 1 else 'are'} also {counted(milder, 'milder one')}."] if milder else []
    )
    if findings.new or findings.unchanged:
        new = f"{findings.new:,} {'is' if findings.new == 1 else 'are'}" if findings.new else "None is"
        sentences.append(f"{new} new since the baseline.")
    return Conclusion(
        present[0], f"{counts} finding{'' if named == 1 else 's'}", " ".join([*sentences, detail])
    )


def _coverage(pages: PageSample) -> str:
    noun, tools = unit(pages), counted(pages.tools, "tool")
    if noun == "listing":
        return f"Read {tools} from {counted(pages.total, noun)}, with no browser."
    found = f"{tools} on {counted(pages.with_tools, noun)}" if pages.tools else "no tools"
    if pages.screened and not pages.tools:
        found += " on those"
    inspected = f"Fully inspected {pages.statuses['ok']:,} of {counted(pages.total, noun)}"
    seen = f"{inspected}." if pages.screened == pages.total else f"{inspected}, and saw {found}."
    return " ".join(
        filter(None, (seen, defined(pages.code), *screened(pages.screened, None), *driven(pages.driving)))
    )


def notices(run: Run | None, findings: FindingGroups, pages: PageSample) -> list[str]:
    """Each way in which the run, or this report of it, is less than the whole."""
    said = [*cut_short(pages.driving), *code_caveats(pages.code, run.reach_flags if run else ())]
    if run:
        said = [*caveats(run), *said]
    if len(pages.pages) < pages.total or pages.brief or findings.unlisted:
        said.append(_too_large(findings, pages))
    return said


def _too_large(findings: FindingGroups, pages: PageSample) -> str:
    brief = f" ({pages.brief:,} without details)" if pages.brief else ""
    unlisted = f", and leave out the {findings.unlisted:,} mildest findings" if findings.unlisted else ""
    return (
        f"This run is too large to list in full. The totals cover all of it; the lists, the search and the "
        f"origin graph cover {len(pages.pages):,} of {counted(pages.total, unit(pages))}{brief}{unlisted}. "
        "pages.jsonl and findings.jsonl hold everything."
    )


def spread(group: FindingGroup, pages: PageSample) -> str:
    """Where a group of findings is: its one page, or how many. Sites are counted only if all are known."""
    if group.pages == 1:
        return group.shared.page
    numbers = [place.page for place in group.places]
    sites = {pages.sites[number] for number in numbers if number is not None}
    if len(numbers) == group.count and None not in numbers and len(sites) > 1:
        return counted(len(sites), "site")
    return counted(group.pages, unit(pages))
