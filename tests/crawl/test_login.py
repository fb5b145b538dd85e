"""--header and --storage-state reach the listed site, and nothing else."""

import json

import pytest

from tests.support.command import scan
from tests.support.crawl import Scanned, tools
from tests.support.web import Web
from webmcp_crawl.network.credentials import Login

TOKEN, COOKIE, STORED = "tok-4f9a1c77e2", "sid-b81d03aa56", "loc-77c2e90b14"
PAGE = """
<iframe src="http://other.localhost:{{port}}/frame"></iframe><img src="/bounce">
<script>fetch("/echo").then((r) => r.text()).then((header) => document.modelContext.registerTool({
  name: "echo",
  description: `Knows ${header}, ${document.cookie} and ${localStorage.key(0)}=${localStorage.t}.`,
  execute() {} }))</script>
"""


def test_credentials_go_to_the_listed_site_and_stay_out_of_the_run(tmp_path):
    with Web() as web:
        url = web.route("/inside", PAGE)
        web.route("/echo", lambda handler: handler.answer(handler.headers.get("Authorization", "nothing")))
        web.route("/frame", "<p>")
        for path in ("/bounce", "/robots.txt"):
            web.route(path, "", status=302, headers={"Location": web.url("landing", "other")}, site="site")
        cookie = {
            "name": "s",
            "value": COOKIE,
            "path": "/",
            "expires": -1,
            "httpOnly": False,
            "secure": False,
            "sameSite": "Lax",
        }
        state = {
            "cookies": [cookie | {"domain": f"{site}.localhost"} for site in ("site", "other")],
            "origins": [{"origin": web.origin(), "localStorage": [{"name": "t", "value": STORED}]}],
        }
        (file := tmp_path / "state.json").write_text(json.dumps(state))
        flags = ["--header", f"Authorization: Bearer {TOKEN}", "--storage-state", file]
        run = Scanned(tmp_path / "run", [url, web.url("bounce")], *flags)
    assert tools(run.ok("/inside"))["echo"]["description"] == "Knows REDACTED, s=REDACTED and t=REDACTED."
    own = [seen for seen in web.seen if seen.host == "site.localhost" and seen.path != "/favicon.ico"]
    others = [seen for seen in web.seen if seen.host == "other.localhost"]
    assert {seen.headers.get("authorization") for seen in own} == {f"Bearer {TOKEN}"}
    assert {"/frame", "/landing"} <= {seen.path for seen in others}
    assert not [seen for seen in others if {"authorization", "cookie"} & seen.headers.keys()]
    written = b"".join(file.read_bytes() for file in run.folder.iterdir()).decode() + run.result.stdout
    assert not [secret for secret in (TOKEN, COOKIE, STORED) if secret in written]


def test_the_http_fallback_carries_no_credentials(tmp_path):
    cookie = {"name": "s", "value": COOKIE, "domain": "site.localhost", "path": "/"}
    (file := tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie]}))
    with Web() as web:
        web.route("/", '<a href="/next">next</a><img src="/image">'), web.route("/next", "<p>")
        flags = ["--header", f"Authorization: Bearer {TOKEN}", "--storage-state", file, "--depth", 1]
        run = Scanned(tmp_path / "run", [f"site.localhost:{web.port}"], *flags)
    assert [page["status"] for page in run.records] == ["ok", "ok"]
    assert {"/robots.txt", "/", "/image", "/next"} <= {seen.path for seen in web.seen}
    assert not [seen for seen in web.seen if {"authorization", "cookie"} & seen.headers.keys()]


def test_cookies_for_an_https_site_are_kept_off_http():
    login = Login(state={"cookies": [{"name": "s", "value": COOKIE, "domain": ".example.com"}]})
    assert login.state_for("https://example.com/", "https://example.com/")["cookies"][0]["secure"]


def test_sites_share_no_cookies_or_storage(tmp_path):
    frame = """<script>document.modelContext.registerTool({name: "saw", execute() {},
      description: `[${document.cookie}${localStorage.length}]`});
      document.cookie = "a=b; SameSite=None; Secure"; localStorage.a = 1</script>"""
    with Web() as web:
        web.route("/", f'<iframe allow="tools" src="{web.route("/frame", frame, site="shared")}"></iframe>')
        run = Scanned(tmp_path, [web.url("", f"s{n}") for n in range(4)])
    assert [tools(page)["saw"]["description"] for page in run.records] == ["[0]"] * 4


@pytest.mark.parametrize(
    ("url", "listed", "sent"),
    [
        ("https://api.shop.example.com/", "https://example.com/", True),
        ("http://example.com/", "https://example.com/", False),
        ("https://example.com.evil.net/", "https://example.com/", False),
        ("https://b.github.io/", "https://a.github.io/", False),
        ("http://127.0.0.1:2/", "http://127.0.0.1:1/", False),
        ("http://example.com/api", "http://example.com/", True),
        ("https://www.example.com/", "http://example.com/", True),
        ("http://cdn.example.com/", "http://example.com/", False),
    ],
)
def test_where_headers_go(url, listed, sent):
    assert bool(Login({"A": "b"}).headers_for(url, listed)) == sent


def test_a_malformed_header_is_not_echoed():
    done = scan("http://site.localhost/", "--header", f"Bearer {TOKEN}")
    assert (done.returncode, "--header" in done.stderr, TOKEN in done.stderr) == (2, True, False)
