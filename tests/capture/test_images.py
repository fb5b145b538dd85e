"""Images out of view are not fetched, unless the page's code takes an interest in them."""

import pytest

from tests.support.crawl import Scanned, tools
from tests.support.web import Web

WAITING = ("listener", "delegated", "decode", "polled", "ordered", "assumed", "cloned", "lazy", "picture")
WAYS = (*WAITING, "overdue", "inline", "none")


@pytest.fixture(scope="module")
def web():
    def image(handler):
        web.closing.wait(0.3)
        svg = '<svg xmlns="http://www.w3.org/2000/svg" width="37" height="5"/>'
        handler.answer(svg, headers={"Content-Type": "image/svg+xml"})

    with Web() as web:
        web.route("/far.svg", image)
        yield web


@pytest.fixture(scope="module")
def run(web, tmp_path_factory):
    urls = [web.url(f"capture/images/?{way}", way) for way in reversed(WAYS)]
    return Scanned(tmp_path_factory.mktemp("run"), urls, "--timeout", "8")


def requests(web, way, path):
    return sum((seen.host, seen.path) == (f"{way}.localhost", path) for seen in web.seen)


@pytest.mark.parametrize("way", WAITING)
def test_a_page_that_waits_for_an_image_gets_the_real_one(run, way):
    assert set(tools(run.ok(f"?{way}"))) == {"early", "width_37"}


def test_a_broken_image_still_fails(run):
    assert set(tools(run.ok("?inline"))) == {"early", "broken"}


def test_images_that_nothing_waits_for_are_not_fetched(web, run):
    run.ok("?none")
    assert [requests(web, "none", f"/far.svg{query}") for query in ("", "?unwatched", "?own")] == [0, 0, 0]
    assert [requests(web, "listener", f"/far.svg{query}") for query in ("", "?unwatched")] == [1, 0]


def test_only_a_page_that_took_its_images_for_granted_is_loaded_twice(web, run):
    # A poll's first look may come before the load or after it.
    loads = {way: requests(web, way, f"/capture/images/?{way}") for way in WAYS if way != "polled"}
    assert loads == dict.fromkeys(loads, 1) | {"assumed": 2, "picture": 2}


def test_a_look_too_late_for_a_second_load_makes_the_page_partial(run):
    page = run.page("?overdue")
    assert (page["status"], page["cause"]) == ("partial", "timeout")
    assert "an image that had been held back" in page["reason"]
    assert set(tools(page)) == {"early"}
