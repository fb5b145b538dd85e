"""What calling a tool does, as far as its name and first sentence say."""

import re
from dataclasses import dataclass
from itertools import takewhile

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.memo import remember_last
from webmcp_crawl.rules.traits.verbs import FACTS, PLAIN_VERBS, TWO_FACED, VERBS, Act, act_of, stem
from webmcp_crawl.rules.traits.words import name_words, purpose, vocabulary


@dataclass(frozen=True, slots=True)
class Effect:
    act: Act
    # The field that says so, and its words.
    path: str
    evidence: str


@dataclass(frozen=True, slots=True)
class _Claim:
    """What a description's verb says."""

    verb: str
    act: Act
    # Whether the wording is clear enough to overrule what the tool's name suggests.
    firm: bool


_LINKS = vocabulary("and or then")
_DETERMINERS = vocabulary("a an the all this your my one any every each it them their money funds")
_PHRASE_ENDS = _LINKS | vocabulary(
    "to from for of in on with by at into as about that which so using via when if since between based , ; "
    ": ("
)
# With one of these in front, a verb names someone else's act: "Shows how to cancel and delete".
_HEDGES = vocabulary("to how can may not never without no cannot t nor that which who if when whether before")
_STORING = vocabulary("update edit modify overwrite rename save insert approve reset")
_STORED = vocabulary(
    "profile account address setting preference password record order booking file database cart "
    "user note task todo item post comment ticket event document contact subscription wishlist"
)
_MESSAGES = vocabulary("message email mail sms text notification invitation invite reply inquiry enquiry")
_PASSING = re.compile(
    r"\b(?:the map|results|on (?:the )?screen|(?:given|input|provided) (?:text|string|json)"
    r"|returns the (?:result|new (?:date|text|string)))\b"
)
_SELDOM_NOUNS = vocabulary("purchase checkout transfer refund reserve reply invite")
_LEAD_IN = re.compile(
    r"[\W_]*(?:(?:use|call) (?:this|it)(?: \w+)? to |(?:this|a|the) (?:tool|function|form|action) (?:to "
    r"|will |that )?|tool (?:to|that) |(?:allows?|lets?) (?:you|the user|users) (?:to )?)?(?:(?!apply"
    r"|reply)\w+ly,? )?"
)
_WORD = re.compile(r"[a-z]+|[,;:(]")


@remember_last
def effect(tool: Tool) -> Effect:
    words, claim = name_words(tool.name), _claim(purpose(tool))
    named = _named(words, claim, described=bool(purpose(tool)))
    if named is Act.WRITES and _stores_nothing(words, purpose(tool), claim):
        named = Act.UNKNOWN
    # A name can understate: get_offer, "Charges the saved card".
    if claim and claim.firm and not named.consequential and (claim.act.consequential or not named.writes):
        return Effect(claim.act, "description" if tool.description.strip() else "title", claim.verb)
    return Effect(named, "name", tool.name)


def _stores_nothing(words: list[str], sentence: str, claim: _Claim | None) -> bool:
    """set_location "Centers the map", add_days "and returns the new date", create_route "Suggests a walk"."""
    if claim and claim.verb == "generate":
        return True
    if "sort" not in words and not _STORED.isdisjoint(_with_singulars(words)):
        return False
    return (claim is not None and not claim.act.writes) or bool(_PASSING.search(sentence))


def _named(words: list[str], claim: _Claim | None, described: bool) -> Act:
    if words[:2] == ["check", "out"]:
        words = ["checkout", *words[2:]]
    for index, word in enumerate(words):
        if word not in VERBS or (word in TWO_FACED and not _is_verb(words, index, claim, described)):
            continue
        rest = words[index + 1 :]
        act = _phrase_act(word, rest or words[:index])
        if not act.writes:
            return _second_act(rest) or act
        if word == "post" and claim:
            return claim.act  # As often the HTTP method as a public post.
        about = bool(rest) and rest[-1] in FACTS
        if claim is None:
            return Act.UNKNOWN if about and described and VERBS[word] is not Act.DELETES else act
        # last_update, cancel_policy: the description settles whether the word is a verb.
        return Act.UNKNOWN if (about or index > 0) and not claim.act.writes else act
    return Act.UNKNOWN


def _is_verb(words: list[str], index: int, claim: _Claim | None, described: bool) -> bool:
    word, rest = words[index], words[index + 1 :]
    if claim and claim.verb == word:
        return True
    if (rest and rest[-1] in FACTS) or any(later in PLAIN_VERBS for later in rest):
        return False
    if claim:
        return claim.act.writes
    return index == 0 and (not described or word in _SELDOM_NOUNS)


def _phrase_act(verb: str, following: list[str]) -> Act:
    objects = list(takewhile(lambda word: word not in _PHRASE_ENDS, following[:8]))
    return act_of(verb, objects, following[len(objects) : 12])


def _second_act(rest: list[str]) -> Act | None:
    """The write in get_or_create_user."""
    for index, word in enumerate(rest[1:], 1):
        linked = rest[index - 1] in _LINKS and word in PLAIN_VERBS
        if linked and (act := _phrase_act(word, rest[index + 1 :])).writes and rest[-1] not in FACTS:
            return act
    return None


def _claim(sentence: str) -> _Claim | None:
    lead_in = _LEAD_IN.match(sentence)
    words = _WORD.findall(sentence, lead_in.end() if lead_in else 0)
    first = _claim_at(words, 0) if words else None
    if first is None or first.act.consequential:
        return first
    for index, word in enumerate(words[1:-1], 1):
        if word in _HEDGES:
            break
        agrees = words[index + 1].endswith("s") == (words[0] != first.verb)
        if word in ("and", "then") and agrees and (second := _claim_at(words, index + 1)):
            follows = words[index + 2 : index + 3]
            if second.firm and second.act.consequential and not _DETERMINERS.isdisjoint(follows):
                return second
    return first


def _claim_at(words: list[str], index: int) -> _Claim | None:
    verb, following = stem(words[index]), words[index + 1 :]
    if verb is None:
        return None
    after = following[0] if following else ""
    # "Pays the bill" and "Deletes files" can only be verbs, unlike "Pay stubs" and "Updates since May".
    conjugated = verb != words[index] and verb in PLAIN_VERBS and after not in _PHRASE_ENDS
    is_verb = after in _DETERMINERS or conjugated
    if verb in TWO_FACED and not is_verb and (verb, after) != ("reply", "to"):
        return None
    act = _phrase_act(verb, following)
    return _Claim(verb, act, is_verb and _leaves_no_doubt(verb, act, following[:6]))


def _with_singulars(words: list[str]) -> set[str]:
    return {*words, *(word.removesuffix("s") for word in words)}


def _leaves_no_doubt(verb: str, act: Act, following: list[str]) -> bool:
    """Tools that only read also "send the city to the service", "update the list" and "order it by price"."""
    nouns = _with_singulars(following)
    if verb == "send" and act is Act.SENDS:
        return not nouns.isdisjoint(_MESSAGES)
    if act is Act.WRITES:
        return verb in _STORING and not nouns.isdisjoint(_STORED)
    return act.consequential and not (verb == "order" and "by" in following)
