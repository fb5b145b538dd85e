"""A public site cannot lead the crawler to a private address. Both servers are ours, on loopback."""

import base64
import http.client
import re
from urllib.parse import urlsplit

import pytest

from tests.support.browsers import BUILDS, executable
from tests.support.crawl import Scanned, registers, tools
from tests.support.tls import self_signed
from tests.support.tunnel import tunnel_to
from tests.support.web import Web

LURE = """
<iframe src="INSIDE/frame"></iframe><img src="INSIDE/image"><script src="INSIDE/script"></script>
<link rel="prefetch" href="INSIDE/prefetch"><iframe src="http://inside.localhost:PORT/by-name"></iframe>
<script>
  fetch("INSIDE/fetch", { mode: "no-cors" }).catch(() => {});
  fetch("/away", { mode: "no-cors" }).catch(() => {});
  navigator.sendBeacon("INSIDE/beacon");
  new WebSocket("ws://127.0.0.1:PORT/socket");
  new Worker(URL.createObjectURL(new Blob(['fetch("INSIDE/worker").catch(() => postMessage(0))'])));
</script>
"""


@pytest.mark.parametrize("build", BUILDS)
def test_no_way_leads_inside(build, tmp_path, monkeypatch):
    monkeypatch.setenv("WEBMCP_CRAWL_TREAT_AS_PUBLIC", "public.localhost")
    with Web() as outside, Web() as inside:
        target = f"http://127.0.0.1:{inside.port}"
        lure = LURE.replace("INSIDE", target).replace("PORT", str(inside.port))
        outside.route("/lure", lure + registers("public") + '<script src="/app.js"></script>')
        outside.route("/app.js", f"{registers('mapped')[8:-9]}\n//# sourceMappingURL={target}/map")
        outside.route("/script-away", f'<script>location = "{target}/script-redirect"</script>')
        for path in ("/away", "/robots.txt"):
            outside.route(path, "", status=302, headers={"Location": f"{target}/redirect"})
        outside.route("/pages.xml", f"<urlset><url><loc>{target}/in-sitemap</loc></url></urlset>")
        parts = "".join(
            f"<sitemap><loc>{url}</loc></sitemap>"
            for url in (outside.url("pages.xml", "public"), f"{target}/part.xml")
        )
        outside.route("/index.xml", f"<sitemapindex>{parts}</sitemapindex>")
        urls = [outside.url(path, "public") for path in ("lure", "away", "script-away")]
        flags = [
            "--sitemap",
            outside.url("index.xml", "public"),
            "--source-root",
            tmp_path,
            "--browser",
            executable(build),
        ]
        run = Scanned(tmp_path / "run", urls, *flags)
    assert inside.seen == []
    assert set(tools(run.ok("/lure"))) == {"public", "mapped"}
    for ending in ("/away", "/script-away", "/in-sitemap", "/part.xml"):
        assert (run.page(ending)["status"], run.page(ending)["cause"]) == ("skipped", "refused-address"), (
            ending
        )


def test_the_same_lure_works_on_a_private_page_that_was_listed(tmp_path):
    with Web() as listed, Web() as inside:
        lure = LURE.replace("INSIDE", f"http://127.0.0.1:{inside.port}").replace("PORT", str(inside.port))
        Scanned(tmp_path, [listed.route("/lure", lure)]).ok("/lure")
    assert {"/frame", "/image", "/script", "/by-name", "/fetch", "/socket", "/worker"} <= {
        seen.path for seen in inside.seen
    }


@pytest.mark.parametrize("build", BUILDS)
def test_a_proxy_carries_everything_and_the_browser_adds_nothing(build, tmp_path):
    with Web() as site, Web() as proxy:

        def forward(handler):
            connection = http.client.HTTPConnection("127.0.0.1", site.port, timeout=10)
            connection.request("GET", urlsplit(handler.path).path, headers={"Via": "proxy"})
            answer = connection.getresponse()
            handler.answer(answer.read(), answer.status)

        for path in ("/page", "/robots.txt"):
            proxy.route(path, forward)
        site.route("/page", registers("proxied"))
        urls = [site.url("page"), "http://only-the-proxy-knows.example/page"]
        flags = ["--proxy", f"http://me:p%40ss@127.0.0.1:{proxy.port}", "--browser", executable(build)]
        run = Scanned(tmp_path / "run", urls, *flags, f"--browser-arg=--log-net-log={tmp_path / 'net.json'}")
    # The browser's own log has even the requests that never got as far as a connection.
    attempted = set(re.findall(r'"url":"\w+://([^/":]+)', (tmp_path / "net.json").read_text()))
    outside = {host for host in attempted if not host.endswith(("localhost", ".invalid"))}
    assert outside == {"only-the-proxy-knows.example"}
    assert [list(tools(run.ok(url))) for url in urls] == [["proxied"]] * 2
    assert {seen.headers.get("via") for seen in site.seen} == {"proxy"}
    assert {seen.headers["proxy-authorization"] for seen in proxy.seen} == {
        f"Basic {base64.b64encode(b'me:p@ss').decode()}"
    }
    assert {urlsplit(seen.path).hostname for seen in proxy.seen} == {
        "site.localhost",
        "only-the-proxy-knows.example",
    }


@pytest.mark.parametrize(("kind", "scheme"), [("http", "https"), ("socks5", "https"), ("socks5", "http")])
def test_a_proxy_that_tunnels(kind, scheme, tmp_path):
    with Web(tls=self_signed(tmp_path) if scheme == "https" else None) as site, tunnel_to(site.port) as proxy:
        site.route("/page", registers("tunnelled"))
        flags = ["--proxy", f"{kind}://me:p%40ss@127.0.0.1:{proxy.port}"]
        url = f"{scheme}://only-the-proxy-knows.example/page"
        run = Scanned(tmp_path / "run", [url], *flags, "--browser-arg=--ignore-certificate-errors")
    assert list(tools(run.ok("/page"))) == ["tunnelled"]
    assert {"/robots.txt", "/page"} <= {seen.path for seen in site.seen}
    port = {"http": 80, "https": 443}[scheme]
    assert set(proxy.asked) == {("me:p@ss", f"only-the-proxy-knows.example:{port}")}


def test_https_passes_through_the_guard(tmp_path, monkeypatch):
    monkeypatch.setenv("WEBMCP_CRAWL_TREAT_AS_PUBLIC", "public.localhost")
    with Web(tls=self_signed(tmp_path)) as web:
        web.route("/robots.txt", "User-agent: *\nDisallow: /secret\n")
        web.route("/page", f"<!--{'x' * 3_000_000}-->" + registers("secure"))
        urls = [web.url(path, "public") for path in ("page", "secret")]
        run = Scanned(tmp_path / "run", urls, "--browser-arg=--ignore-certificate-errors")
    assert list(tools(run.ok("/page"))) == ["secure"]
    assert run.page("/secret")["cause"] == "robots"
