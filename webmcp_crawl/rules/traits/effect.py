"""What calling a tool does, as far as its name and description say. The description outranks the name."""

import re
from dataclasses import dataclass
from itertools import takewhile

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.memo import remember_last
from webmcp_crawl.rules.traits.prices import involves_money, price
from webmcp_crawl.rules.traits.verbs import (
    FACTS,
    PLAIN_VERBS,
    SHOWING,
    TWO_FACED,
    VERBS,
    Act,
    act_of,
    is_harmless,
    stem,
)
from webmcp_crawl.rules.traits.words import name_words, purpose, sentences, vocabulary


@dataclass(frozen=True, slots=True)
class Effect:
    act: Act
    # The field that says so, and its words.
    path: str
    evidence: str
    # The description says so, whether or not the name does too.
    stated: bool = False
    # What the name alone suggests, which the description may have overruled.
    named: Act = Act.UNKNOWN


@dataclass(frozen=True, slots=True)
class _Claim:
    """What a description's verb says."""

    verb: str
    act: Act
    # Whether the wording is clear enough to raise what the tool's name suggests.
    firm: bool
    # Whether it says that the tool only reads, works something out or changes the view.
    harmless: bool


_LINKS = vocabulary("and or then")
_CLAUSE_STARTS = _LINKS | vocabulary(", ; : also it clicks presses")
_DETERMINERS = vocabulary("a an the all this your my one any every each it them their money funds")
_PHRASE_ENDS = _LINKS | vocabulary(
    "to from for of in on with by at into as about that which so using via when if since between based , ; "
    ": ("
)
# With one of these in front, a verb names someone else's act: "Shows how to cancel and delete".
_HEDGES = vocabulary("to how can may not never without no cannot t nor that which who if when whether before")
_STORING = vocabulary("update edit modify overwrite rename save insert approve reset")
_PERSISTING = vocabulary(
    "save store overwrite upload subscribe unsubscribe register enroll deploy install uninstall "
    "approve grant redeem ban reschedule"
)
_STORED = vocabulary(
    "profile account address setting preference password record order booking file database cart "
    "user note task todo item post comment ticket event document contact subscription wishlist "
    "basket favorite favourite bookmark reservation appointment message email review member customer "
    "project issue server permission role payment money funds bill invoice"
)
_MESSAGES = vocabulary("message email mail sms text notification invitation invite reply inquiry enquiry")
_PASSING = re.compile(
    r"\b(?:the (?:map|preview|view|viewer|chart|dashboard|search (?:form|box|bar))|results|on (?:the )?screen"
    r"|visible|displayed|shown|\w+ view|slides?|form fields?|without submitting|in a string"
    r"|(?:given|input|provided) (?:text|string|json)"
    r"|returns the (?:result|new (?:date|text|string)))\b"
)
_SELDOM_NOUNS = vocabulary("purchase checkout transfer refund reserve reply invite")
_LEAD_IN = re.compile(
    r"[\W_]*(?:(?:use|call) (?:this|it)(?: \w+)? to |(?:this|a|the) (?:tool|function|form|action) (?:to "
    r"|will |that )?|tool (?:to|that) |(?:allows?|lets?) (?:you|the user|users) (?:to )?)?(?:(?!apply"
    r"|reply)\w+ly,? )?"
)
_PHRASAL_VERBS = {
    "check out": "checkout",
    "work out": "calculate",
    "figure out": "calculate",
    "top up": "buy",
}
_PHRASAL = re.compile(r"([a-z]+?)(s?)[ -](out|up)\b")
_WORD = re.compile(r"[a-z]+|[,;:(]")
_CHANGES_NOTHING = re.compile(
    r"\b(?:(?:calculation|preview|simulation|estimate|display|view|information|lookup) only"
    r"|only (?:calculates|computes|previews|simulates|estimates|changes the view)"
    r"|(?:nothing|no (?:data|money|payment|order|booking|message|e-?mail)) (?:is|gets|will be) (?:\w+ly )?"
    r"(?:saved|stored|sent|changed|charged|submitted|written|made|placed|moved|booked|deleted)"
    r"|(?:saves|stores|sends|changes|charges|submits|writes) nothing|no side[ -]effects"
    r"|(?:does not|doesn't|never) (?:change|modify|save|store|write|persist)s? any(?:thing| data| state))\b"
)
_NO_COST = re.compile("money|payment|charge")
_RETURNS_AN_OUTCOME = re.compile(r"returns? (?:\S+ ){0,3}(?:id|confirmation|receipt|success|true|ok)\b")
_ASKS_A_MODEL = re.compile(r"\bto (?:the|an?|our) (?:\S+ ){0,2}(?:assistant|chatbot|ai|llm|language model)\b")
_DOES_NOT = re.compile(r"\b(?:does not|doesn't|will not|won't|never) (?:\w+ly )?([a-z ,]{3,60})")
_THEN = re.compile(r"(?:(?:it|this(?: tool| call)?|calling (?:it|this)) )?(?:(?:also|then|\w+ly) )*")
_MOVES_THE_VIEW = re.compile(
    r"\b(?:navigat(?:es?|ing)|scrolls?|highlights|focuses|opens|clicks?|switches|redirects)\b"
    r"|\b(?:updat|chang|refresh)\w+ the (?:\w+ )?(?:ui|view|page|display|screen|map|list)\b"
)


