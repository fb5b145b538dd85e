import pytest

from webmcp_crawl.config.load import load_config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.page import Page
from webmcp_crawl.spiders.frontier import Frontier
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.targets.lists import Targets

SITE = "https://a.example/"


def job(urls, sitemaps=(), **flags):
    return Job.for_list(Targets(urls), load_config(**flags), sitemaps, out=None)


def test_routes_are_visited_once_on_each_site():
    urls = [f"{SITE}app/", f"{SITE}cart", "b.example"]
    targets = list(job(urls, ("https://c.example/maps/1.xml",), route=["cart", "#Page:id=1"]).targets)
    assert [target.url for target in targets] == [
        *(f"{SITE}app/", f"{SITE}cart", f"{SITE}app/#Page:id=1"),
        *("https://b.example/", "https://b.example/cart", "https://b.example/#Page:id=1"),
        *("https://c.example/cart", "https://c.example/#Page:id=1"),
    ]
    assert "http://www.b.example/cart" in targets[4].fallbacks


@pytest.mark.parametrize("route", ["https://b.example/x", "//b.example"])
def test_a_route_names_no_host(route):
    with pytest.raises(UsageError, match="--route must be a path"):
        job([SITE], route=[route])


def test_an_origin_is_replaced_whole_and_makes_another_list():
    urls = [f"{SITE}x?y=1", "a.example", "https://a.example.net/"]
    replaced = job(urls, replace_origin=["https://a.example=http://localhost:3000"])
    assert [(target.url, target.fallbacks) for target in replaced.targets] == [
        (url, ()) for url in ("http://localhost:3000/x?y=1", "http://localhost:3000/", urls[2])
    ]
    assert replaced.list_hash != job(urls).list_hash == Targets(urls).hash


def test_hash_routes_are_kept_apart():
    crawl = job([SITE], depth=1)
    frontier = Frontier(crawl)
    routes = ["#loans", "#Page:name=a", "#Page:name=b", "#/x?y=1", "#!z", "other#/view"]
    others = ["#", "#top", "#/", "#:~:text=a", "#/logout"]
    hrefs = [SITE + href for href in (*routes, *others)]
    front = frontier.listed(next(iter(crawl.targets)))
    links = frontier.links(front, Page(url=SITE, final_url=SITE, status="ok"), hrefs)
    assert [link.url.removeprefix(SITE) for link in links] == routes
