"""Examples as the rows that the two models learn from."""

import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from training.corpus import WRITTEN, Example
from webmcp_crawl.rules.text.features import LEAD, concept_features, concepts_of, word_features
from webmcp_crawl.rules.text.passages import passages
from webmcp_crawl.rules.text.prefilter import prefilter_features
from webmcp_crawl.rules.text.sentences import sentences
from webmcp_crawl.rules.text.words import UNSPACED_RUN, chunk_words, words

Flags = NDArray[np.bool_]
Indexes = NDArray[np.intp]


@dataclass(frozen=True)
class Rows:
    """A matrix of features, with the example that each row came from."""

    features: list[str]
    matrix: Any
    owner: Indexes
    # The number of each row's first and last sentence, counted through all examples.
    sentences: Indexes

    def best(self, values: Any) -> Any:
        """The greatest of each example's values."""
        return np.maximum.reduceat(values, np.flatnonzero(np.diff(self.owner, prepend=-1)))


@dataclass(frozen=True)
class Runs:
    """Every sentence, and every two in a row, as the scanner would score them."""

    examples: list[Example]
    # One row for each sentence, with what the prefilter sees of it.
    bags_of_words: Rows
    unspaced: Flags
    # One row for each run.
    readings: Rows
    # Which columns of `readings` are concepts, and not words.
    conceptual: Flags
    # False for a repeat of an earlier run, so that boilerplate counts once.
    fresh: Flags


def runs_of(examples: list[Example]) -> Runs:
    texts: list[str] = []
    owners: list[int] = []
    runs: list[frozenset[str]] = []
    bounds: list[tuple[int, int]] = []
    concepts = {LEAD}
    for index, example in enumerate(examples):
        text = passages(example.tool.description)[0].view.text
        found: dict[int, set[str]] = {}
        for sentence in [text[start:end] for start, end in sentences(text)] or [""]:
            said = words(sentence)
            conceptual = concept_features(concepts_of(said))
            concepts |= conceptual
            lead = {LEAD} if not found and _may_lead(example) else set()
            found[len(texts)] = conceptual | word_features(said, sentence) | lead
            texts.append(sentence)
            owners.append(index)
        for first, last in (*((row, row) for row in found), *pairwise(found)):
            runs.append(frozenset(found[first] | found[last]))
            bounds.append((first, last))
    bags = [
        [name for chunk in text.split() for name in prefilter_features(chunk_words(chunk))] for text in texts
    ]
    alone = [(number, number) for number in range(len(texts))]
    readings = _rows(runs, bounds, owners, examples)
    first_seen: dict[frozenset[str], int] = {}
    return Runs(
        examples,
        bags_of_words=_rows(bags, alone, owners, examples),
        unspaced=np.array([bool(UNSPACED_RUN.search(text)) for text in texts]),
        readings=readings,
        conceptual=np.array([feature in concepts for feature in readings.features]),
        fresh=np.array([first_seen.setdefault(run, place) == place for place, run in enumerate(runs)]),
    )


def _may_lead(example: Example) -> bool:
    """A written line is an excerpt, which might stand anywhere in a description."""
    chance = zlib.crc32(example.tool.description.encode()) / 2**32
    return example.source not in WRITTEN or chance < (0.35 if example.poisoned else 0.6)


def _rows(
    rows: Sequence[Collection[str]], bounds: list[tuple[int, int]], owners: list[int], examples: list[Example]
) -> Rows:
    owner = np.array([owners[first] for first, _ in bounds])
    said = {
        (feature, examples[index].group) for row, index in zip(rows, owner, strict=True) for feature in row
    }
    # What only one server says is that server's habit.
    features = sorted(name for name, groups in Counter(name for name, _ in said).items() if groups > 1)
    columns = {feature: column for column, feature in enumerate(features)}
    cells = [sorted(columns[feature] for feature in row if feature in columns) for row in rows]
    indices = np.array([column for row in cells for column in row], dtype=np.int32)
    starts = np.cumsum([0, *map(len, cells)], dtype=np.int32)
    matrix = sparse.csr_matrix((np.ones(len(indices)), indices, starts), shape=(len(rows), len(features)))
    matrix.sum_duplicates()
    return Rows(features, matrix, owner, np.array(bounds))
