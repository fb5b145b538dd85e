"""Nothing is sent to a server whose certificate is not trusted, and --ca-file adds trust."""

import pytest

from tests.support.browsers import BUILDS, executable
from tests.support.command import OFFLINE, run, scan
from tests.support.crawl import Scanned, registers, tools
from tests.support.tls import signed_by_a_private_ca
from tests.support.web import Web

HEADER = ["--header", "Authorization: Bearer tok-4f9a1c77e2"]


@pytest.fixture
def staging(tmp_path):
    context, root = signed_by_a_private_ca(tmp_path, "site.localhost")
    with Web(tls=context) as web:
        web.ca_file = root
        web.route("/", registers("staged"))
        web.sitemap = web.route("/map.xml", "<urlset><url><loc>/</loc></url></urlset>")
        yield web


def test_no_request_goes_to_an_untrusted_server(staging, tmp_path):
    crawl = Scanned(tmp_path / "run", [staging.url()], "--sitemap", staging.sitemap, *HEADER)
    assert {page["url"]: page["cause"] for page in crawl.records} == {
        staging.url(): "certificate",
        staging.sitemap: "sitemap",
    }
    assert "--ca-file" in crawl.page("map.xml")["reason"]
    assert staging.seen == []


@pytest.mark.parametrize("build", BUILDS)
def test_a_private_ca_is_trusted_for_the_names_that_it_signed(staging, tmp_path, build):
    flags = ["--sitemap", staging.sitemap, "--ca-file", staging.ca_file, "--browser", executable(build)]
    crawl = Scanned(tmp_path / "run", [staging.url("", "other")], *flags, "--wait", 0.2, *HEADER)
    assert list(tools(crawl.ok(staging.url()))) == ["staged"]
    assert crawl.page(staging.url("", "other"))["cause"] == "certificate"
    assert {"/map.xml", "/robots.txt", "/"} <= {seen.path for seen in staging.seen}
    assert {seen.host for seen in staging.seen} == {"site.localhost"}


def test_a_live_command_takes_the_ca_too(staging):
    done = run("call", staging.url(), "staged", "--yes", "--ca-file", staging.ca_file, *OFFLINE)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("content", "cause"), [(None, "Cannot read"), (b"0\x82\x01\x00", "PEM")])
def test_a_bad_ca_file_is_named(tmp_path, content, cause):
    if content:
        (tmp_path / "ca").write_bytes(content)
    done = scan("http://site.localhost:1/", "--ca-file", tmp_path / "ca", "--out", tmp_path / "run")
    assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (2, True, False)
