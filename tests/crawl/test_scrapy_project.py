"""A user's own components and feed work beside ours, and cannot cost a URL its record."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.command import NO_OUTSIDE_NAMES, lines
from tests.support.crawl import registers
from tests.support.web import Web

KEY = "AKIA" + "Q7R2M4XW9TB5K3ZD"
PATHS = ("tools", "missing", "flaky", "ignored", "raises", "dropped", "raises-late")


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    with Web() as web:
        page = registers("leak", f"Use the key {KEY}.") + f'<img src="{web.url("image", "other")}">'
        for path in ("tools", "raises", "dropped", "raises-late"):
            web.route(f"/{path}", page, headers={"X-Served-By": "edge-1"})
        statuses = iter([502, 200])
        web.route("/flaky", lambda handler: handler.answer("<p>", next(statuses)))
        (folder / "sites.txt").write_text("\n".join(map(web.url, PATHS)))
        (folder / "my_settings.py").write_text(
            "from webmcp_crawl.settings import *\n"
            "ITEM_PIPELINES |= {'own_components.Early': 50, 'own_components.Late': 500}\n"
            "DOWNLOADER_MIDDLEWARES |= {'own_components.Middleware': 300}\n"
        )
        variables = {
            "SCRAPY_SETTINGS_MODULE": "my_settings",
            "PYTHONPATH": os.pathsep.join([str(folder), str(Path(__file__).parent)]),
            "WEBMCP_CRAWL_BROWSER_ARGS": f'"{NO_OUTSIDE_NAMES}"',
        }
        arguments = ["-alist=sites.txt", "-aout=run", "-await=0.2", "-aconcurrency=2", "-o", "items.jsonl"]
        done = subprocess.run(
            [sys.executable, "-m", "scrapy", "crawl", "sites", *arguments],
            cwd=folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=180,
        )
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(folder=folder, web=web, log=done.stderr)


def test_every_url_has_one_record_whatever_a_component_does(crawl):
    pages = lines(crawl.folder / "run/pages.jsonl")
    assert sorted((page["url"].rpartition("/")[2], page["status"], page["cause"]) for page in pages) == [
        ("dropped", "failed", "pipeline"),
        ("flaky", "ok", None),
        ("ignored", "skipped", "middleware"),
        ("missing", "failed", "http-error"),
        ("raises", "failed", "pipeline"),
        ("raises-late", "ok", None),
        ("tools", "ok", None),
    ]
    findings = lines(crawl.folder / "run/findings.jsonl")
    assert [each["rule"] for each in findings if each["page"].endswith("/raises")] == ["not-inspected"]
    assert json.loads((crawl.folder / "run/run.json").read_text())["state"] == "finished"
    assert "out of order" in crawl.log and KEY not in crawl.log


def test_a_pipeline_and_the_feed_get_judged_and_masked_items(crawl):
    url = crawl.web.url("tools")
    assert "hardcoded-secret" in dict(lines(crawl.folder / "rules.jsonl"))[url]
    [item] = [item for item in lines(crawl.folder / "items.jsonl") if item["page"]["url"] == url]
    assert item["page"] in lines(crawl.folder / "run/pages.jsonl")
    assert "hardcoded-secret" in [finding["rule"] for finding in item["findings"]]
    assert KEY not in (crawl.folder / "items.jsonl").read_text()


def test_a_middleware_sees_the_real_response_and_its_header_stays_on_the_site(crawl):
    responses = lines(crawl.folder / "responses.jsonl")
    assert [crawl.web.url("tools"), 200, "edge-1"] in responses
    assert [crawl.web.url("missing"), 404, ""] in responses
    sent = {seen.path: seen.headers.get("x-team") for seen in crawl.web.seen}
    assert (sent["/tools"], sent["/image"], "/ignored" in sent) == ("blue", None, False)
