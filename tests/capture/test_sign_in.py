"""A sign-in form in the place of a page, and the ordinary pages that most resemble one."""

import pytest

from tests.support.crawl import Scanned
from tests.support.web import SITES

WALLS, PAGES = (
    [f"{kind}/{file.name}" for file in sorted((SITES / "sign-in" / kind).iterdir())]
    for kind in ("walls", "pages")
)


@pytest.fixture(scope="module")
def run(web, tmp_path_factory):
    # Served apart from the folder, whose name would say that a login page is what was asked for.
    urls = [web.route(f"/{name}", (SITES / "sign-in" / name).read_text()) for name in WALLS + PAGES]
    return Scanned(tmp_path_factory.mktemp("run"), [*urls, web.url("sign-in/walls/bare.html?asked")])


@pytest.mark.parametrize("name", WALLS)
def test_only_a_sign_in_form_is_blocked(run, name):
    page = run.page(name)
    assert (page["status"], page["cause"]) == ("blocked", "login")
    assert "--journey" in page["reason"]


@pytest.mark.parametrize("name", [*PAGES, "?asked"])
def test_a_page_with_more_to_it_is_not(run, name):
    assert run.page(name)["status"] == "ok"
