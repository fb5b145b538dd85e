"""Which of a page's links are other pages."""

from tests.support.crawl import Scanned, tools


def test_links_in_shadow_roots_are_followed(web, tmp_path):
    run = Scanned(tmp_path, [web.url("cases/shadow-links/index.html")], "--depth", 1)
    assert list(tools(run.ok("help.html"))) == ["find_answer"]


def test_a_fragment_that_names_an_element_is_no_route(web, tmp_path):
    fragments = ("", "top", "prices", "old", "caf%C3%A9", "loans", "/cart", "!help")
    page = "<h2 id=prices></h2><a name=old></a><p id=café>" + "".join(
        f"<a href=#{f}>x</a>" for f in fragments
    )
    web.route("/links/other", "")
    url = web.route("/links/", f"{page}<a href=other#section>x</a>")
    run = Scanned(tmp_path, [url], "--depth", 1)
    assert {link.removeprefix(url) for link in run.ok("/links/")["links"]} == {
        "#loans",
        "#/cart",
        "#!help",
        "other",
    }
