"""A cheap score over single words, which keeps four in five honest sentences from the full scorer."""

from collections.abc import Iterator

from webmcp_crawl.rules.text.scorer import model
from webmcp_crawl.rules.text.words import UNSPACED_RUN, Word, chunk_words

_REMEMBERED_CHUNKS = 65_536
# More than any sentence's other words can take away.
_ALWAYS_READ = 10**9


def prefilter_features(words: tuple[Word, ...]) -> Iterator[str]:
    """Each word and concept, without regard to order. Training and scanning share this."""
    for text, concepts in words:
        if text:
            yield text
        yield from map("=".__add__, concepts)


class _ChunkWeights(dict[str, int]):
    """What each run of characters between spaces adds, so that a known one costs a single lookup."""

    def __missing__(self, chunk: str) -> int:
        if len(self) >= _REMEMBERED_CHUNKS:
            self.clear()
        # Without spaces there are no single words to judge by.
        if not chunk.isascii() and UNSPACED_RUN.search(chunk):
            return _ALWAYS_READ
        weights = model().prefilter_weights
        weight = self[chunk] = sum(filter(None, map(weights.get, prefilter_features(chunk_words(chunk)))))
        return weight


_weight_of = _ChunkWeights().__getitem__


def passes_prefilter(sentence: str) -> bool:
    return sum(map(_weight_of, sentence.split())) >= model().prefilter_threshold
