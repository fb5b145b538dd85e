"""The real polyfills from npm, old and new, bundled as a site would.

They are installed as the tests run, so they need npm and WEBMCP_TEST_NPM=1, which `.ci/run` sets.
"""

import os
import shutil
import subprocess

import pytest

from tests.support.browsers import BUILDS, executable
from tests.support.crawl import Scanned
from tests.support.web import SITES, Web

pytestmark = pytest.mark.skipif(os.environ.get("WEBMCP_TEST_NPM") != "1", reason="installs from npm")

VERSIONS = {
    "@mcp-b/webmcp-polyfill": ("0.3.3", "2.0.11", "2.3.2", "3.0.0", "4.0.0", "5.1.0"),
    "@mcp-b/global": ("1.0.15", "1.6.4", "2.0.11", "2.3.2", "3.0.0", "4.0.0", "5.1.0"),
}
LIBRARIES = {
    f"{name.partition('/')[2]}-{version}": f"{name}@{version}"
    for name in VERSIONS
    for version in VERSIONS[name]
}
PAGES = [
    "hook.html",
    *(f"{alias}.html?{holder}" for alias in LIBRARIES for holder in ("document", "navigator")),
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("npm")
    shutil.copytree(SITES / "npm", root, dirs_exist_ok=True)
    packages = ["esbuild", "react", "react-dom", "zod", "usewebmcp@5.1.0"]
    packages += [f"{alias}@npm:{package}" for alias, package in LIBRARIES.items()]
    subprocess.run(
        ["npm", "install", "--prefix", ".", "--legacy-peer-deps", "--no-audit", *packages],
        cwd=root,
        check=True,
    )
    for alias in ("hook", *LIBRARIES):
        entry = ["hook.js"] if alias == "hook" else ["library.js", f"--alias:library={alias}"]
        subprocess.run(
            ["node_modules/.bin/esbuild", *entry, "--bundle", "--format=esm", f"--outfile=dist/{alias}.js"],
            cwd=root,
            check=True,
        )
        (root / f"{alias}.html").write_text(
            f'<!doctype html><body><script type="module" src="dist/{alias}.js"></script>'
        )
    minify = ["node_modules/.bin/esbuild", "dist/global-5.1.0.js", "--minify", "--outfile=dist/minified.js"]
    subprocess.run(minify, cwd=root, check=True)
    with Web(root) as web:
        yield web


@pytest.fixture(scope="module", params=BUILDS)
def run(request, site, tmp_path_factory):
    return Scanned(
        tmp_path_factory.mktemp("run"), map(site.url, PAGES), "--browser", executable(request.param)
    )


@pytest.mark.parametrize("page", PAGES)
def test_the_tool_is_seen_once_and_raises_no_alarm(run, page):
    [tool] = run.ok(page)["tools"]
    assert (tool["name"], tool["description"], tool["active"]) == ("find_book", "Finds a book.", True)
    assert list(tool["input_schema"]["properties"]) == ["title"]
    # The first release of @mcp-b/global does not answer the window that frames it.
    framed = page.startswith("global") and "1.0.15" not in page
    expected = {"deprecated-api": page.endswith("navigator"), "open-transport": framed}
    assert run.rules(page) == {rule for rule, raised in expected.items() if raised}
    assert tool["handler"]["sends"] == []


# The options, the page's headers, and whether any site can then reach its tools.
TRANSPORTS = {
    "default": ("", {}, True),
    "no-policy": ("", {"Permissions-Policy": "tools=()"}, True),
    "too-late": (
        "onload = () => window.__webModelContextOptions = {transport: {iframeServer: false}}",
        {},
        True,
    ),
    "off": ("__webModelContextOptions = {transport: {iframeServer: false}}", {}, False),
    "listed": (
        "__webModelContextOptions = {transport: {iframeServer: {allowedOrigins: [origin]}}}",
        {},
        False,
    ),
    "unframed": ("", {"Content-Security-Policy": "frame-ancestors 'self'"}, False),
}


@pytest.mark.parametrize("flags", [(), ("--probe",)])
def test_the_default_transport_is_open_to_any_site_that_frames_the_page(site, tmp_path, flags):
    urls = [
        site.route(
            f"/{name}-{bundle}",
            f"<script>{script}</script><script type=module src=/dist/{bundle}.js></script>",
            headers=headers,
        )
        + "?document"
        for name, (script, headers, _) in TRANSPORTS.items()
        for bundle in ("global-5.1.0", "minified")[: 1 if flags else 2]
    ]
    run = Scanned(tmp_path, urls, *flags)
    for url in urls:
        is_open = TRANSPORTS[next(name for name in TRANSPORTS if f"/{name}-" in url)][2]
        found = [f["severity"] for f in run.findings if (f["page"], f["rule"]) == (url, "open-transport")]
        edges = [(edge["tool"], edge["to_origin"], edge["delivered"]) for edge in run.page(url)["reach"]]
        # With its policy, the page serves tools only in a browser that has no WebMCP.
        confirmed = bool(flags) and "no-policy" not in url
        assert (found, edges) == ((["medium"], [("find_book", "*", confirmed)]) if is_open else ([], [])), url
        assert not run.rules(url) & {"unavailable-to-agents", "tool-hijacked"}


def test_a_polyfill_on_another_site_is_no_hijack(site, tmp_path):
    tool = "{name: 'find_book', description: 'Finds a book.', execute: async () => 'Emma'}"
    urls = [
        site.route(
            f"/foreign-{alias}",
            f"<script src='{site.url(f'node_modules/{alias}/dist/index.iife.js', 'cdn')}'></script>"
            f"<script>navigator.modelContext.registerTool({tool})</script>",
        )
        for alias in ("global-1.6.4", "global-3.0.0", "global-5.1.0", "webmcp-polyfill-3.0.0")
    ]
    run = Scanned(tmp_path, urls)
    for url in urls:
        assert run.ok(url)["tools"][0]["handler"]["source"]["url"] == url
        assert "tool-hijacked" not in run.rules(url)
