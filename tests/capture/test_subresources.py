"""A page loads as it does for a visitor: once, with its images, and with nothing fetched on its behalf."""

import threading

import pytest

from tests.support.crawl import Scanned, tools
from tests.support.web import Web

WAITING = (
    "listener",
    "delegated",
    "decode",
    "polled",
    "ordered",
    "assumed",
    "cloned",
    "lazy",
    "picture",
    "overdue",
)
WAYS = (*WAITING, "inline", "none")


@pytest.fixture(scope="module")
def web():
    def image(handler):
        web.closing.wait(0.3)
        svg = '<svg xmlns="http://www.w3.org/2000/svg" width="37" height="5"/>'
        handler.answer(svg, headers={"Content-Type": "image/svg+xml"})

    last_asked = threading.Event()

    def script(handler):
        """The first script comes only once the last has been asked for, which takes reading ahead."""
        if "last" in handler.path:
            last_asked.set()
        elif "first" in handler.path and not last_asked.wait(3):
            return handler.answer("", 404)
        name = handler.path.partition("?")[2].replace("&", "_")
        return handler.answer(f"ran.push('{name}')", headers={"Content-Type": "text/javascript"})

    with Web() as web:
        web.route("/part.js", script)
        web.route("/far.svg", image)
        yield web


@pytest.fixture(scope="module")
def run(web, tmp_path_factory):
    urls = [web.url(f"capture/images/?{way}", way) for way in reversed(WAYS)]
    urls.append(web.url("capture/blocking/", "blocking"))
    return Scanned(tmp_path_factory.mktemp("run"), urls, "--timeout", "8")


def requests(web, way, path):
    return sum((seen.host, seen.path) == (f"{way}.localhost", path) for seen in web.seen)


@pytest.mark.parametrize("way", WAITING)
def test_a_page_that_waits_for_an_image_gets_the_real_one(run, way):
    assert set(tools(run.ok(f"?{way}"))) == {"early", "width_37"}


def test_a_broken_image_still_fails(run):
    assert set(tools(run.ok("?inline"))) == {"early", "broken"}


def test_every_image_is_fetched(web, run):
    run.ok("?none")
    assert [requests(web, "none", f"/far.svg{query}") for query in ("", "?unwatched")] == [1, 1]


def test_no_page_is_loaded_twice(web, run):
    assert {requests(web, way, f"/capture/images/?{way}") for way in WAYS} == {1}


def test_blocking_scripts_are_fetched_together_and_once(web, run):
    assert list(tools(run.ok("blocking/"))) == ["first-a_b-last-links0"]
    asked = [
        seen.path for seen in web.seen if seen.host == "blocking.localhost" and "favicon" not in seen.path
    ]
    parts = [f"/part.js?{name}" for name in ("a&b", "first", "last")]
    assert sorted(asked) == ["/capture/blocking/", *parts, "/robots.txt"]
