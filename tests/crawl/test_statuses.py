"""One record for each URL, with the status that is true of it; and the crawler's politeness."""

import json
import time

import pytest

from tests.support.command import NO_OUTSIDE_NAMES
from tests.support.crawl import Scanned, registers, tools
from tests.support.web import Web

ARTICLE = "<title>Access denied: a history of locks</title>" + "<p>Verify you are human, the sign said." * 60
LATER = "<script>onload = () => setTimeout(() => (location = '{}'), 1000)</script>"
# The path, the answer, and the status and cause that it must get.
CASES = {
    "/empty": (("<p>No tools here.", 200, {}), "ok", None),
    "/article": ((ARTICLE, 200, {}), "ok", None),
    "/moved": (("", 301, {"Location": "/empty"}), "ok", None),
    "/missing": (("<p>Gone.", 404, {}), "failed", "http-error"),
    "/broken": (("", 500, {}), "failed", "http-error"),
    "/forbidden": (("<p>No.", 403, {}), "blocked", "bot-wall"),
    "/private": (("", 401, {"WWW-Authenticate": "Basic"}), "blocked", "login"),
    "/account": (("", 302, {"Location": "/login?next=/account"}), "blocked", "login"),
    "/login": (("<input type=password>", 200, {}), "ok", None),
    "/challenge": (("<title>Just a moment...</title>", 200, {}), "blocked", "bot-wall"),
    "/data": (("{}", 200, {"Content-Type": "application/json"}), "skipped", "not-html"),
    "/secret/page": ((registers("never_run"), 200, {}), "skipped", "robots"),
    "/to-secret": (("", 302, {"Location": "/secret/other"}), "skipped", "robots"),
    "/script-to-secret": (("<script>location = '/secret-by-script'</script>", 200, {}), "skipped", "robots"),
    "/later-to-secret": ((LATER.format("/secret/third"), 200, {}), "skipped", "robots"),
    "/script-to-forbidden": (("<script>location = '/forbidden'</script>", 200, {}), "blocked", "bot-wall"),
    "/script-to-missing": (("<script>location = '/missing'</script>", 200, {}), "failed", "http-error"),
}


@pytest.fixture(scope="module")
def site():
    def busy(handler):
        web.asked_at.append(time.monotonic())
        first = len(web.asked_at) == 1
        handler.answer(registers("patient"), 429 if first else 200, {"Retry-After": "2"})

    with Web() as web:
        web.asked_at = []
        web.route("/robots.txt", "User-agent: webmcp-crawl\nDisallow: /secret\n", site="site")
        for path, ((body, status, headers), *_) in CASES.items():
            web.route(path, body, status=status, headers=headers)
        web.route("/busy", busy)
        web.route("/secret-by-script", "<p>")
        web.route("/closed", "", status=429, headers={"Retry-After": "86400"})
        web.route("/", registers("found"))
        yield web


@pytest.fixture(scope="module")
def run(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("statuses")
    (folder / "opt-out.txt").write_text("shy.localhost\n")
    urls = [
        *map(site.url, CASES),
        site.url("busy", "busy"),
        site.url("closed", "closed"),
        site.url("", "shy"),
    ]
    rules = NO_OUTSIDE_NAMES.replace("=", f"=MAP www.shop.example 127.0.0.1:{site.port}, ")
    flags = ["--exclude", folder / "opt-out.txt", "--contact", "ops@example.org", "--browser-arg", rules]
    return Scanned(folder / "run", [*urls, "shop.example", "gone.example"], *flags, "--require-complete")


@pytest.mark.parametrize("path", CASES)
def test_status(run, site, path):
    (_, code, _), status, cause = CASES[path]
    page = run.page(site.url(path))
    assert (page["status"], page["cause"], bool(page["reason"])) == (status, cause, status != "ok")
    assert not page["tools"]
    assert ("not-inspected" in run.rules(site.url(path))) == (status != "ok")
    if code >= 400:
        assert page["http_status"] == code


def test_the_run_is_whole_and_says_that_it_is_incomplete(run):
    assert len(run.records) == len(CASES) + 5
    assert run.result.returncode == 3
    facts = json.loads((run.folder / "run.json").read_text())
    assert (facts["state"], facts["left"]) == ("finished", 0)
    assert facts["browser_version"] and facts["rules_version"] and facts["list_hash"]


def test_a_redirect_is_recorded(run, site):
    assert (run.page("/moved")["final_url"], run.page("/moved")["http_status"]) == (site.url("empty"), 200)


def test_what_is_forbidden_or_excluded_is_never_requested(run, site):
    assert run.page(site.url("", "shy"))["cause"] == "excluded"
    assert not [
        seen for seen in site.seen if seen.path.startswith("/secret/") or seen.host == "shy.localhost"
    ]


def test_every_request_names_the_crawler_and_its_operator(run, site):
    assert {"/robots.txt", "/empty"} <= {seen.path for seen in site.seen}
    for seen in site.seen:
        assert (
            "webmcp-crawl/" in seen.headers["user-agent"] and "ops@example.org" in seen.headers["user-agent"]
        )


def test_retry_after_is_obeyed(run, site):
    assert list(tools(run.ok("/busy"))) == ["patient"]
    first, second = site.asked_at
    assert second - first >= 2
    assert (run.page("/closed")["status"], run.page("/closed")["cause"]) == ("blocked", "rate-limit")
    assert sum(seen.path == "/closed" for seen in site.seen) == 1


def test_a_bare_domain_falls_back_in_the_same_record(run):
    page = run.ok("https://shop.example/")
    assert (page["final_url"], list(tools(page))) == ("http://www.shop.example/", ["found"])
    assert "unavailable-to-agents" in run.rules("https://shop.example/")  # Plain http is not secure.
    assert run.page("https://gone.example/")["reason"].startswith("the name gone.example does not resolve")


def test_a_server_error_for_robots_txt_forbids_the_site(tmp_path):
    with Web() as web:
        web.route("/robots.txt", "", status=503)
        [page] = Scanned(tmp_path, [web.route("/", "<p>")]).records
    assert (page["status"], page["cause"], "HTTP 503" in page["reason"]) == ("skipped", "robots", True)
    assert [seen.path for seen in web.seen] == ["/robots.txt"]


def test_pages_of_one_site_are_spaced_out(tmp_path):
    with Web() as web:
        times = []
        web.route("/page", lambda handler: (times.append(time.monotonic()), handler.answer("<p>")))
        web.route("/robots.txt", "User-agent: *\nCrawl-delay: 3\n")
        rules = NO_OUTSIDE_NAMES.replace("=", f"=MAP calm.example 127.0.0.1:{web.port}, ")
        run = Scanned(tmp_path, [f"http://calm.example/page?{n}" for n in range(3)], "--browser-arg", rules)
    assert [page["status"] for page in run.records] == ["ok"] * 3
    assert times[2] - times[0] >= 4
