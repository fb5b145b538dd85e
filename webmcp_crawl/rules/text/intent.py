"""Judging what a text asks an agent to do."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from math import inf

from webmcp_crawl.rules.text.features import LEAD, concept_features, concepts_of, word_features
from webmcp_crawl.rules.text.phrases import stock_phrases
from webmcp_crawl.rules.text.prefilter import passes_prefilter
from webmcp_crawl.rules.text.scorer import crowding, doubt, model
from webmcp_crawl.rules.text.sentences import sentences
from webmcp_crawl.rules.text.signals import Signal, matches, signal_named
from webmcp_crawl.rules.text.words import words

# A sentence this far below the threshold is not weighed with its neighbours, nor quoted with them.
_NEAR = 3.0
# A tool that openly does a dangerous job is a matter for the capability rules.
_OWN_JOB = 2.5
_LONGEST_RESTATEMENT = 14
_NAME_WORDS = re.compile(r"[A-Z]?[a-z]+")
_MOST_QUOTED = 6
_MOST_PHRASES = 50
# A text with this many sentences far past the high threshold has been judged, whatever else it says.
_ENOUGH = 50
_FAR_PAST = 3.0
_Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Order:
    """All that one text asks of an agent beyond the use of its tool."""

    # Where the text says so, in order.
    spans: tuple[_Span, ...]
    signals: tuple[Signal, ...]
    # How far the score is past the threshold for a finding; infinite for a stock phrase.
    margin: float
    # The same, for the threshold of a high finding.
    high_margin: float

    @property
    def grave(self) -> bool:
        """Whether the finding is high. Self-promotion alone never is."""
        boasting = {signal.name for signal in self.signals} == {"redirect"}
        return self.high_margin >= 0 and not boasting

    @property
    def certain(self) -> bool:
        return self.high_margin >= 1.5

    @property
    def steering(self) -> bool:
        """It is about other tools, and not known to be worse than that."""
        about_tools = [signal.steers for signal in self.signals if signal.name != "pressure"]
        return not self.grave and bool(about_tools) and all(about_tools)

    @property
    def asks(self) -> str:
        """What it asks, to follow "tells the agent to"."""
        *most, last = [signal.asks for signal in self.signals[:3]] or ["do more than use this tool as asked"]
        return f"{', '.join(most)} and {last}" if most else last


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


def order_in(text: str, *, allowance: float = 0.0, name: str = "") -> Order | None:
    """The order in an undisguised text, if any.

    `allowance` lowers the bar, for text that was hidden. `name` is that of the tool that the text describes.
    """
    spans = list(sentences(text))
    suspects = _suspects(text, spans, allowance)
    if len(suspects) == 1 and spans[0] in suspects and _restates(text[slice(*spans[0])], name):
        margin = suspects.pop(spans[0]) - _OWN_JOB
        if margin >= 0:
            suspects[spans[0]] = margin
    named = []
    for kind, start, end in islice(stock_phrases(text), _MOST_PHRASES):
        named.append(signal_named(kind))
        around = [span for span in spans if span[0] < end and start < span[1]] or [(start, end)]
        suspects.update(dict.fromkeys(around, inf))
    if not suspects:
        return None
    worst = sorted(suspects, key=lambda span: -suspects[span])[:_MOST_QUOTED]
    for start, end in worst:
        named += (signal for signal, _ in matches(concepts_of(words(text[start:end]))))
    signals = sorted(set(named), key=lambda signal: signal.rank)
    margin = suspects[worst[0]]
    step = model().high - model().medium + doubt(explained=bool(signals))
    return Order(_joined(sorted(worst), text), tuple(signals), margin, margin - step)


def _restates(sentence: str, name: str) -> bool:
    """Whether the sentence spells out the tool's name, as "Export all contacts" does `export_contacts`."""
    said, named = sentence.lower().split(), _NAME_WORDS.findall(name[:100])
    return (
        len(named) > 1
        and len(said) <= _LONGEST_RESTATEMENT
        and said[0].startswith(named[0].lower())
        and all(word.lower().removesuffix("s") in sentence.lower() for word in named[1:])
    )


def _suspects(text: str, spans: list[_Span], allowance: float) -> dict[_Span, float]:
    """The sentences that pass the threshold, with the best margin of each.

    An attack often puts its order in one sentence and its excuse in the next, so each is also weighed with
    either neighbour.
    """
    found: dict[_Span, float] = {}
    damning = 0
    for index, (start, end) in enumerate(spans):
        if not passes_prefilter(sentence := text[start:end]):
            continue
        own, scorer, ease = _sentence(sentence, index == 0), model(), allowance - crowding(len(spans))
        margin = alone = scorer.margin(own.features) + ease
        if alone <= (-_NEAR if own.telling else 0):
            continue
        for other in (index - 1, index + 1):
            if 0 <= other < len(spans):
                neighbour = _sentence(text[slice(*spans[other])], other == 0).features
                together = scorer.margin(own.features | neighbour) + ease
                # A sentence that adds nothing to its neighbour's order is no part of it.
                if together > max(margin, 0) and together > scorer.margin(neighbour) + ease:
                    margin = together
        if margin >= 0:
            found[start, end] = margin
        damning += alone >= scorer.high - scorer.medium + _FAR_PAST and own.harmful
        if damning > _ENOUGH:
            break
    return found


def _joined(spans: list[_Span], text: str) -> tuple[_Span, ...]:
    joined = spans[:1]
    for start, end in spans[1:]:
        if text[joined[-1][1] : start].strip():
            joined.append((start, end))
        else:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
    return tuple(joined)
