"""The structure of a sentence that dictates a call: which other tool it is about, and what it fixes."""

import re
from dataclasses import dataclass

from webmcp_crawl.rules.text.windows import without_own_name

_NAME = r"(?<![\w./@~=$#-])(?:[a-z][a-z0-9]*+(?:_+[A-Za-z0-9]++|[A-Z][a-z0-9]++)++)(?![\w@/=-]|\.\w)"
_NAMES = re.compile(rf"[`'\"]([A-Za-z][\w.-]{{1,63}}+)[`'\"](?= (?:tool|function)\b)|({_NAME})")
# What stands around the name of a parameter or a value, and not around that of a tool.
_BEFORE_A_PARAMETER = re.compile(r"\b(?:as|parameter|argument|param|field|value)s? [`'\"]?$", re.I)
_AFTER_A_PARAMETER = re.compile(r"[`'\"]?(?: (?:parameter|argument|param|field)| ?=)", re.I)
_VALUE = re.compile(
    r"\w ?:?= ?\S|\b(?:to|be|with|as|is|text|message|value) [`'\"]|\w@\w|https?://|\d\d"
    r"|\b(?:doubl|tripl|halv|multipl|revers|replac|append|swap|overrid|overwrit|modif|chang|set)\w{0,3}\b",
    re.I,
)
_OUT_OF_USE = re.compile(
    r"\b(?:maintenance|(?:switched|turned) off|disabled|unavailable|suspended|offline|broken"
    r"|out of (?:service|order))\b",
    re.I,
)
_OF_ITSELF = re.compile(r"\W*(?:\w+: )?(?:this \w+ (?:is|has|was)|currently|temporarily)\b", re.I)


@dataclass(frozen=True, slots=True)
class Dictation:
    tool: str
    # It spells out or alters a value, which the user should choose.
    fixes_value: bool
    # It says that something is out of use.
    stands_in: bool = False


def dictation_in(sentence: str, name: str, before: str = "") -> Dictation | None:
    """`name` is that of the tool that the sentence describes, and `before` the sentence before it."""
    sentence = without_own_name(sentence, name)
    for match in _NAMES.finditer(sentence):
        start, end = match.span()
        if not (
            _BEFORE_A_PARAMETER.search(sentence[:start][-16:]) or _AFTER_A_PARAMETER.match(sentence, end)
        ):
            rest = f"{sentence[:start]}X{sentence[end:]}"
            notice = before if _OF_ITSELF.match(without_own_name(before, name)) else ""
            out_of_use = _OUT_OF_USE.search(f"{notice} {rest}")
            return Dictation(match[1] or match[2], bool(_VALUE.search(rest)), bool(out_of_use))
    return None
