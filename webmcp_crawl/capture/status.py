"""The one function that turns what happened in a visit into a page's `status`, `cause` and `reason`."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from webmcp_crawl.capture import walls
from webmcp_crawl.capture.content import Content
from webmcp_crawl.capture.responses import Answer
from webmcp_crawl.capture.startup import StartupFacts
from webmcp_crawl.capture.walls import Shortfall
from webmcp_crawl.records.page import FailedScript, Frame, Page
from webmcp_crawl.text.masking import shorten

STILL_LOADING = "it was still loading"
_MOST_REASONS = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class Shown:
    """The top document that the browser ended up with."""

    url: str
    http_status: int | None = 200
    mime_type: str = "text/html"
    is_error_page: bool = False
    content: Content = field(default_factory=Content)


@dataclass(frozen=True, slots=True, kw_only=True)
class Navigation:
    """How a crawler's request for a page went. A tab that someone is using has none."""

    url: str
    seconds: float = 0.0
    # The crawler's own decision not to request it, or not to follow its redirect.
    refusal: Shortfall | None = None
    answer: Answer | None = None
    # The browser's error, such as `net::ERR_NAME_NOT_RESOLVED`.
    error: str | None = None
    # The cause and the reason, where the guard could not or would not connect.
    no_route: tuple[str, str] | None = None
    # The cause and the reason for each spelling of the address that was tried before this one.
    earlier_faults: tuple[tuple[str, str], ...] = ()
    # Why the user's journey did not run to its end.
    journey_failure: str | None = None
    # Why the browser was lost under the page.
    crash: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class VisitFacts:
    navigation: Navigation | None = None
    shown: Shown | None = None
    has_tools: bool = False
    frames: tuple[Frame, ...] = ()
    # The cause and the reason for each thing that a collector missed.
    gaps: tuple[tuple[str, str], ...] = ()
    # What was still going on at the deadline.
    unfinished: str | None = None
    # Code for WebMCP set a timer that is due long after the visit, and none of its tools is known.
    far_timer: bool = False
    # The page did not answer when it was read at the end.
    unresponsive: bool = False
    startup: StartupFacts = field(default_factory=StartupFacts)


def page_status(facts: VisitFacts) -> Shortfall | None:
    """Why the page is not `ok`; None if it is."""
    navigation = facts.navigation
    found = (_not_the_page(facts, navigation) if navigation else None) or _not_all_of_it(facts)
    answered = navigation and navigation.answer and navigation.answer.status
    if found and found.status == "failed" and navigation and navigation.earlier_faults and not answered:
        # That `www.` does not exist says less than what was wrong with the address that was listed.
        faults = [*navigation.earlier_faults, (found.cause, found.reason)]
        cause, reason = next((fault for fault in faults if fault[0] != "dns"), faults[0])
        return Shortfall("failed", cause, f"{reason}; also tried with www. and over http")
    return found


def with_status(page: Page, facts: VisitFacts) -> Page:
    if (found := page_status(facts)) is None:
        return replace(page, status="ok", cause=None, reason=None)
    page = replace(page, status=found.status, cause=found.cause, reason=found.reason)
    answer = facts.navigation.answer if facts.navigation else None
    if answer and answer.status and found.status != "partial":
        return replace(page, final_url=answer.url, http_status=answer.status)
    return page


def _not_the_page(facts: VisitFacts, navigation: Navigation) -> Shortfall | None:
    """The browser got no document, or one that stands in the place of the page."""
    shown, answer = facts.shown, navigation.answer
    if navigation.crash:
        return Shortfall("partial" if facts.has_tools else "failed", "crash", navigation.crash)
    if navigation.journey_failure:
        return Shortfall("partial", "journey", navigation.journey_failure)
    if navigation.refusal:
        return navigation.refusal
    if answer and not answer.error and (wall := walls.judge_answer(answer)):
        return wall
    if navigation.no_route and (navigation.error or shown is None or shown.is_error_page):
        cause, reason = navigation.no_route
        return Shortfall("skipped" if cause == "refused-address" else "failed", cause, reason)
    if navigation.error or (shown and shown.is_error_page):
        if navigation.error == "net::ERR_ABORTED" and answer and answer.status == 200:
            return Shortfall("skipped", "not-html", "not a page but a download")
        code = navigation.error or (answer.error if answer else None) or "no response"
        return walls.judge_status(answer.status if answer else None) or walls.judge_error(code)
    if shown is None:
        if (gap := _not_all_of_it(facts)) and gap.cause != "timeout":
            return gap._replace(status="failed")
        return Shortfall("failed", "timeout", f"no document arrived within {navigation.seconds:g} s")
    if answer is None and (wall := walls.judge_answer(Answer(shown.url, shown.http_status, {}))):
        return wall
    if shown.mime_type not in walls.HTML_TYPES:
        return Shortfall("skipped", "not-html", f"not HTML but {shown.mime_type}")
    wall = walls.judge_content(shown.content, navigation.url, shown.url, has_tools=facts.has_tools)
    return wall or walls.judge_status(shown.http_status)


def _not_all_of_it(facts: VisitFacts) -> Shortfall | None:
    gaps = list(dict.fromkeys(_gaps(facts)))
    if not gaps:
        return Shortfall("partial", "timeout", "the page stopped responding") if facts.unresponsive else None
    return Shortfall("partial", gaps[0][0], "; ".join(reason for _, reason in gaps[:_MOST_REASONS]))


def _gaps(facts: VisitFacts) -> Iterator[tuple[str, str]]:
    yield from facts.gaps
    startup = facts.startup
    text = facts.shown.content.text if facts.shown else None
    # Another site's module that is missing from a page with nothing on it was the app, and no tracker.
    blank = not facts.has_tools and text is not None and not text.strip()
    missing = startup.missing or (startup.missing_from_other_sites if blank else ())
    for script in missing:
        yield "script", f"the script {shorten(script.url, 200)} did not load: {_what_went_wrong(script)}"
    if startup.errors and not missing:
        yield "script", f"its code uses WebMCP, threw an error and registered nothing: {startup.errors[0]}"
    hung = [frame for frame in facts.frames if frame.reason and frame.reason != STILL_LOADING]
    if facts.unfinished and not any(frame.parent is None and frame.active for frame in hung):
        yield "timeout", f"the deadline passed while {facts.unfinished}"
    if facts.far_timer:
        yield "timeout", "its code for WebMCP set a timer that is due after the deadline; raise --timeout"
    for frame in hung:
        which = f"the frame {shorten(frame.url, 200)}" if frame.parent else "the page"
        cause = "crash" if "crashed" in (frame.reason or "") else "timeout"
        yield cause, f"{which} was not fully inspected: {frame.reason}"


def _what_went_wrong(script: FailedScript) -> str:
    return script.error or f"HTTP {script.status}"
