"""Pages whose silence means nothing."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Source
from webmcp_crawl.rules.rule import Hit, PageView, rule

_FIXES = {
    "partial": "Scan it again, with a longer --timeout if it ran out of time.",
    "blocked": "Let the crawler through, or scan it signed in with --storage-state, --header or --journey.",
    "skipped": "Take the URL off the list. If robots.txt is the cause and the site is yours, add "
    "--ignore-robots.",
    "failed": "Check that the URL opens in a browser from this machine, and scan it again.",
}
_FIXES_BY_CAUSE = {
    "script": "Open the page in a browser and mend the script that fails to load or throws. For a build "
    "folder, check that it is complete and is served under the base path that it was built for.",
    "journey": "Correct the journey at the line that failed, and scan the page again.",
    "no-case": "Give eval a case that runs on this page.",
}


@rule(
    category=Category.COVERAGE,
    severities=(Severity.MEDIUM,),
    fix="Remove the cause that the finding names, and scan the page again.",
    owasp=("MCP08",),
)
def not_inspected(view: PageView) -> Iterator[Hit]:
    """A page, or part of one, was not inspected.

    It may hold tools that no rule saw. Only a page with the status `ok` can be called clean. A page
    that --screen did not open is counted in the summary, and gets no finding.
    """
    page = view.page
    if page.inspected or page.screened:
        return
    reason = (page.reason or "no reason was recorded").rstrip(".")
    if page.kind == "listing":
        extent = "was only partly checked" if page.status == "partial" else "could not be read"
        message, fix = f"This input {extent}: {reason}.", "Correct the input and lint it again."
        path, _, line = page.url.rpartition("#L")
        source = Source(url=path, line=int(line)) if line.isdecimal() else None
    else:
        extent = "only partly" if page.status == "partial" else "not"
        message = f"The page was {extent} inspected ({page.status}): {reason}."
        fix = _FIXES_BY_CAUSE.get(page.cause or "", _FIXES[page.status])
        source = None
    yield Hit(Severity.MEDIUM, Confidence.HIGH, message, evidence=page.status, fix=fix, source=source)