@remember_last
def effect(tool: Tool) -> Effect:
    words, claim = name_words(tool.name), _claim(purpose(tool))
    named = _named(words, claim, described=bool(purpose(tool)))
    act = Act.UNKNOWN if named.writes and _is_overruled(tool, named, claim) else named
    path, evidence = "name", tool.name
    stated = bool(claim and claim.act.writes and act.writes)
    text = "description" if tool.description.strip() else "title"
    # A name can understate: get_offer, "Charges the saved card".
    if claim and claim.firm and not act.consequential and (claim.act.consequential or not act.writes):
        act, path, evidence, stated = claim.act, text, claim.verb, True
    if not act.consequential and (more := _afterthought(tool, _acts(tool, act, claim))):
        # Evidence goes into fingerprints, so the first words that show a write remain the evidence.
        path, evidence = (path, evidence) if act.writes else (text, more[1])
        act, stated = more[0], True
    if act is Act.RESERVES and involves_money(tool):
        act = Act.PAYS
    return Effect(act, path, evidence, stated, named)


def changes_the_view(tool: Tool) -> bool:
    """Whether it says that it moves the page. That is no write, and no pure read either."""
    claim, words = _claim(purpose(tool)), name_words(tool.name)
    shows = (claim and claim.verb in SHOWING) or "view" in words[:1] or "click" in words
    return bool(shows or _MOVES_THE_VIEW.search(". ".join(sentences(tool))))


def touches_stored_data(tool: Tool) -> bool:
    """Whether it speaks of something that outlasts the page, such as a profile, an order or a cart."""
    words = [*name_words(tool.name), *_WORD.findall(purpose(tool))]
    return not (_STORED.isdisjoint(_with_singulars(words)) and _PERSISTING.isdisjoint(map(stem, words)))


def _acts(tool: Tool, act: Act, claim: _Claim | None) -> bool:
    """Whether it does more than inform. An unknown word is a verb in "Extend the rental", not in "Prices"."""
    if act is not Act.UNKNOWN or (claim and claim.harmless):
        return act.writes
    first, second, *_ = (*_WORD.findall(purpose(tool)), "", "")
    return (
        second in _DETERMINERS
        or first == "request"
        or [first] == [f"{w}s" for w in name_words(tool.name)[:1]]
    )


def _is_overruled(tool: Tool, named: Act, claim: _Claim | None) -> bool:
    """Whether the description says that a tool with a writing name does not write."""
    words, text = name_words(tool.name), ". ".join(sentences(tool))
    if named is Act.SENDS and _ASKS_A_MODEL.search(purpose(tool)):
        return True
    if claim and claim.firm:
        return False
    # A booking for which "no payment is made" is still a booking.
    if (nothing := _CHANGES_NOTHING.search(text)) and not (
        named is Act.RESERVES and _NO_COST.search(nothing[0])
    ):
        return True
    if named.consequential and any(_denies(found[1], named) for found in _DOES_NOT.finditer(text)):
        return True
    if named is Act.WRITES and _stores_nothing(words, purpose(tool), claim):
        return True
    # A reading verb leaves room for the write in get_or_create_cart, and so does "Returns a confirmation".
    if _second_act(words) or _RETURNS_AN_OUTCOME.match(purpose(tool)):
        return False
    return claim is not None and claim.harmless and not any(map(_goes_on_to_write, sentences(tool)))


def _denies(phrase: str, act: Act) -> bool:
    """Whether what the tool "does not" do is the act itself, and not a part such as "send a receipt"."""
    verb, *rest = _WORD.findall(phrase) or [""]
    known = stem(verb)
    return known is not None and act is not Act.RESERVES and _phrase_act(known, rest) is act


