"""A public site is never opened without Chromium's sandbox in silence."""

import json

import pytest

from tests.support.command import OFFLINE, run, scan


@pytest.mark.parametrize(("site", "warnings"), [("public", 1), ("own", 0)])
@pytest.mark.parametrize("command", ["scan", "watch"])
def test_a_missing_sandbox_is_reported_once(web, tmp_path, monkeypatch, command, site, warnings):
    monkeypatch.setenv("WEBMCP_CRAWL_TREAT_AS_PUBLIC", "public.localhost")
    url = web.url("hash-routes/", site)
    flags = ["--browser-arg=--no-sandbox", "--out", tmp_path]
    if command == "scan":
        done = scan(url, f"{url}?again", "--wait", 0, *flags)
    else:
        done = run("watch", url, "--duration", 0.2, *OFFLINE, *flags)
    assert (done.returncode, done.stderr.count("without Chromium's sandbox")) == (0, warnings), done.stderr
    recorded = json.loads((tmp_path / "run.json").read_text())["unsandboxed"]
    assert recorded == ("--no-sandbox was given" if warnings else None)
