"""Real builds of tests/sites/bundled, scanned in a real browser. Opt in with WEBMCP_TEST_NPM=1."""

import os
import shutil
import subprocess

import pytest

from tests.support.command import lines, scan
from tests.support.web import SITES

pytestmark = pytest.mark.skipif(os.environ.get("WEBMCP_TEST_NPM") != "1", reason="installs from npm")

ESBUILD = ["esbuild", "src/main.jsx", "--bundle", "--minify", "--outfile=dist/app.js"]
BUILDS = {
    "esbuild-external": [*ESBUILD, "--sourcemap"],
    "esbuild-inline": [*ESBUILD, "--sourcemap=inline"],
    "esbuild-no-contents": [*ESBUILD, "--sourcemap", "--sources-content=false"],
    "vite-external": ["vite", "build", "--sourcemap"],
    "vite-inline": ["vite", "build", "--sourcemap", "inline"],
    "vite-no-map": ["vite", "build"],
}
WRITTEN = {
    "direct": ("src/direct.ts", 5),
    "looped_first": ("src/tools.ts", 2),
    "looped_second": ("src/tools.ts", 3),
    "count_hats": ("src/main.jsx", 10),
    "hooked": ("src/Shop.jsx", 6),
    "rendered": ("src/Shop.jsx", 10),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = shutil.copytree(SITES / "bundled", tmp_path_factory.mktemp("npm") / "shop")
    (root / "package.json").write_text('{"private": true, "type": "module"}')
    install = ["npm", "install", "--ignore-scripts", "--no-audit", "esbuild", "vite", "react", "react-dom"]
    subprocess.run(install, cwd=root, check=True, timeout=300)
    return root


@pytest.mark.parametrize("build", BUILDS)
def test_each_tool_is_found_where_it_is_written(project, tmp_path, build):
    shutil.rmtree(project / "dist", ignore_errors=True)
    program, *arguments = BUILDS[build]
    subprocess.run(
        [project / "node_modules/.bin" / program, *arguments], cwd=project, check=True, timeout=120
    )
    if program == "esbuild":
        html = (project / "index.html").read_text().replace("/src/main.jsx", "/app.js")
        (project / "dist/index.html").write_text(html)

    result = scan("--serve", project / "dist", "--source-root", project, "--out", tmp_path / "run")

    assert result.returncode == 0, result.stderr
    (page,) = lines(tmp_path / "run/pages.jsonl")
    found = {tool["name"]: (tool["source"]["file"], tool["source"]["file_line"]) for tool in page["tools"]}
    # Without a map there is no call to follow, so a tool is placed where its name is written.
    named = {"direct": ("src/direct.ts", 6), "count_hats": ("src/main.jsx", 9)}
    assert found == WRITTEN | (named if build == "vite-no-map" else {})
