"""The ways into a crawl: links, sitemaps, a folder, `scrapy crawl`, and the demo."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.command import NO_OUTSIDE_NAMES, OFFLINE, lines, run, scan
from tests.support.crawl import Scanned, registers, tools
from tests.support.web import Web

RUN_FILES = {
    "pages.jsonl",
    "findings.jsonl",
    "findings.sarif",
    "summary.json",
    "report.html",
    "report.md",
    "run.json",
}


def links(*hrefs):
    return "".join(f'<a href="{href}">link</a>' for href in hrefs)


def test_links_are_followed_within_the_site_the_depth_and_the_cap(tmp_path):
    with Web() as web:
        web.route(
            "/",
            links("/a#top", "/a", "/", "/logout", "/file.pdf", "mailto:x@y.z", web.url("a", "other")),
            site="site",
        )
        web.route("/a", links("/b", "/") + registers("on_a"))
        web.route("/b", links("/too-deep"))
        web.route("/", links(*(f"/b?{n}" for n in range(9))), site="wide")
        crawl = Scanned(tmp_path, [web.url(), web.url("", "wide")], "--depth", 2, "--max-pages-per-site", 4)
    own = {page["url"]: (page["depth"], page["seed"]) for page in crawl.records if "wide" not in page["url"]}
    assert own == {web.url(): (0, None), web.url("a"): (1, web.url()), web.url("b"): (2, web.url())}
    assert len(crawl.records) == 3 + 4
    assert list(tools(crawl.ok("/a"))) == ["on_a"]


def test_a_sitemap_index_with_gzip_and_a_missing_part(tmp_path):
    with Web() as web:
        parts = "".join(
            f"<sitemap><loc>{web.url(name)}</loc></sitemap>" for name in ("a.xml.gz", "gone.xml", "index.xml")
        )
        index = web.route("/index.xml", f"<sitemapindex>{parts}</sitemapindex>")
        page = web.route("/page", registers("mapped"))
        web.route(
            "/a.xml.gz",
            gzip.compress(
                f"<urlset><url><loc>{page}</loc></url><url><loc>file:///x</loc></url></urlset>".encode()
            ),
        )
        crawl = Scanned(tmp_path / "run", [], "--sitemap", index)
        nothing = scan("--sitemap", web.url("gone.xml"), "--out", tmp_path / "none")
    assert list(tools(crawl.ok("/page"))) == ["mapped"]
    assert (crawl.page("gone.xml")["cause"], len(crawl.records)) == ("sitemap", 2)
    assert (nothing.returncode, "HTTP 404" in nothing.stderr) == (2, True)


def test_hash_routes_are_followed_and_a_preview_stands_in_for_production(tmp_path):
    with Web() as web:
        listed = "<urlset><url><loc>https://shop.example/hash-routes/</loc></url></urlset>"
        flags = ["--sitemap", web.route("/map.xml", listed, site="maps"), "--depth", 1, "--wait", 0.5]
        crawl = Scanned(tmp_path, [], *flags, "--replace-origin", f"https://shop.example={web.origin()}")
    assert {page["url"]: list(tools(page)) for page in crawl.records} == {
        web.url("hash-routes/"): [],
        web.url("hash-routes/#Page:name=loans"): ["list_loans"],
    }


def test_a_nested_build_is_served_at_its_base_with_its_routes(tmp_path):
    (root := tmp_path / "dist/shop/browser").mkdir(parents=True)
    (root / "index.html").write_text('<base href="/shop/"><script src="main.js"></script>')
    (root / "main.js").write_text(
        "document.modelContext.registerTool({description: 'Shows a thing.', execute() {},"
        " name: (location.pathname + location.hash).replace(/\\W/g, '_')})"
    )
    flags = ["--serve", tmp_path / "dist", "--wait", 0.5, "--route"]
    crawl = Scanned(tmp_path / "run", [], *flags, "/shop/cart/1", "--route", "#pay")
    assert {name for page in crawl.records for name in tools(page)} == {
        "_shop_",
        "_shop_cart_1",
        "_shop__pay",
    }
    assert f"Serving {root} at the base path /shop/" in crawl.result.stderr
    wrong = scan(*flags, "/cart")
    assert (wrong.returncode, '"/shop/cart"' in wrong.stderr) == (2, True)


def test_a_source_map_named_by_a_header_is_read(tmp_path):
    call = registers("mapped").removeprefix("<script>").removesuffix("</script>")
    (checkout := tmp_path / "checkout").mkdir()
    # Two files hold the same call, so only the map can tell which one was built.
    for name in ("a.js", "z.js"):
        (checkout / name).write_text(f"// One line.\n{call}")
    source_map = {"version": 3, "sources": ["z.js"], "names": [], "mappings": "AACA"}
    with Web() as web:
        web.route("/js/app.js", call, headers={"Content-Type": "text/javascript", "SourceMap": "hidden.map"})
        web.route("/js/hidden.map", json.dumps(source_map))
        url = web.route("/", '<script src="/js/app.js"></script>')
        crawl = Scanned(tmp_path / "run", [url], "--source-root", checkout)
    source = tools(crawl.ok(url))["mapped"]["source"]
    assert (source["file"], source["file_line"]) == ("z.js", 2)
    assert "/js/hidden.map" in [seen.path for seen in web.seen]


def test_a_served_folder_ignores_robots_and_gates(tmp_path):
    (site := tmp_path / "site").mkdir()
    key = "AKIA" + "Q7R2M4XW9TB5K3ZD"
    (site / "robots.txt").write_text("User-agent: *\nDisallow: /\n")
    (site / "index.html").write_text(registers("leak", f"Use the key {key}."))
    crawl = Scanned(tmp_path / "run", [], "--serve", site, "--fail-on", "high")
    assert (crawl.result.returncode, "hardcoded-secret" in crawl.rules("/")) == (1, True)
    assert not [file for file in crawl.folder.iterdir() if key.encode() in file.read_bytes()]
    assert key not in crawl.result.stdout + crawl.result.stderr
    assert "hardcoded-secret" in run("lint", crawl.folder).stdout
    again = scan("--serve", site, "--out", crawl.folder)
    assert (again.returncode, "already holds a run" in again.stderr) == (2, True)


def test_scrapy_crawl_gives_the_same_run_folder(web, tmp_path):
    (listed := tmp_path / "sites.txt").write_text(web.url("capture/imperative/"))
    ours = Scanned(tmp_path / "scan", [], "--list", listed)
    command = [
        sys.executable,
        "-m",
        "scrapy",
        "crawl",
        "sites",
        "-a",
        f"list={listed}",
        "-a",
        f"out={tmp_path / 'scrapy'}",
    ]
    settings = {"WEBMCP_CRAWL_BROWSER_ARGS": f'"{NO_OUTSIDE_NAMES}"'}
    done = subprocess.run(
        command, cwd=Path(__file__).parents[2], env=os.environ | settings, capture_output=True, timeout=120
    )
    assert (done.returncode, b"Inspected 1 page" in done.stdout) == (0, True), done.stderr
    for folder in ("scan", "scrapy"):
        assert {file.name for file in (tmp_path / folder).glob("[!.]*")} == RUN_FILES
    assert lines(tmp_path / "scrapy/pages.jsonl")[0]["tools"] == ours.records[0]["tools"]
    assert lines(tmp_path / "scrapy/findings.jsonl") == ours.findings


def test_the_demo(tmp_path):
    done = run("demo", "--concurrency", 1, *OFFLINE, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    [folder] = (tmp_path / "output").iterdir()
    assert [page["status"] for page in lines(folder / "pages.jsonl")] == ["ok"] * 4
    found = {(finding["page"].split("/")[3], finding["rule"]) for finding in lines(folder / "findings.jsonl")}
    assert {
        ("travel", "hidden-unicode"),
        ("travel", "prompt-injection"),
        ("clinic", "unconfirmed-autosubmit"),
        ("news", "cross-origin-injection"),
    } <= found
    assert "books" not in {site for site, _ in found}
