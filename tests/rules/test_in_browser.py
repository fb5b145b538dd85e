"""The page rules end to end: each site under tests/sites/rules/, scanned once in each browser build."""

import base64
import json

import pytest

from tests.support.browsers import BUILDS, executable, needs_origin_isolation
from tests.support.command import lines, scan
from tests.support.web import SITES

# Every finding on the page, but for those of the rules that read a tool's text.
EXPECTED = {
    "widget": ["cross-origin-exposure info", "cross-origin-injection info", "cross-origin-injection info"],
    "unasked": ["cross-origin-injection medium"],
    "siblings": ["cross-origin-injection medium"],
    "poisoned-widget": ["cross-origin-injection high"],
    "code-widget": [
        "arbitrary-execution high",
        "cross-origin-exposure medium",
        "cross-origin-injection high",
    ],
    "shadowing": ["cross-origin-injection high", "tool-shadowing high"],
    "broad-policy": ["broad-tools-policy medium"],
    "exposure": [
        "cross-origin-exposure high",
        "cross-origin-exposure medium",
        "missing-consequential-hint low",
    ],
    "wildcard": ["rejected-registration low", "wildcard-origin medium", "wildcard-origin medium"],
    "wildcard-polyfill": ["wildcard-origin high", "wildcard-origin high"],
    "third-party": ["third-party-registration low"],
    "own-cdn": [],
    "foreign-polyfill": [],
    "react": [],
    "counter": ["tool-mutated info"],
    "enum": ["tool-mutated info"],
    "mutated": ["missing-consequential-hint low", "tool-mutated high"],
    "hijack-replace": ["third-party-registration low", "tool-hijacked high"],
    "hijack-race": ["rejected-registration info", "third-party-registration low", "tool-hijacked high"],
    "hijack-polyfill": ["third-party-registration low", "tool-hijacked high"],
    "tampered": ["capture-tampered high", "not-inspected medium"],
    "rejected": ["rejected-registration low"],
    "legacy": ["deprecated-api low"],
    "incomplete-form": ["incomplete-form low"],
    "autosubmit": ["sensitive-parameter medium", "unconfirmed-autosubmit high"],
    "no-policy": ["rejected-registration low", "unavailable-to-agents low"],
    "forbidden": ["rejected-registration low", "unavailable-to-agents low"],
    "not-isolated": ["rejected-registration low", "unavailable-to-agents low"],
    "expired-token": ["unavailable-to-agents low"],
}


def expired_token(origin):
    payload = json.dumps({"origin": origin, "feature": "WebMCP", "expiry": 1_600_000_000}).encode()
    return base64.b64encode(b"\x03" + bytes(64) + len(payload).to_bytes(4) + payload).decode()


@pytest.fixture(scope="module", params=BUILDS)
def build(request):
    return request.param


@pytest.fixture(scope="module")
def scanned(build, web, tmp_path_factory):
    urls = {case: web.url(f"rules/{case}/", "shop") for case in EXPECTED}
    # The browser settles isolation once for an origin.
    urls["not-isolated"] = web.url("rules/not-isolated/", "unisolated")
    urls["tampered"] = web.url("capture/tamper/silenced.html", "shop")
    headers = {"Origin-Trial": expired_token(web.origin("shop"))}
    web.route("/rules/expired-token/", (SITES / "rules/react/index.html").read_text(), headers=headers)
    out = tmp_path_factory.mktemp("rules") / "run"
    done = scan(*urls.values(), "--browser", executable(build), "--out", out)
    assert done.returncode == 0, done.stderr
    findings = lines(out / "findings.jsonl")
    return {case: [finding for finding in findings if finding["page"] == url] for case, url in urls.items()}


@pytest.mark.parametrize("case", EXPECTED)
def test_findings(scanned, build, case):
    said = sorted(f"{f['rule']} {f['severity']}" for f in scanned[case] if f["category"] != "poisoning")
    allowed = case == "not-isolated" and not needs_origin_isolation(build)
    assert said == ([] if allowed else EXPECTED[case])
    assert any(f["category"] == "poisoning" for f in scanned[case]) == (case == "poisoned-widget")


@pytest.mark.parametrize("case", ["hijack-replace", "hijack-race"])
def test_a_hijack_names_both_scripts(scanned, web, case):
    (finding,) = (finding for finding in scanned[case] if finding["rule"] == "tool-hijacked")
    assert web.url(f"rules/{case}/tag.js", "guest") in finding["message"]
    assert web.url(f"rules/{case}/", "shop") in finding["message"]
