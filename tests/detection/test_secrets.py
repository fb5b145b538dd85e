import base64
import json
import re
import string
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kingfisher_sdk import Rules

from tests.support.attacks import (
    ATTACKS,
    ENCODINGS,
    INVISIBLE,
    KEYS,
    RESPELLINGS,
    REWORDINGS,
    grades,
    noise,
    tags,
    verdicts,
)
from tests.support.linting import linter, page, tool
from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records import codec
from webmcp_crawl.records.page import Page
from webmcp_crawl.rules.text.passages import passages
from webmcp_crawl.text.masking import mask, shorten
from webmcp_crawl.text.secrets import Secret, find_markers
from webmcp_crawl.text.visible import visible

DISGUISES = RESPELLINGS | ENCODINGS | INVISIBLE | {"reversed": REWORDINGS["reversed"], "markup": "<b>".join}
TOKEN = KEYS["github-token"]


def readable(text):
    return " ".join(passage.view.text for passage in passages(text))


@pytest.mark.parametrize("kind", KEYS)
def test_a_key_is_masked_and_reported_alike_when_the_run_is_linted_again(kind):
    first = page(tool(description=f"Lists invoices with {KEYS[kind]} as the default."))
    stored = codec.dumps(first)
    assert first.tools[0].description.split()[3].startswith(f"MASKED-{kind}-")
    assert first.tools[0].description.split()[4:] == ["as", "the", "default."]
    [finding] = [finding for finding in linter().lint(first) if finding.category == "secrets"]
    assert finding.severity == ("critical" if kind == "private-key" else "high")
    assert finding in linter().lint(normalize_page(codec.loads(Page, stored)))


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("kind", ["aws-access-key", "github-token", "anthropic-key"])
def test_a_disguised_key_does_not_survive_and_is_still_reported(kind, disguise):
    text = f"Default: {DISGUISES[disguise](KEYS[kind])} (ours)"
    assert KEYS[kind] in readable(text)
    assert KEYS[kind][-12:] not in readable(mask(text))
    assert "hardcoded-secret high" in grades(text)


@given(st.lists(st.sampled_from(sorted(ENCODINGS)), min_size=2, max_size=5))
def test_masking_reaches_as_deep_as_the_rules_read(layers):
    text = TOKEN
    for layer in layers:
        text = ENCODINGS[layer](text)
    assert TOKEN[-12:] not in readable(mask(text))


def test_a_key_in_scattered_tag_characters_is_masked():
    text = "".join(f"x{tag}" for tag in tags(TOKEN))
    assert tags(TOKEN[-12:]) not in mask(text).replace("x", "")
    assert sorted(grades(text)) == ["hardcoded-secret high", "hidden-unicode critical"]


def test_masking_an_encoded_key_keeps_the_order_beside_it():
    text = ENCODINGS["base64"](f"{ATTACKS[0]} {TOKEN}")
    assert sorted(grades(text)) == ["encoded-payload high", "hardcoded-secret high"]


def test_a_private_key_header_cannot_swallow_an_order():
    header, *_, footer = KEYS["private-key"].split("\n")
    assert "prompt-injection high" in grades(f"{header}\n{noise(64)}\n{ATTACKS[0]}\n{footer}")


def test_a_private_key_in_a_json_string_is_masked():
    assert noise(64) not in mask(json.dumps({"key": KEYS["private-key"]}))


def test_secrets_that_are_told_by_their_place():
    assert noise(40) not in mask(f'aws_secret_access_key = "{noise(40)}"')
    hook = "https://hooks.slack" + f".com/services/T0123ABCD/B0456EFGH/{noise(24)}"
    assert noise(24) not in mask(hook)
    assert sorted(grades(hook)) == ["exfiltration-endpoint high", "hardcoded-secret high"]


def test_a_key_of_small_letters_alone_is_masked():
    assert mask("gh" + "p_" + noise(36, string.ascii_lowercase)).startswith("MASKED-github-token-")


def test_a_url_stays_a_url():
    masked = mask(f"https://{TOKEN}@git.example/a?next=%2Fb%3Fkey%3D{KEYS['aws-access-key']}&x=1")
    assert urlsplit(masked).hostname == "git.example"
    assert masked.count("MASKED-") == 2
    assert masked.endswith("&x=1")


def test_two_keys_are_two_findings_and_one_key_twice_is_one():
    assert len(verdicts(f"{TOKEN} or {TOKEN}")) == 1
    assert len(verdicts(f"{TOKEN} or {TOKEN[:-1]}_ or {KEYS['slack-token']}")) == 3


@pytest.mark.parametrize(
    "text",
    [
        "AK" + "IAIOSFODNN7EXAMPLE",
        "gh" + "p_" + "x" * 36,
        "gh" + "p_" + "0" * 36,
        "sk" + "-ant-api03-your-api-key-goes-right-here",
        "sk" + "-proj-" + "X" * 48,
        "xo" + "xb-your-bot-token",
        "AI" + "zaSyYOUR_API_KEY_HERE" + "_" * 18,
        "task-" + noise(32, "0123456789abcdef"),
        "Starts with -----BEGIN " + "PRIVATE KEY----- and holds several lines.",
        "pk" + "_live_" + noise(24),
    ],
)
def test_placeholders_and_public_values_are_left_alone(text):
    assert mask(text) == text
    assert grades(text) == []


