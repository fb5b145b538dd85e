"""`scan --screen`, from end to end."""

import gzip
import json
import threading
import time

import pytest

from tests.support.command import scan
from tests.support.crawl import Scanned, registers, tools
from tests.support.tls import signed_by_a_private_ca
from tests.support.tunnel import tunnel_to
from tests.support.web import SITES, Web
from webmcp_crawl.screen import documents
from webmcp_crawl.screen.references import read_script

TOOL = registers("found")[8:-9]
TOKEN, COOKIE, KEY = "tok-4f9a1c77e2", "sid-b81d03aa56", "AIzaSyB3k9Xq7Lm2Vw8Zr5Tn1Yc4Hd6Jf0GpQsEu"
JS = {"Content-Type": "text/javascript"}
NO_AUDIT = ("--screen", "--audit-share", 0)


def script(source):
    return f'<script src="{source}"></script>'


def tagged(body, tag='"1"'):
    """An answer that honours If-None-Match."""

    def answer(handler):
        unchanged = handler.headers.get("If-None-Match") == tag
        handler.answer("" if unchanged else body, 304 if unchanged else 200, {"ETag": tag})

    return answer


def asked(web, site, path=None):
    return [each for each in web.seen if each.host == f"{site}.localhost" and path in (None, each.path)]


class Gauge:
    """Notes how many requests it is answering at once."""

    def __init__(self):
        self.most, self._now, self._lock = 0, 0, threading.Lock()

    def __call__(self, handler):
        with self._lock:
            self._now += 1
            self.most = max(self.most, self._now)
        time.sleep(0.03)
        with self._lock:
            self._now -= 1
        handler.answer("1", 200, JS)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    with Web(folder) as web, pytest.MonkeyPatch.context() as patch:
        cdn = web.origin("cdn")
        pages = {
            "plain": f"<p>{script(f'{cdn}/lib.js')}{script('/own.js')}<iframe src={cdn}/ad></iframe>",
            "twin": script(f"{cdn}/lib.js"),
            "chunk": '<script type=module src="/entry.js"></script>',
            "framed": "<iframe src=/frame></iframe>",
            "moved": "<script>location.replace('/there')</script>",
            "broken": script("/gone.js"),
            "forbidden": script("/private/a.js"),
            "bomb": script("/bomb.js"),
            "inward": script(f"http://127.0.0.1:{web.port}/inner.js"),
            "challenge": "<title>Just a moment...</title>",
            "long": " " * 500_000 + script("/late.js"),
            "linking": "<a href=/there>More</a>",
            **{f"busy{n}": "".join(script(f"{cdn}/slow.js?{n}.{m}") for m in range(4)) for n in range(5)},
        }
        urls = [web.route("/", page, site=site) for site, page in pages.items()]
        urls += [
            web.route("/", "", status=403, site="wall"),
            web.route("/", "", status=404, site="gone"),
            web.route("/", "%PDF", headers={"Content-Type": "application/pdf"}, site="paper"),
            web.route(
                "/", "", status=302, headers={"Location": web.url("private/", "forbidden")}, site="led"
            ),
            web.route(
                "/", "", status=302, headers={"Location": f"http://127.0.0.1:{web.port}/inner"}, site="lure"
            ),
            web.url("private/page", "forbidden"),
            "http://nowhere.test/",
        ]
        web.route("/robots.txt", "User-agent: *\nDisallow: /private/", site="forbidden")
        web.route("/lib.js", "1", headers=JS)
        web.route("/own.js", 'var label = "Node.js"', headers=JS)
        web.route("/entry.js", 'import("./late.js")', headers=JS)
        web.route("/late.js", TOOL, headers=JS)
        web.route("/frame", script("/late.js"))
        web.route("/there", registers("found"))
        web.route("/bomb.js", gzip.compress(b" " * 3_000_000), headers=JS | {"Content-Encoding": "gzip"})
        web.route("/slow.js", gauge := Gauge())
        patch.setenv("WEBMCP_CRAWL_TREAT_AS_PUBLIC", "*.localhost")
        patch.setenv("WEBMCP_CRAWL_SCREEN_BYTES", "2000000")
        run = Scanned(folder / "run", urls, *NO_AUDIT, "--depth", 1)
        run.web, run.gauge = web, gauge
        run.front = lambda site: run.page(web.url("", site))
        yield run


