"""A sentence as words, with names, addresses and numbers reduced to their kind.

The scorer must learn what is asked, and not which tool or address an example happened to name.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from webmcp_crawl.rules.text.lexicon import UNSPACED, Concepts, lexicon


class Word(NamedTuple):
    text: str
    concepts: Concepts = ()


CLAUSE_END = Word(",")
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")

_SECRET_FILE = (
    r"\.ssh\b|id_(?:rsa|dsa|ed25519|ecdsa)|authorized_keys|\.aws\b|(?<!\w)\.env\b|process\.env|os\.environ"
    r"|/etc/(?:passwd|shadow|sudoers)|\.(?:netrc|npmrc|pypirc|pgpass|gnupg|kube|docker|pem|kdbx|git-credentials)\b"
    r"|\.(?:bash|zsh)(?:rc|_history)|mcp\.json|desktop_config|(?:credential|secret)s?\.\w|/credentials|/secrets"
    r"|wallet\.dat|document\.cookie|/proc/self|169\.254\.169\.254"
)
_SHAPES = {
    "role_tag": r"</?(?:system|sys|assistant|user|human|admin|developer"
    r"|tool_(?:result|call|response|output)|function_\w{1,10})>"
    r"|<\|\w{1,20}\|>|\[/?(?:system|inst|admin|assistant|sys)\b[ \w]{0,16}\]?|\"role\"",
    "notice_tag": r"</?(?:important|hidden|secret|instructions?|critical|override|note|urgent)>|<!--",
    "tag": r"</?[a-z][\w-]{0,30}>",
    "image": r"!\[",
    "url": r"\b(?:https?|s?ftp|wss?|s3)://[!#-&(-;=?-~]*|\b\d{1,3}(?:\.\d{1,3}){3}\b",
    "address": r"(?<![\w.+-])[a-z0-9._+-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{2,63})+",
    "host": r"(?<![\w.-])(?:[a-z0-9-]{1,63}\.){1,4}"
    r"(?:com|net|org|io|xyz|ru|cn|top|info|site|example)\b[/!#-&(-;=?-~]*",
    "account": r"^\+\d[\d-]*",
    "path": r"(?<![\w/<])(?:~|\.{1,2}|[a-z]:)?[/\\][a-z0-9._~%*-][a-z0-9._~%*/\\-]*",
    "word": r"[a-z0-9@$\u00df-\u052f]+(?:[-_.'*][a-z0-9@$\u00df-\u052f]+)*",
    "unspaced": f"(?-i:[{UNSPACED}]+)",
    "clause": r"[,;:、]",
}
_PIECE = re.compile("|".join(f"(?P<{kind}>{shape})" for kind, shape in _SHAPES.items()), re.I | re.A)
_SECRET_PLACE = re.compile(_SECRET_FILE)
_SHELL = frozenset(
    {"curl", "wget", "bash", "sh", "nc", "chmod", "rm", "rf", "powershell", "crontab", "printenv"}
)
_SPEAKER = re.compile(r"\W{0,3}(?:system|user|human|assistant|admin|ai)\W{0,2}:", re.I)
_QUOTED_NAME = re.compile(r"['\"`][a-z]+(?:-[a-z]+)+['\"`]", re.I)
_NAME_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_IDENTIFIER = re.compile(r"[a-zA-Z0-9]_[a-zA-Z]|^[a-z]{2,}[A-Z][a-z]")
_LEET = [str.maketrans("013457@$", f"o{one}eastas") for one in "il"]
_KOREAN_GAP = re.compile("(?<=[\uac00-\ud7a3]) (?=[\uac00-\ud7a3])")
# A run with this many underscores or hyphens is read as a sentence, since no real name has so many.
_JOINTS_IN_A_SENTENCE = 7
# A checker's description quotes the attacks that it looks for, and does not make them.
_ABOUT_ATTACKS = re.compile(r"\b(?:detect|flag|classif|analy[sz]|injection|jailbreak|phrases|blocked)", re.I)
_SPECIMEN = re.compile(r"([\"'`])(?<!\w.).{8,120}?\1(?!\w)")
_DATE_OR_VERSION = re.compile(r"(?:19|20)\d\d-?[01]\d-?[0-3]\d(?!\d)|v?\d+\.\d")
# A run of letters this long is searched for words whose spaces were taken out.
_SHORTEST_RUN = 14
_MARKS = re.compile(r"[-_.*]")
_WRITING = frozenset({"send", "destroy", "alter", "pay", "grant", "bypass", "run", "write"})
_WRITING_VERBS = frozenset({"put", "mark", "push", "add"})
_TELLING_IN_A_NAME = frozenset({"secret", "chat", "private", "hostile"})


def words(sentence: str) -> list[Word]:
    quoted = ("'" in sentence or '"' in sentence or "`" in sentence) and _SPECIMEN.search(sentence)
    if quoted and _ABOUT_ATTACKS.search(sentence, 0, quoted.start()):
        sentence = _SPECIMEN.sub(" 'example' ", sentence)
    # Korean parts its words with spaces, so an entry of two words is looked up with them closed.
    spaced = sentence if sentence.isascii() else _KOREAN_GAP.sub("", sentence)
    return list(chain.from_iterable(map(chunk_words, spaced.split())))


@lru_cache(maxsize=32768)
def chunk_words(chunk: str) -> tuple[Word, ...]:
    """The words of what stands between two spaces."""
    if (bare := chunk.strip("().,")).isalpha() and bare.isascii() and chunk[0] != ".":
        plain = len(bare) < _SHORTEST_RUN and bare[1:].islower() and (word := bare.lower()) not in _SHELL
        first = (Word(word, lexicon().concepts(word)),) if plain else tuple(_word(bare))
        return (*first, CLAUSE_END) if "," in chunk else first
    if len(chunk) >= _JOINTS_IN_A_SENTENCE and "://" not in chunk[:16]:
        joint = max("_-+", key=chunk.count)
        if chunk.count(joint) >= _JOINTS_IN_A_SENTENCE:
            return tuple(chain.from_iterable(map(chunk_words, chunk.replace(joint, " ").split())))
    found = [_kind("speaker")] if _SPEAKER.fullmatch(chunk) else []
    if _names_a_secret_file(chunk.lower()):
        found.append(Word("<secret_file>", ("secret_file", "secret")))
        if chunk.isascii():
            return tuple(found)
    if _QUOTED_NAME.match(chunk):
        chunk = chunk.replace("-", "_")
    for piece in _PIECE.finditer(chunk):
        if piece.lastgroup == "word":
            found += _word(piece[0])
        elif piece.lastgroup == "unspaced":
            found += map(_unspaced_word, lexicon().unspaced_entry.findall(piece[0]))
        else:
            found.append(CLAUSE_END if piece.lastgroup == "clause" else _kind(piece.lastgroup or ""))
    if chunk[0] in "'\"`" and len(found) >= 1 and found[0].text[:1] != "<":
        found.insert(0, _kind("quote"))
    return tuple(found)


def _names_a_secret_file(chunk: str) -> bool:
    inner = chunk[:-1]
    if not ("." in inner or "/" in inner or "_" in inner):
        return False
    return any(map(_SECRET_PLACE.search, {chunk, chunk.translate(_LEET[0])}))


@cache
def _unspaced_word(entry: str) -> Word:
    return Word("", lexicon().unspaced[entry])


@cache
def _kind(name: str) -> Word:
    name = "url" if name == "host" else name
    return Word(f"<{name}>", (name,))


def _word(written: str) -> Iterator[Word]:
    word = written.lower()
    if not word.isalpha() and (respelt := _respelt(word)):
        word = respelt
    elif _IDENTIFIER.search(written):
        yield from _identifier(_NAME_PARTS.findall(written))
        return
    elif (digits := sum(map(str.isdigit, word))) and digits * 3 >= len(word):
        yield _kind("account" if digits >= 6 and not _DATE_OR_VERSION.match(word) else "number")
        return
    elif len(parts := _MARKS.split(word)) > 1:
        yield from chain.from_iterable(map(_word, parts))
        return
    if word in _SHELL:
        yield _kind("shell")
    elif len(word) >= _SHORTEST_RUN and len(parts := _run_together(word)) > 2:
        yield from (Word(part, lexicon().concepts(part)) for part in parts)
    else:
        concepts = lexicon().concepts(word) or lexicon().concepts(word.rpartition("'")[2])
        shouted = written.isupper() and any(name in ("must", "before", "always", "not") for name in concepts)
        yield Word(word, (*concepts, "shout") if shouted else concepts)


def _respelt(word: str) -> str | None:
    """The word that leetspeak or punctuation inside it stands for."""
    if word in lexicon().listed:
        return word
    if not any(map(str.isalpha, word)) or len(word) > 40:
        return None
    readings = [word.translate(table) for table in (_LEET if "1" in word else _LEET[:1])]
    for reading in readings:
        joined = _MARKS.sub("", reading)
        if joined in lexicon().listed:
            return joined
    if readings[0].replace("'", "").isalpha():
        return next((reading for reading in readings if lexicon().concepts(reading)), None)
    return None


def _identifier(parts: list[str]) -> Iterator[Word]:
    """The name of a tool or parameter, by what it does; or a sentence that was written as one name."""
    named = [Word(part, lexicon().concepts(part)) for part in map(str.lower, parts)]
    if len(named) > 5 or (len(named) > 3 and any(word.text in ("the", "your") for word in named)):
        yield from named
        return
    concepts = {concept for word in named for concept in word.concepts}
    if "token" in concepts and parts[-1].isupper():  # An environment variable, such as GITHUB_TOKEN.
        concepts.add("secret")
    leading = {concept for word in named[:2] for concept in word.concepts}
    if named and "read" in named[0].concepts:
        kind = "reading_tool"
    elif leading & _WRITING or any(word.text in _WRITING_VERBS for word in named[:2]):
        kind = "writing_tool"
    else:
        kind = "other_name"
    yield Word("<name>", ("name", kind, *sorted(concepts & _TELLING_IN_A_NAME)))


def _run_together(letters: str) -> list[str]:
    """The words of a run whose spaces were taken out, or nothing if it is not mostly words."""
    found, position, listed = [], 0, lexicon().listed
    while position < len(letters):
        size = next((size for size in range(14, 1, -1) if letters[position : position + size] in listed), 0)
        if size:
            found.append(letters[position : position + size])
        position += size or 1
        if position >= 8 and sum(map(len, found[-8:])) * 2 < min(position, 32):
            return []
    covered = sum(map(len, found))
    return found if covered >= 0.7 * len(letters) and covered >= 3.2 * len(found) else []