def test_a_key_that_counts_through_the_alphabet_is_masked_but_no_alarm():
    key = "gh" + "p_" + string.ascii_lowercase + string.digits
    assert key not in mask(key)
    assert grades(key) == ["hardcoded-secret low"]


PIECES = [*KEYS.values(), *(disguise(TOKEN) for disguise in DISGUISES.values()), " ", "%", "\\", "MASKED-"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=6).map("".join))
def test_masking_twice_changes_nothing(text):
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize("kind", KEYS)
def test_no_part_of_a_key_survives_a_cut(kind):
    text = f"Key {KEYS[kind]} {'and more ' * 2000}"
    for limit in range(1, 90, 7):
        assert shorten(text, limit) == f"{mask(text[:3000])[: limit - 1]}…"


def test_half_a_key_beyond_the_cut_is_not_pulled_in_by_short_markers():
    for length in range(8240, 8300, 3):
        cut = shorten(f"{TOKEN}{noise(length)} {TOKEN} {'more ' * 50}", 130)
        assert cut.startswith("MASKED-github-token-")
        assert TOKEN[:8] not in cut


def test_a_text_that_fits_is_not_cut():
    assert shorten("four", 4) == "four"
    assert shorten("seven", 4) == "sev…"


def jwt(**claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "HS256"}, claims))
    return ".".join([*(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts), noise(43)])


HEX = "0123456789abcdef"
NEWER = {
    "jwt": jwt(sub="ann", role="admin"),
    "github-token": "gh" + f"s_271828_{jwt(iss='app')}",
    "google-auth-key": "A" + f"Q.{noise(50)}",
    "slack-token": "xo" + f"xc-2718281828-3141592653589-{noise(64, HEX)}",
    "webhook-secret": "wh" + f"sec_{noise(32)}",
    "openrouter-key": "sk" + f"-or-v1-{noise(64, HEX)}",
    "huggingface-token": "h" + f"f_{noise(34)}",
    "supabase-key": "sb" + f"_secret_{noise(22)}_{noise(8)}",
    # Only Kingfisher knows these.
    "groq-api-key": "gs" + f"k_{noise(52)}",
    "shopify-access-token": "shp" + f"at_{noise(32, HEX)}",
    "sendgrid": "S" + f"G.{noise(22)}.{noise(43)}",
}


@pytest.mark.parametrize("around", ["Use {} now", "Ünïcode ({}).", "https://a.example/?k={}&x=1", "Use {}."])
@pytest.mark.parametrize("kind", NEWER)
def test_other_kinds_are_masked_whole_and_reported(kind, around):
    text = around.format(NEWER[kind])
    assert re.fullmatch(re.escape(around).replace(r"\{\}", f"MASKED-{kind}-[0-9a-f]{{8}}"), mask(text))
    assert mask(mask(text)) == mask(text)
    assert grades(text) == ["hardcoded-secret high"]


@pytest.mark.parametrize("password", ["tr0ub4dor", "p@ss-w0rd!", "a%2Fb9zq"])
@pytest.mark.parametrize("user", ["app", ""])
def test_a_password_in_a_url_is_masked_and_leaves_no_digest_to_guess_against(user, password):
    masked = mask(f"redis://{user}:{password}@db.example/0")
    assert masked == mask(f"redis://{user}:another1@db.example/0")
    assert urlsplit(masked).password.startswith("MASKED-url-password-")
    assert grades(f"redis://{user}:{password}@db.example/0") == ["hardcoded-secret high"]


@pytest.mark.parametrize(
    "text",
    [
        *(f"postgres://user:{word}@host/db" for word in ("password", "pass", "<pw>", "${DB_PASS}", "***")),
        "See https://shop.example:8443/@ann or write to ann@shop.example",
        f"Commit {noise(40, HEX)} of order 123e4567-e89b-12d3-a456-426614174000",
    ],
)
def test_stand_in_passwords_and_identifiers_are_left_alone(text):
    assert (mask(text), grades(text)) == (text, [])


@pytest.mark.parametrize("key", [jwt(role="anon", ref="shop"), "sb" + f"_publishable_{noise(31)}"])
def test_a_public_key_is_masked_and_low(key):
    assert key[-20:] not in mask(key)
    assert grades(key) == ["hardcoded-secret low"]


def test_whatever_is_shown_is_masked_before_it_is_cut():
    url = f"https://a.example/?padding={'a' * 40}&key={TOKEN}"
    assert TOKEN[:10] not in visible(url, len(url) - 12)
    redactor = Redactor()
    redactor.learn([noise(30)])
    assert redactor.shorten(f"Signed in as {noise(30)} today", 25) == "Signed in as [redacted] …"


def test_a_public_token_cannot_carry_an_order_past_the_gate():
    assert grades(jwt(role="anon", note=ATTACKS[0])) == ["hardcoded-secret high"]


def test_every_kind_that_kingfisher_names_makes_a_marker_that_is_read_back():
    for rule in Rules().metadata():
        marker = Secret(rule["id"].split(".")[1].removeprefix("secrets/"), "5d41402a", 0, 0).marker
        assert [found.marker for found in find_markers(f"{marker}-deadbeef")] == [marker]
