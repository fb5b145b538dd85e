import pytest

from tests.support.command import lines, run
from tests.support.crawl import Scanned
from tests.support.web import Web


@pytest.fixture(scope="module")
def site():
    with Web() as web:
        yield web


@pytest.fixture(scope="module")
def probed(site, tmp_path_factory):
    urls = [site.url("drive/calls/"), site.url("drive/calls/?again")]
    return Scanned(tmp_path_factory.mktemp("probed"), urls, "--probe", "--timeout", 4)


def found(findings):
    return {(finding["tool"], finding["rule"]) for finding in findings if finding["page"].endswith("/")}


@pytest.mark.parametrize(
    ("tool", "rule"),
    [
        ("get_key", "hardcoded-secret"),
        ("get_count", "readonly-mismatch"),
        ("find_city", "exfiltration-endpoint"),
        ("get_price", "invalid-schema"),
        ("get_log", "size-budget"),
        ("get_broken", "failed-call"),
        ("get_nothing", "failed-call"),
        ("get_cart", "tool-mutated"),
    ],
)
def test_a_call_is_judged(probed, tool, rule):
    assert (tool, rule) in found(probed.findings)


def test_an_id_from_one_result_goes_into_the_next_call(probed):
    [call] = [call for call in probed.ok("/")["calls"] if call["tool"] == "get_order"]
    assert (call["arguments"], call["result"]) == ({"orderId": "o-7"}, "Shipped.")
    assert not {rule for tool, rule in found(probed.findings) if tool in ("get_order", "list_orders")}


def test_only_harmless_read_only_tools_are_called_and_once_on_a_site(probed, site):
    assert not [each.path for each in site.seen if "/acted/" in each.path]
    assert probed.ok("/")["exploration"]["left_alone"] == ["the tool delete_drafts"]
    assert probed.ok("?again")["calls"] == []


def test_secrets_and_the_session_are_not_stored(probed):
    stored = b"".join(file.read_bytes() for file in probed.folder.rglob("*") if file.is_file())
    assert b"8f3a1c9e77b24d05" not in stored
    assert b"Q7R2M4XW9TB3ZK6P" not in stored
    [call] = [call for call in probed.ok("/")["calls"] if call["tool"] == "find_city"]
    assert [request["private"] for request in call["requests"]] == [["cookies"]]


def test_the_stored_calls_are_judged_again_without_a_browser(probed, tmp_path):
    run("lint", probed.folder, "--out", tmp_path)
    assert found(lines(tmp_path / "findings.jsonl")) == found(probed.findings)
