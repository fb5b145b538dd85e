import json
import string
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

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
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records import codec
from webmcp_crawl.records.page import Page
from webmcp_crawl.rules.text.passages import passages
from webmcp_crawl.text.masking import mask, shorten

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