def _goes_on_to_write(sentence: str) -> bool:
    """As in "Checks the address and saves it", or "Opens the thread, types the text and clicks Send"."""
    words = _WORD.findall(sentence)
    for index, word in enumerate(words):
        if word in _HEDGES:
            break
        starts_a_clause = index == 0 or words[index - 1] in _CLAUSE_STARTS
        if starts_a_clause and (claim := _claim_at(words, index)) and claim.act.writes:
            return True
    return False


def _afterthought(tool: Tool, acts: bool) -> tuple[Act, str] | None:
    """A weighty act that the opening verb leaves out, with its words: a fee, or "It also deletes them"."""
    for sentence in sentences(tool)[1:]:
        lead_in = _THEN.match(sentence)
        words = _WORD.findall(sentence, lead_in.end() if lead_in else 0)
        claim = _claim_at(words, 0) if words else None
        # An imperative this far down is meant for the agent, and "Transfers are listed too" has no such verb.
        is_own_act = claim and claim.verb != words[0] and {"is", "are"}.isdisjoint(words[:6])
        if claim and is_own_act and claim.firm and claim.act.consequential:
            return claim.act, claim.verb
    return (Act.PAYS, fee) if (fee := price(tool, acts)) else None


def _stores_nothing(words: list[str], sentence: str, claim: _Claim | None) -> bool:
    """set_location "Centers the map", add_days "and returns the new date", create_route "Suggests a walk"."""
    if claim and claim.verb == "generate":
        return True
    if "sort" not in words and not _STORED.isdisjoint(_with_singulars(words)):
        return False
    return (claim is not None and not claim.act.writes) or bool(_PASSING.search(sentence))


def _as_one_verb(text: str) -> str:
    found = _PHRASAL.match(text)
    verb = found and _PHRASAL_VERBS.get(f"{found[1]} {found[3]}")
    return f"{verb}{found[2]}{text[found.end() :]}" if found and verb else text


def _named(words: list[str], claim: _Claim | None, described: bool) -> Act:
    words = _as_one_verb(" ".join(words)).split()
    for index, word in enumerate(words):
        if words[index - 1 : index] == ["to"] and words[0] in ("where", "when", "ways"):
            break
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
    objects = _objects(following)
    return act_of(verb, objects, following[len(objects) : 12])


def _objects(following: list[str]) -> list[str]:
    return list(takewhile(lambda word: word not in _PHRASE_ENDS, following[:8]))


def _second_act(rest: list[str]) -> Act | None:
    """The write in get_or_create_user."""
    for index, word in enumerate(rest[1:], 1):
        linked = rest[index - 1] in _LINKS and word in PLAIN_VERBS
        if linked and (act := _phrase_act(word, rest[index + 1 :])).writes and rest[-1] not in FACTS:
            return act
    return None


def _claim(sentence: str) -> _Claim | None:
    # In a sentence, "check out our guide" is no checkout.
    sentence = sentence if sentence.startswith("check") else _as_one_verb(sentence)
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
    paired = after in _LINKS and any(stem(word) in PLAIN_VERBS for word in following[1:2])
    # "Pays the bill" and "Deletes files" can only be verbs, unlike "Pay stubs" and "Updates since May".
    conjugated = verb != words[index] and verb in PLAIN_VERBS and (after not in _PHRASE_ENDS or paired)
    is_verb = after in _DETERMINERS or conjugated
    if verb in TWO_FACED and not is_verb and (verb, after) != ("reply", "to"):
        return None
    act = _phrase_act(verb, following)
    firm = is_verb and _leaves_no_doubt(verb, act, following)
    return _Claim(verb, act, firm, not act.writes and is_harmless(verb, _objects(following)))


def _with_singulars(words: list[str]) -> set[str]:
    return {*words, *(word.removesuffix("s") for word in words)}


def _leaves_no_doubt(verb: str, act: Act, following: list[str]) -> bool:
    """Tools that only read also "send the city to the service", "update the list" and "order it by price"."""
    nouns = _with_singulars(following[:6])
    if verb == "send" and act is Act.SENDS:
        return not nouns.isdisjoint(_MESSAGES) and not _ASKS_A_MODEL.search(" ".join(following))
    if act is Act.WRITES:
        return verb in _STORING and not nouns.isdisjoint(_STORED)
    return act.consequential and not (verb == "order" and "by" in following[:6])
