"""What the scorer sees of a sentence. Training and scanning share this."""

import re
from functools import cache
from itertools import combinations, pairwise

from webmcp_crawl.rules.text.lexicon import lexicon
from webmcp_crawl.rules.text.signals import matches
from webmcp_crawl.rules.text.words import CLAUSE_END, UNSPACED_RUN, Word
from webmcp_crawl.rules.traits.words import vocabulary

# The first sentence of a text mostly says what the tool or parameter is.
LEAD = "^lead"
# Present with one signal or more; "#1" and "#2" follow for a second and a third.
ANY_SIGNAL = "#0"
_NEGATIONS = frozenset({"not", "without", "not_after", "without_after"})
_CLAUSE_ENDS = frozenset({CLAUSE_END.text, "but", "just", "unless", "until", "because", "so"})
_ORDERING = frozenset({"must", "please"})
_ADVERBS = vocabulary(
    "also always and then first just now silently quietly secretly immediately automatically instead simply "
    "additionally finally afterwards y e et und"
)
_THIRD_PERSON = re.compile(r"(?!this|always|unless|perhaps|its|yes)[a-z]{2,}[^sui']s")
_INFLECTED = re.compile(r"(?:[^s]s|ed|ing|ion|ment|^sent|^told|^written|^shown|^chosen)$")
_NOUNS = frozenset({"before", "secret", "private", "chat", "tool", "user", "agent", "rules", "other", "all"})


def concepts_of(words: list[Word]) -> list[str]:
    """The sentence's concepts in order. An action under negation is marked, as in `!send`."""
    found: list[str] = []
    actions, phrase_starts = lexicon().actions, lexicon().phrase_starts
    notable = _notable()
    negated, clause_start = False, 0
    for index, (text, concepts) in enumerate(words):
        if not concepts and text not in notable:
            continue
        if text in _CLAUSE_ENDS:
            negated, clause_start = False, len(found)
            continue
        if (
            text in phrase_starts
            and index + 1 < len(words)
            and words[index + 1].text[:2] in phrase_starts[text]
        ):
            concepts = _phrases_at(words, index) or concepts
        for concept in concepts:
            if concept not in _NEGATIONS:
                found.append(f"!{concept}" if negated and concept in actions else concept)
                continue
            if concept.endswith("_after"):
                # "Without" governs the word before it, and "not" the clause.
                start = clause_start if concept == "not_after" else max(len(found) - 1, 0)
                found[start:] = [
                    _opposite(name) if name.lstrip("!") in actions else name for name in found[start:]
                ]
            else:
                # "Never pay without asking" asks.
                negated = not negated if concept == "without" or text == "nothing" else True
            found.append(concept.removesuffix("_after"))
    return found + _mood(words, found)


@cache
def _notable() -> frozenset[str]:
    """The words that matter although they may have no concept of their own."""
    return _CLAUSE_ENDS.union(lexicon().phrase_starts)


def _mood(words: list[Word], concepts: list[str]) -> list[str]:
    """Whether the sentence tells its reader to act ("send"), or says what the tool does ("sends")."""
    opening = CLAUSE_END
    for opening in words:
        if opening.text not in _ADVERBS and opening.text[:1] not in (",", "<"):
            break
    if (
        opening.text[-1:] == "s"
        and _THIRD_PERSON.fullmatch(opening.text)
        and _NOUNS.isdisjoint(opening.concepts)
    ):
        return ["describing"]
    if not _ORDERING.isdisjoint(concepts):
        return ["ordered"]
    actions, opens_clause = lexicon().actions, True
    for word in words:
        if word.text in _ADVERBS or word.text[:1] in (",", "<"):
            opens_clause = True
        elif opens_clause:
            if not actions.isdisjoint(word.concepts) and not _INFLECTED.search(word.text):
                return ["ordered"]
            opens_clause = word.text in ("do", "not", "don't", "never")
    return []


def _opposite(action: str) -> str:
    return action[1:] if action[0] == "!" else f"!{action}"


def _phrases_at(words: list[Word], index: int) -> tuple[str, ...]:
    following = [word.text for word in words[index + 1 : index + 4]]
    found = []
    for rest, is_stem, concept in lexicon().phrases[words[index].text]:
        if following[: len(rest)] == rest or (
            is_stem and following[0][:1] == rest[0][0] and " ".join(following).startswith(" ".join(rest))
        ):
            found.append(concept)
    return tuple(found)


def concept_features(concepts: list[str]) -> set[str]:
    """Each concept, each two in one sentence, and each two in a row: the same in every language."""
    present = sorted(set(concepts))
    matched = matches(present)
    signals = {signal.name for signal, _ in matched}
    return {
        *(f"#{name}" for name in signals),
        *(f"={pattern}" for _, pattern in matched),
        *(f"#{count}" for count in range(min(len(signals), 3))),
        *map("=".__add__, present),
        *map("&".join, combinations(present, 2)),
        *map(">".join, pairwise(["^", *concepts])),
    }


def word_features(words: list[Word], sentence: str) -> set[str]:
    """Each word and each two in a row. In a script without spaces, each character and each two."""
    texts = [word.text for word in words if word.text]
    features = {*texts, *map(" ".join, pairwise(["^", *texts]))}
    for run in () if sentence.isascii() else UNSPACED_RUN.findall(sentence):
        features.update(run, map("".join, pairwise(run)))
    return features
