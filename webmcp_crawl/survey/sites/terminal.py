"""A site's history for the terminal."""

from dataclasses import replace
from datetime import date

from rich.text import Text

from webmcp_crawl.reports.console import PipeConsole
from webmcp_crawl.survey.diff.display import shown
from webmcp_crawl.survey.diff.terminal import print_change
from webmcp_crawl.survey.sites.history import SiteHistory

_MOST_PAGES = 3


def print_history(history: SiteHistory) -> None:
    console = PipeConsole(soft_wrap=True)

    def where(urls: list[str]) -> str:
        """Nothing, for a site of one page."""
        more = f" and {len(urls) - _MOST_PAGES:,} more" if urls[_MOST_PAGES:] else ""
        named = ", ".join(shown(url, 300) for url in urls[:_MOST_PAGES])
        return f"  ({named}{more})" if history.page_count > 1 else ""

    console.print(Text(f"{shown(history.site, 270)}\n\nNights", "bold"))
    for outcome, urls in history.outcomes.items():
        line = f"  {_period(outcome.first, outcome.last):<24}  {outcome.status:<8}  {outcome.note}"
        console.print(Text(line + where(urls)))

    console.print(Text("\nTools" if history.tools else "\nNo tool was seen.", "bold"))
    for tool, urls in history.tools.items():
        console.print(Text(f"  {tool.name}" + (f" of {tool.origin}" if tool.origin else "") + where(urls)))
        for version in tool.versions:
            heading = f"{version.night}  {version.event}" + (" in the code" if version.from_code else "")
            if version.change:
                graded = f"{heading}, {version.change.severity}" if version.change.severity else heading
                print_change(console, replace(version.change, headline=graded, severity=None), indent=4)
            else:
                console.print(
                    Text(f"    {heading}" + (f": {version.description}" if version.description else ""))
                )

    console.print(Text("\nFindings" if history.findings else "\nNo findings in what was inspected.", "bold"))
    for finding, urls in history.findings.items():
        gone = f", gone on {finding.gone}" if finding.gone else ", not seen to be fixed"
        if finding.went_with_judge:
            gone = f", not reported by the other rules or judge of {finding.gone}"
        came = " (the rules or the judge changed then, so it may be older)" if finding.came_with_judge else ""
        suppressed = f"; suppressed: {finding.suppression}" if finding.suppression else ""
        footer = f"Seen {_period(finding.came, finding.last_seen)}{came}{gone}{suppressed}{where(urls)}"
        print_change(console, finding.shown, footer)


def _period(first: date, last: date) -> str:
    return f"{first} to {last}" if first != last else str(first)
