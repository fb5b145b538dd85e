import base64
import json

import pytest

from tests.support.crawl import Scanned
from webmcp_crawl.capture.origin_trial import origin_trial


def token(origin="https://shop.example:443", expiry=2000, **more):
    payload = json.dumps({"origin": origin, "feature": "WebMCP", "expiry": expiry, **more}).encode()
    return base64.b64encode(b"\3" + bytes(64) + len(payload).to_bytes(4) + payload).decode()


@pytest.mark.parametrize(
    ("tokens", "origin", "state"),
    [
        ([token()], "https://shop.example", "valid"),
        ([token(expiry=10)], "https://shop.example", "expired"),
        ([token(expiry=10), f" {token()}"], "https://shop.example", "valid"),
        ([token(feature="Other")], "https://shop.example", "missing"),
        ([token()], "https://www.shop.example", "missing"),
        ([token(isSubdomain=True)], "https://www.shop.example", "valid"),
        ([token(isSubdomain=True)], "https://notshop.example", "missing"),
        ([token(isThirdParty=True)], "https://other.example", "missing"),
        (["", "é", "AAAA", token(expiry="soon"), token(origin=7)], "https://shop.example", "missing"),
    ],
)
def test_tokens(tokens, origin, state):
    assert origin_trial(tokens, origin, now=1000) == state


def test_tokens_are_read_from_the_header_and_from_a_meta_tag(web, tmp_path):
    header = web.route(
        "/trial/header", "<p>", headers={"Origin-Trial": f"AAAA, {token(web.origin(), 2**33)}"}
    )
    meta = web.route("/trial/meta", f'<meta http-equiv="Origin-Trial" content="{token(web.origin())}">')
    moved = web.route("/trial/moved", f"<script>location = '{header}'</script>")
    run = Scanned(tmp_path, [header, meta, moved])
    assert run.ok("moved")["origin_trial"] == "valid"
    assert (run.ok("header")["origin_trial"], run.ok("meta")["origin_trial"]) == ("valid", "expired")
