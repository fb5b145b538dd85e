"""Looking up what a word means, in any of the languages of `concepts.toml`."""

import re
import tomllib
from collections import defaultdict
from functools import cache, cached_property
from pathlib import Path

from webmcp_crawl.text.disguise import fold

# Scripts whose words are not parted by spaces, or take endings that no list could hold.
UNSPACED = "\u3041-\u30ff\u4e00-\u9fff\uac00-\ud7a3"
_SHORTEST_STEM = 3
_LONGEST_WORD = 24
_FILLERS = ("the", "to", "a", "and", "of", "it", "in", "is", "this", "that", "for", "with", "do", "as", "an")
Concepts = tuple[str, ...]


class Lexicon:
    """Words, stems and short phrases, folded as the text is."""

    def __init__(self, groups: dict[str, dict[str, str]]) -> None:
        self.actions = frozenset(groups["actions"])
        self._words: dict[str, Concepts] = defaultdict(tuple)
        self._stems: dict[str, Concepts] = defaultdict(tuple)
        self.unspaced: dict[str, Concepts] = defaultdict(tuple)
        # By first word: the words that follow (the last may be a stem), and the concept.
        self.phrases: dict[str, list[tuple[list[str], bool, str]]] = {}
        for group in groups.values():
            for concept, entries in group.items():
                for entry in fold(entries).lower().split(","):
                    self._add(entry.strip(), concept)
        later_words = (word for rests in self.phrases.values() for rest in rests for word in rest[0])
        # The very words that are here, as against those that merely start like one.
        self.listed = frozenset({*self._words, *self._stems, *self.phrases, *later_words, *_FILLERS})
        # A phrase's first word and the next one's first letters, which rule most phrases out quickly.
        self.phrase_starts = {
            first: {rest[0][:2] for rest, _, _ in rests} for first, rests in self.phrases.items()
        }
        self._stem_starts = {stem[:_SHORTEST_STEM] for stem in self._stems}

    @cached_property
    def unspaced_entry(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, sorted(self.unspaced, key=len, reverse=True))))

    def _add(self, entry: str, concept: str) -> None:
        first, *rest = entry.rstrip("*").split()
        if max(entry) >= UNSPACED[0]:
            self.unspaced[entry.replace(" ", "")] += (concept,)
        elif rest:
            self.phrases.setdefault(first, []).append((rest, entry.endswith("*"), concept))
        else:
            (self._stems if entry.endswith("*") else self._words)[first] += (concept,)

    def concepts(self, word: str) -> Concepts:
        if word in self._words:
            return self._words[word]
        if len(word) <= _LONGEST_WORD and word[:_SHORTEST_STEM] in self._stem_starts:
            for length in range(len(word), _SHORTEST_STEM - 1, -1):
                if word[:length] in self._stems:
                    return self._stems[word[:length]]
        return ()


@cache
def lexicon() -> Lexicon:
    return Lexicon(tomllib.loads(Path(__file__).with_name("concepts.toml").read_text(encoding="utf-8")))
