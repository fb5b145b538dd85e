"""Registrations that failed."""

from collections.abc import Iterator

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.rules.rule import Hit, PageView, rule
from webmcp_crawl.rules.traits.parties import ancestry
from webmcp_crawl.rules.traits.words import is_valid_name


@rule(
    category=Category.QUALITY,
    severities=(Severity.INFO, Severity.LOW),
    fix="Correct what the error names. To replace a tool, abort its signal first.",
    cwe=(252,),
    bad='registerTool({ name: "find a store", ... })',
    good='registerTool({ name: "find_store", ... })',
)
def rejected_registration(view: PageView) -> Iterator[Hit]:
    """A call to registerTool was rejected, or would be by the browser.

    Agents never see that tool, and the page seldom notices. It is info when the same tool was in fact
    registered by another call. A polyfill may accept a name that the browser rejects: one that is not 1 to
    128 of A-Z, a-z, 0-9, underscore, dot and hyphen.
    """
    page = view.page
    for version, tool in enumerate(page.tools):
        if tool.provider != "native" and not is_valid_name(tool.name):
            message = "The page's own modelContext accepted this name, but the browser would reject it."
            fix = "Use 1 to 128 ASCII letters, digits, underscores, dots and hyphens."
            yield Hit(
                Severity.LOW, Confidence.HIGH, message, "name", ascii(tool.name), fix=fix, version=version
            )
    rejections = [event for event in page.events if event.type == "rejected"]
    registered = {(tool.frame, tool.name, tool.description) for tool in page.tools} if rejections else ()
    for event in rejections:
        repeat = (event.frame, event.tool, event.description) in registered
        error = event.error or "No error was recorded"
        yield Hit(
            Severity.INFO if repeat else Severity.LOW,
            Confidence.HIGH,
            f"{'A second registration' if repeat else 'The registration'} was rejected. {error}",
            # The wording after the error's name changes with the browser's version.
            evidence=error.partition(":")[0],
            tool=event.tool,
            origin=next((frame.origin for frame in ancestry(page, event.frame)), None),
            source=event.source,
        )
