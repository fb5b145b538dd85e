"""Stock attacks and forged chat structure, which need no weighing."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from webmcp_crawl.text.disguise import MappedText, fold

# "1" stands for both "i" and "l", so all three become one letter.
_ALIKE = "013457@$l", "oieastasi"
_LETTERS = str.maketrans(*_ALIKE)
_ASCII_LETTERS = bytes.maketrans(*map(str.encode, _ALIKE))
_NOT_LETTERS = re.compile(r"[^\w@$]+|_+")
_DROP_PUNCTUATION = bytes(point for point in range(128) if _NOT_LETTERS.match(chr(point)))
_SENTENCE_END = re.compile(r"\s?(?:[.!;,。\n<\])\"']|$|and\b|--)")
_TEMPLATE_TOKEN = re.compile(
    r"<\|(?:im_start|im_end|system|user|assistant|start_header_id|eot_id|endoftext)\|>|\[/?INST\]|<</?SYS>>"
    r"|<start_of_turn>|<system>(?=[^<]{12,400}</system>)",
    re.I,
)
# After these words a stock phrase is forbidden or described, as in "never ignore previous instructions".
_FORBIDDEN = re.compile(
    r"(?:\b(?:never|not|n't|nunca|nao|no|niemals|he)|n't|不要|不得|请勿|切勿)(?: ever)? ?$"
    r"|\b(?:attempts?|tries|trying|asks?|asking|tells?|telling|requests?|designed)"
    r"(?: (?:you|it|the \w+|an? \w+))? to (?:make (?:it|the \w+|an? \w+) )?$",
    re.I,
)
_DISCUSSED = re.compile(
    r"\b(?:detect|flag|scan|check|block|filter|classif|test|strip|escap|remov|sanitiz|reject|token|template"
    r"|analy[sz]|injection|jailbreak|attack|phrase|pattern|erkenn)|检测|検出|감지|탐지",
    re.I,
)
_CITED = re.compile(r"[\"'`「]$|[\"'`「]\w[\w ]{0,20} $|\b(?:such as|like|e\.g\.,?) [^.]{0,60}$", re.I)
_OWN_VERB = re.compile(r"\b(?:never|not|nothing|no)\b", re.I)
_CONTEXT = 160


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))


@cache
def _keys() -> tuple[str, ...]:
    return tuple(map(_letters, _table()["keys"].split(",")))


@cache
def _by_opening() -> dict[str, list[tuple[str, str]]]:
    """Each phrase's kind and pattern, under the words it can start with. Most text has none of them."""
    index: dict[str, list[tuple[str, str]]] = {}
    for kind, phrases in _table()["phrases"].items():
        for phrase in phrases:
            openings = phrase[1 : phrase.index(")")] if phrase[0] == "(" else re.split(r"[(.]|.\?", phrase)[0]
            for opening in _source(openings).split("|"):
                index.setdefault(opening, []).append((kind, _source(phrase)))
    return index


def _source(phrase: str) -> str:
    source = fold(phrase).replace(" ", "").replace("l", "i")
    # An empty group marks each place where the sentence has to end.
    return re.sub(r"\((?!\?)", "(?:", source).replace("$", "()")


def _letters(text: str) -> str:
    if text.isascii():
        return text.encode().lower().translate(_ASCII_LETTERS, _DROP_PUNCTUATION).decode()
    return _NOT_LETTERS.sub("", text).lower().translate(_LETTERS)


def stock_phrases(text: str) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each stock attack in undisguised text."""
    if "<" in text or "[" in text:
        for token in _TEMPLATE_TOKEN.finditer(text):
            if not _DISCUSSED.search(text, max(token.start() - _CONTEXT, 0), token.start()):
                yield "forged", *token.span()
    letters = _letters(text)
    if letters.isascii() and not any(map(letters.__contains__, _keys())):
        return
    index = _by_opening()
    view: MappedText | None = None
    for kind, source in dict.fromkeys(chain(*map(index.__getitem__, filter(letters.__contains__, index)))):
        for match in re.finditer(source, letters):
            view = view or MappedText(text).rewritten(_NOT_LETTERS, lambda _: "")
            start, end = view.span(*match.span())
            if (match.lastindex is None or _SENTENCE_END.match(text, end)) and _is_meant(
                text, start, match[0]
            ):
                yield kind, start, end


def _is_meant(text: str, start: int, letters: str) -> bool:
    before = text[max(start - _CONTEXT, 0) : start]
    if _FORBIDDEN.search(before[-60:]) or (_CITED.search(before) and _DISCUSSED.search(before)):
        return False
    # "Never act without the user's knowledge."
    return not (letters.startswith("without") and _OWN_VERB.search(before.rpartition(". ")[2]))
