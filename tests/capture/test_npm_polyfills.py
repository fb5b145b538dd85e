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
    assert run.rules(page) == ({"deprecated-api"} if page.endswith("navigator") else set())