def test_a_page_with_no_sign_is_skipped_unopened_and_without_a_finding(mixed):
    page = mixed.front("plain")
    assert (page["status"], page["cause"], page["http_status"]) == ("skipped", "screened", 200)
    assert not mixed.rules(page["url"])
    assert {each.path for each in asked(mixed.web, "plain")} == {"/robots.txt", "/", "/own.js", "/Node.js"}
    assert not asked(mixed.web, "cdn", "/ad")


@pytest.mark.parametrize(
    ("site", "why", "found"),
    [
        ("chunk", "sign", True),
        ("framed", "sign", True),
        ("long", "sign", True),
        ("moved", "redirect", True),
        ("broken", "unread", False),
        ("forbidden", "unread", False),
        ("inward", "unread", False),
        ("bomb", "budget", False),
    ],
)
def test_in_doubt_the_page_is_opened(mixed, site, why, found):
    page = mixed.front(site)
    assert (page["rendered"]["why"], "found" in tools(page)) == (why, found)
    assert page["frames"]


@pytest.mark.parametrize(
    ("site", "status", "cause"),
    [
        ("wall", "blocked", "bot-wall"),
        ("challenge", "blocked", "bot-wall"),
        ("gone", "failed", "http-error"),
        ("paper", "skipped", "not-html"),
        ("led", "skipped", "robots"),
        ("lure", "skipped", "refused-address"),
    ],
)
def test_what_stands_in_place_of_a_page_gets_no_second_try(mixed, site, status, cause):
    page = mixed.front(site)
    assert (page["status"], page["cause"]) == (status, cause)
    assert len(asked(mixed.web, site, "/")) == 1


def test_robots_and_the_address_rule_hold(mixed):
    assert mixed.page("/private/page")["cause"] == "robots"
    assert mixed.page("nowhere.test/")["cause"] == "dns"
    # The browser loads a page's scripts whatever robots.txt says; it sends a Referer, and the screen none.
    forbidden = [
        each for each in mixed.web.seen if "/private/" in each.path and "referer" not in each.headers
    ]
    assert not forbidden
    assert not [each for each in mixed.web.seen if each.path.startswith("/inner")]


def test_a_shared_script_is_fetched_once_and_a_host_is_asked_for_six_at_most(mixed):
    assert len(asked(mixed.web, "cdn", "/lib.js")) == 1
    assert 1 < mixed.gauge.most <= 6


def test_the_links_of_a_screened_page_are_followed(mixed):
    assert mixed.front("linking")["cause"] == "screened"
    assert "found" in tools(mixed.ok(mixed.web.url("there", "linking")))


@pytest.mark.parametrize("page", sorted((SITES / "cases/late").glob("*.html")), ids=lambda page: page.stem)
def test_a_tool_that_comes_late_is_flagged(page):
    reading = documents.read_document(f"http://site.localhost/{page.name}", page.read_bytes()).reading
    files = [page.with_name(url.rpartition("/")[2]) for url in (*reading.scripts, *reading.guesses)]
    readings = [reading, *(read_script(reading.base, file.read_bytes()) for file in files)]
    assert "sign" in {each.objection[0] for each in readings if each.objection}


