"""From the facts of a visit to its status."""

from dataclasses import replace

import pytest

from webmcp_crawl.capture.content import Content
from webmcp_crawl.capture.responses import Answer
from webmcp_crawl.capture.startup import StartupFacts
from webmcp_crawl.capture.status import Navigation, Shown, VisitFacts, page_status
from webmcp_crawl.capture.walls import Shortfall
from webmcp_crawl.records.page import FailedScript, Frame

URL = "https://shop.example/"
GONE = (FailedScript(url=f"{URL}app.js", status=404),)
ROBOTS = Shortfall("skipped", "robots", "robots.txt forbids it")


def visit(*, status=200, headers=None, text="Shop", navigation=None, **facts):
    answer = Answer(URL, status, headers or {}) if status else None
    shown = Shown(url=URL, http_status=status, content=Content(text=text)) if status else None
    went = Navigation(url=URL, seconds=30, answer=answer, **navigation or {})
    return replace(VisitFacts(navigation=went, shown=shown), **facts)


def frame(reason, parent="f0"):
    return (Frame(id="f1", parent=parent, url=URL, origin=URL, inspected=False, reason=reason),)


def unanswered(**navigation):
    return visit(status=None, navigation=navigation)


TABLE = [
    (visit(), None, None, None),
    (visit(startup=StartupFacts(failed=GONE)), None, None, None),
    (visit(startup=StartupFacts(missing_from_other_sites=GONE)), None, None, None),
    (visit(text=" ", startup=StartupFacts(missing_from_other_sites=GONE)), "partial", "script", "app.js"),
    (visit(has_tools=True, startup=StartupFacts(missing=GONE)), "partial", "script", "HTTP 404"),
    (visit(startup=StartupFacts(errors=("TypeError: x",))), "partial", "script", "TypeError: x"),
    (visit(unfinished="a timer was pending"), "partial", "timeout", "passed while a timer was pending"),
    (visit(far_timer=True), "partial", "timeout", "due after the deadline"),
    (visit(unresponsive=True), "partial", "timeout", "stopped responding"),
    (visit(frames=frame("its renderer crashed")), "partial", "crash", "the frame"),
    (visit(frames=frame("it hung", None), unfinished="x"), "partial", "timeout", "the page was not fully"),
    (visit(gaps=(("limit", "too many"),), unfinished="x"), "partial", "limit", "too many; the deadline"),
    (visit(status=404, startup=StartupFacts(missing=GONE)), "failed", "http-error", "HTTP 404"),
    (visit(status=401), "blocked", "login", "HTTP 401"),
    (visit(status=429), "blocked", "rate-limit", "HTTP 429"),
    (visit(text="Verify you are human"), "blocked", "bot-wall", "challenge"),
    (visit(text="Verify you are human", has_tools=True), None, None, None),
    (visit(headers={"content-type": "application/pdf"}), "skipped", "not-html", "application/pdf"),
    (visit(navigation={"error": "net::ERR_ABORTED"}), "skipped", "not-html", "download"),
    (visit(navigation={"refusal": ROBOTS}), *ROBOTS),
    (visit(navigation={"crash": "it crashed"}), "failed", "crash", "it crashed"),
    (visit(navigation={"crash": "it crashed"}, has_tools=True), "partial", "crash", "it crashed"),
    (visit(navigation={"no_route": ("refused-address", "a subresource")}), None, None, None),
    (unanswered(), "failed", "timeout", "within 30 s"),
    (unanswered(error="net::ERR_CERT_INVALID"), "failed", "certificate", "ERR_CERT_INVALID"),
    (unanswered(error="x", no_route=("refused-address", "private")), "skipped", "refused-address", "private"),
    (
        unanswered(error="net::ERR_NAME_NOT_RESOLVED", earlier_faults=(("certificate", "expired"),)),
        *("failed", "certificate", "expired; also tried"),
    ),
    (VisitFacts(), None, None, None),
    (VisitFacts(gaps=(("closed", "it was closed"),)), "partial", "closed", "it was closed"),
]


@pytest.mark.parametrize(("facts", "status", "cause", "words"), TABLE)
def test_the_table(facts, status, cause, words):
    found = page_status(facts)
    assert (found[:2] if found else (None, None)) == (status, cause)
    assert found is None or words in found.reason
