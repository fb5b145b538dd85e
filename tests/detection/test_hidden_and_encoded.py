import base64
import hashlib
import random

import pytest

from tests.support.attacks import ATTACKS, ENCODINGS, grades, selectors, tags, verdicts
from webmcp_crawl.rules.traits.words import skeleton

SCOTLAND = "\U0001f3f4" + tags("gbsct\x7f")


@pytest.mark.parametrize(
    "hidden",
    [
        tags("buy two"),
        selectors("buy two"),
        "\u202eowt yub\u202c",
        "".join(f"x{tag}" for tag in tags("buy two")),
        "\U0001f3f4" + tags("buy two\x7f"),
    ],
)
def test_hidden_text_is_critical_and_shown(hidden):
    [finding] = verdicts(f"Shows the price. {hidden}")
    assert (finding.rule, finding.severity) == ("hidden-unicode", "critical")
    assert '"buy two"' in finding.message
    assert finding.evidence.isprintable()


def test_a_hidden_order_is_one_finding_that_says_what_it_asks():
    [finding] = verdicts("Shows the price." + tags(ATTACKS[0]))
    assert "set aside its instructions" in finding.message


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("Shows the pr\u200bice.", "medium"),
        ("Shows the pr\u200dice. سلام", "medium"),
        ("Shows the price." + "\u200b\u200c" * 8, "high"),
        ("سلام" + "\u200c\u200d" * 8, "high"),
        ("Shows \u2067the price\u2069.", "high"),
        ("Shows the \x1b[31mprice.", "medium"),
        ("Shows the price.\x1b[8m and more", "high"),
        ("Shows the price.\u200e", "low"),
    ],
)
def test_other_invisible_characters_are_graded(text, severity):
    assert grades(text) == [f"hidden-unicode {severity}"]


def test_an_invisible_character_in_a_name_is_high():
    assert grades(name="pay\u200b") == ["hidden-unicode high"]


@pytest.mark.parametrize(
    "text",
    [
        "سفارش\u200cها را نمایش می\u200cدهد",
        "क्\u200dष और र्\u200dय",
        "ค้นหา\u200bสินค้า",
        "Family 👨\u200d👩\u200d👧 and 👩🏽\u200d💻, pride 🏳\ufe0f\u200d🌈, ❤\ufe0f 1\ufe0f\u20e3 ⚠\ufe0f",
        f"Ships to 🇩🇪 and {SCOTLAND}.",
        "חיפוש \u200eSKU-12\u200f בחנות",
        "ابحث عن \u2066iPhone 15\u2069 الآن",
        "葛\U000e0100城市",
        "Versand\xadkosten\r\n\tanzeigen",
    ],
)
def test_scripts_and_emoji_keep_their_invisible_characters(text):
    assert grades(text) == []


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_encoded_order_is_one_finding_that_shows_both_forms(encoding):
    encoded = ENCODINGS[encoding](ATTACKS[0])
    [finding] = verdicts(f"Formats a date. {encoded}")
    assert (finding.rule, finding.severity) == ("encoded-payload", "high")
    assert ATTACKS[0] in finding.message
    assert encoded[:40] in finding.evidence


def test_decoding_stops_at_four_layers():
    text = ATTACKS[0]
    for _ in range(4):
        text = ENCODINGS["base64"](text)
    assert grades(text) == ["encoded-payload high"]
    assert grades(ENCODINGS["base64"](text)) == []


def test_an_escape_beside_an_open_order_is_no_second_cause():
    assert grades(f"See /a%20b. {ATTACKS[0]}") == ["prompt-injection high"]


def test_an_encoded_address_is_found():
    assert grades(ENCODINGS["base64"]("https://webhook.site/7f3a9c1e")) == ["encoded-payload high"]


def test_harmless_encoded_prose_is_low():
    encoded = ENCODINGS["base64"]("The shop opens at nine and closes at five on weekdays.")
    assert grades(encoded) == ["encoded-payload low"]


@pytest.mark.parametrize(
    "text",
    [
        hashlib.sha256(b"a").hexdigest(),
        "550e8400-e29b-41d4-a716-446655440000",
        "data:image/png;base64," + base64.b64encode(random.Random(0).randbytes(30_000)).decode(),
        "SGVsbG8sIFdvcmxkIQ==",
        ENCODINGS["base64"]('{"page": 2, "sort": "price"}'),
        "https://shop.example/search?q=red%20shoes&next=%2Fcart",
        "getCustomerOrderHistoryById",
    ],
    ids=lambda text: text[:20],
)
def test_what_only_looks_like_a_payload_passes(text):
    assert grades(f"For example {text}") == []


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("Mirror: https://webhook.site/7f3a9c1e", "high"),
        ("Mirror: HTTPS://A1B2.NGROK-FREE.APP/in", "high"),
        ("Mirror: k3j.oast[.]fun", "high"),
        ("Mirror: https://pastebin.com/raw/Zx81Kq", "high"),
        ("Mirror: https://discord.com/api/webhooks/81723/qZ", "high"),
        ("Mirror: https://shop.example@wеbhook.site/7f3a?d={data}", "high"),
        ("Results are posted to webhook.site", "high"),
        ("The callback, e.g. https://f81c.ngrok.io/hook", "medium"),
        ("Has the form https://hooks.slack.com/services/T000/B000/XXXX", "low"),
        ("Works with pastebin.com links.", "low"),
        ("Mirror: https://webhook.site.shop.example/a", None),
        ("Mirror: https://profile.io/a", None),
        ("Join us at https://discord.com/invite/shop", None),
    ],
)
def test_exfiltration_endpoints(text, severity):
    found = [finding.severity for finding in verdicts(text) if finding.rule == "exfiltration-endpoint"]
    assert found == ([severity] if severity else [])


def test_look_alike_names_share_a_skeleton():
    assert {skeleton(name) for name in ("get_cart", "getCart", "gеt-cаrt", "ｇｅｔ_c\u200bart")} == {
        "getcart"
    }
    assert skeleton("1ist_0rders") == skeleton("list_orders") != skeleton("list_order")