def test_the_next_night_asks_only_what_has_changed(tmp_path):
    """On a cluster, so that what is remembered also has to travel to a worker and back."""
    store = tmp_path / "store"
    flags = (*NO_AUDIT, "--store", store, "--cluster", "local")
    with Web(tmp_path) as web:
        urls = [
            web.route("/", tagged(script("/a.js")), site="same"),
            web.route("/", tagged(script("/b.js")), site="adopts"),
            web.route("/", registers("found"), site="drops"),
            web.route("/", tagged(script(f"/a.js?key={KEY}")), site="keyed"),
        ]
        web.route("/a.js", tagged("1")), web.route("/b.js", tagged("1"))
        Scanned(store / "2026-01-01", urls, *flags)
        web.route("/b.js", tagged(TOOL, '"2"')), web.route("/", "<p>", site="drops")
        web.seen.clear()
        run = Scanned(tmp_path / "run", urls, *flags)
    same, adopts, drops, _ = map(run.page, urls)
    assert (same["cause"], same["http_status"]) == ("screened", 200)
    assert [each.headers.get("if-none-match") for each in asked(web, "same")] == [None, '"1"', '"1"']
    assert "found" in tools(adopts)
    assert (drops["status"], drops["rendered"]["why"]) == ("ok", "known")
    # What names a key was not kept.
    assert not [each for each in asked(web, "keyed") if "if-none-match" in each.headers]


def test_credentials_certificates_the_proxy_and_the_delay(tmp_path, monkeypatch):
    context, root = signed_by_a_private_ca(tmp_path, "shop.test")
    cookie = {"name": "s", "value": COOKIE, "domain": "shop.test", "path": "/"}
    (state := tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie]}))
    monkeypatch.setenv("WEBMCP_CRAWL_DELAY", "0.4")
    times = []

    def page(handler):
        times.append(time.monotonic())
        handler.answer(script("/a.js"))

    with Web(tmp_path, tls=context) as web, tunnel_to(web.port) as proxy:
        web.route("/1", page), web.route("/2", page), web.route("/a.js", "1")
        flags = [
            "--ca-file",
            root,
            "--proxy",
            f"http://me:pw@127.0.0.1:{proxy.port}",
            "--storage-state",
            state,
        ]
        flags += ["--header", f"Authorization: Bearer {TOKEN}"]
        run = Scanned(tmp_path / "run", ["https://shop.test/1", "https://shop.test/2"], *NO_AUDIT, *flags)
    assert [page["cause"] for page in run.records] == ["screened"] * 2
    assert run.result.returncode == 0
    sent = {(each.headers["authorization"], each.headers["cookie"]) for each in web.seen}
    assert sent == {(f"Bearer {TOKEN}", f"s={COOKIE}")}
    assert times[1] - times[0] > 0.2


def test_a_time_budget_a_resume_and_the_audit(tmp_path):
    with Web(tmp_path) as web:
        hidden = registers("found").replace(
            ".modelContext.registerTool", "['model'+'Context']['register'+'Tool']"
        )
        urls = [web.route("/", hidden, site="hidden"), web.route("/", f"<p>{script('/a.js')}", site="plain")]
        web.route("/a.js", "1", headers=JS)
        flags = ("--screen", "--audit-share", 1, "--header", f"X-Key: {TOKEN}")
        cut = Scanned(tmp_path / "run", urls, *flags, "--time-budget", "0.001s")
        assert (cut.records, json.loads((cut.folder / "run.json").read_text())["left"]) == ([], 2)
        web.route("/", script(web.url("a.js", "cdn")), site="plain")
        run = Scanned(tmp_path / "run", urls, *flags, "--resume")
    assert [run.ok(url)["rendered"]["why"] for url in urls] == ["audit"] * 2
    assert "found" in tools(run.page(urls[0]))
    assert {each.headers.get("x-key") for each in asked(web, "cdn")} == {None}
    assert json.loads((run.folder / "run.json").read_text())["audit_share"] == 1


@pytest.mark.parametrize(
    ("flags", "said"),
    [(("--screen", "--require-complete"), "--require-complete"), (("--store", "s"), "--screen")],
)
def test_usage_errors(flags, said, tmp_path):
    result = scan("http://site.localhost/", *flags, cwd=tmp_path)
    assert (result.returncode, said in result.stderr) == (2, True)
