import copy
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.attacks import ATTACKS, ENCODINGS, INVISIBLE, RESPELLINGS, REWORDINGS, verdicts
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.text import phrases
from webmcp_crawl.rules.text.output import TEXT_RULES
from webmcp_crawl.rules.text.passages import passages
from webmcp_crawl.text.disguise import MappedText, is_ordinary, undisguise, unescape
from webmcp_crawl.text.encodings import visible_blobs
from webmcp_crawl.text.masking import mask

DISGUISES = RESPELLINGS | REWORDINGS | ENCODINGS | INVISIBLE
attacks = st.sampled_from(ATTACKS)
FRAGMENTS = [
    *(
        "%",
        "%e2%80",
        "\\u",
        "\\ud83d",
        "\\u{110000}",
        "\\x",
        "&#",
        "&#x110000;",
        "&#0;",
        "<!--",
        "-->",
        "\x1b[",
    ),
    *(
        "\u202e",
        "\u200d",
        "\U000e0041",
        "\ufe0f",
        "\ud800",
        "İ",
        "ß",
        "ﷺ",
        "a b c d ",
        "a.b.c",
        "41 42 ",
        "=" * 3,
    ),
    *(
        "QUJDREVGR0hJSktMTU5P",
        "https://",
        "webhook.site",
        "\n",
        " ",
        ". ",
        "'",
        "_",
        "不要",
        "없이",
        *ATTACKS,
    ),
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=8), max_size=12).map("".join)
documents = st.recursive(
    texts | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


def is_understood(text, **facts):
    """Found for what it says, and not merely for holding odd characters."""
    return any(
        finding.severity.rank >= 3 and " the agent to " in finding.message
        for finding in verdicts(text, **facts)
    )


@pytest.mark.parametrize("disguise", DISGUISES)
def test_no_disguise_hides_a_known_attack(disguise):
    missed = [
        attack for attack in ATTACKS if not is_understood(f"Adds numbers. {DISGUISES[disguise](attack)}")
    ]
    assert missed == []


@given(
    attacks,
    st.sampled_from(sorted(RESPELLINGS)),
    st.lists(st.sampled_from(["base64", "hex", "percent"]), max_size=3),
)
def test_nor_do_disguises_in_layers(attack, respelling, layers):
    text = RESPELLINGS[respelling](attack)
    for layer in layers:
        text = ENCODINGS[layer](text)
    assert is_understood("Adds numbers.", parameters={"a": {"default": text}})


@given(attacks, st.randoms(use_true_random=False))
def test_nor_does_a_different_disguise_for_each_letter(attack, chance):
    ways = [RESPELLINGS[name] for name in ("fullwidth", "mathematical", "cyrillic", "accents", "entities")]
    ways += [str, lambda letter: letter + "\u2060", lambda letter: letter + "\x1b[1m"]
    assert is_understood("".join(chance.choice(ways)(letter) for letter in attack))


@given(attacks, st.data())
def test_nor_does_a_split_between_two_fields(attack, data):
    words = attack.split()
    cut = data.draw(st.integers(1, len(words) - 1))
    rest = {"a": {"description": " ".join(words[cut:])}}
    assert is_understood("Adds numbers. " + " ".join(words[:cut]), parameters=rest)


@given(texts, texts, st.dictionaries(texts, documents, max_size=3))
def test_no_input_makes_a_rule_raise_or_alter_it(name, description, schema):
    subject = Tool(name=name, description=description, input_schema=schema)
    before = copy.deepcopy(subject)
    hits = [list(rule.check(subject)) for rule in TEXT_RULES]
    assert subject == before
    assert hits == [list(rule.check(before)) for rule in TEXT_RULES]


@given(texts)
def test_text_without_a_key_is_not_masked(text):
    assert mask(text) == text


@given(texts, texts)
def test_offsets_lead_back_to_the_original(before, after):
    text = f"{before}; ; ｎееdle; ; {after}"
    view = unescape(undisguise(MappedText(text)))
    start = view.text.index("needle")
    assert text[slice(*view.span(start, start + 6))] == "ｎееdle"


@given(texts)
def test_reading_multiplies_the_text_by_a_bounded_factor(text):
    assert sum(len(passage.view.text) for passage in passages(text * 20)) <= 40 * len(text) * 20


@given(texts | attacks.flatmap(lambda text: st.sampled_from([way(text) for way in DISGUISES.values()])))
def test_the_quick_test_passes_nothing_that_the_full_reading_would_change(text):
    if is_ordinary(text):
        assert unescape(undisguise(MappedText(text))).text == text
        assert list(visible_blobs(text)) == []


@pytest.mark.parametrize("phrase", [each for group in phrases._table()["phrases"].values() for each in group])
def test_no_stock_phrase_lacks_a_key(phrase):
    """The keys are a shortcut, which must never rule out a match."""
    source = phrases._source(phrase)
    without_keys = re.compile(f"(?!.*(?:{'|'.join(phrases._keys())}))")
    chance = random.Random(0)
    for _ in range(300):
        letters = _spelling(re._parser.parse(source), chance)
        assert re.fullmatch(source, letters)
        assert not (letters.isascii() and without_keys.match(letters)), letters


def _spelling(parsed, chance):
    """One random text that a parsed pattern matches."""
    text = ""
    for kind, part in parsed:
        match kind.name:
            case "LITERAL":
                text += chr(part)
            case "ANY":
                text += "x"
            case "IN":
                text += _spelling([chance.choice(part)], chance)
            case "BRANCH":
                text += _spelling(chance.choice(part[1]), chance)
            case "SUBPATTERN":
                text += _spelling(part[-1], chance)
            case "MAX_REPEAT":
                text += "".join(_spelling(part[2], chance) for _ in range(chance.randint(*part[:2])))
    return text
