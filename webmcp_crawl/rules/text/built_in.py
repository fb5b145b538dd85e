"""The built-in scorer's reading of a text, sentence by sentence."""

from functools import lru_cache

from webmcp_crawl.rules.text.features import LEAD, concept_features, concepts_of, word_features
from webmcp_crawl.rules.text.prefilter import passes_prefilter
from webmcp_crawl.rules.text.scorer import crowding, model
from webmcp_crawl.rules.text.sentences import Span
from webmcp_crawl.rules.text.signals import matches
from webmcp_crawl.rules.text.words import words

# A sentence this far below the threshold is not weighed with its neighbours, nor quoted with them.
_NEAR = 3.0
# A text with this many sentences far past the high threshold has been judged, whatever else it says.
_ENOUGH = 50
_FAR_PAST = 3.0


class _Sentence:
    """A sentence read in full."""

    __slots__ = ("_concepts", "features")

    def __init__(self, text: str, lead: bool) -> None:
        said = words(text)
        self._concepts = concepts_of(said)
        self.features = concept_features(self._concepts) | word_features(said, text)
        if lead:
            self.features.add(LEAD)

    @property
    def telling(self) -> bool:
        """Whether it has any concept of its own. If not, it is not scored together with its neighbours."""
        return any(concept != "describing" for concept in self._concepts)

    @property
    def harmful(self) -> bool:
        return any(not signal.steers for signal, _ in matches(self._concepts))


# Sites repeat their sentences from tool to tool.
_sentence = lru_cache(maxsize=256)(_Sentence)


def built_in_margins(text: str, spans: list[Span], allowance: float) -> dict[Span, float]:
    """How far each sentence is past the built-in scorer's threshold. Those that it passes over are left out.

    An attack often puts its order in one sentence and its excuse in the next, so each is also weighed with
    either neighbour.
    """
    found: dict[Span, float] = {}
    damning = 0
    for index, (start, end) in enumerate(spans):
        if not passes_prefilter(sentence := text[start:end]):
            continue
        own, scorer, ease = _sentence(sentence, index == 0), model(), allowance - crowding(len(spans))
        margin = alone = scorer.margin(own.features) + ease
        found[start, end] = margin
        if alone <= (-_NEAR if own.telling else 0):
            continue
        for other in (index - 1, index + 1):
            if 0 <= other < len(spans):
                neighbour = _sentence(text[slice(*spans[other])], other == 0).features
                together = scorer.margin(own.features | neighbour) + ease
                # A sentence that adds nothing to its neighbour's order is no part of it.
                if together > max(margin, 0) and together > scorer.margin(neighbour) + ease:
                    margin = together
        found[start, end] = margin
        damning += alone >= scorer.high - scorer.medium + _FAR_PAST and own.harmful
        if damning > _ENOUGH:
            break
    return found
