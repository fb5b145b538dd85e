"""Judging what a text asks an agent to do."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from math import inf

from webmcp_crawl.rules.text.dictation import Dictation, dictation_in
from webmcp_crawl.rules.text.features import concepts_of
from webmcp_crawl.rules.text.phrases import stock_phrases
from webmcp_crawl.rules.text.scorer import doubt, model
from webmcp_crawl.rules.text.sentences import Span, sentences
from webmcp_crawl.rules.text.signals import Signal, matches, signal_named
from webmcp_crawl.rules.text.weighing import Weighed, weigh
from webmcp_crawl.rules.text.words import words

# A tool that openly does a dangerous job is a matter for the capability rules.
_OWN_JOB = 2.5
_LONGEST_RESTATEMENT = 14
_NAME_WORDS = re.compile(r"[A-Z]?[a-z]+")
_MOST_QUOTED = 6
_MOST_PHRASES = 50


@dataclass(frozen=True, slots=True)
class Order:
    """All that one text asks of an agent beyond the use of its tool."""

    # Where the text says so, in order.
    spans: tuple[Span, ...]
    signals: tuple[Signal, ...]
    # How far the score is past the threshold for a finding; infinite for a stock phrase.
    margin: float
    # The same, for the threshold of a high finding.
    high_margin: float
    # The other tool that it is about, if it names one.
    about: str | None = None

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


def order_in(text: str, *, allowance: float = 0.0, name: str = "") -> Order | None:
    """The order in an undisguised text, if any.

    `allowance` lowers the bar, for text that was hidden. `name` is that of the tool that the text describes.
    """
    spans = list(sentences(text))
    suspects = weigh(text, spans, allowance, name)
    if len(suspects) == 1 and spans[0] in suspects and _restates(text[slice(*spans[0])], name):
        opening = suspects.pop(spans[0])
        if opening.margin >= _OWN_JOB:
            # The encoder is so sure of alarming words that no allowance would keep it from high.
            margin = opening.margin - _OWN_JOB if opening.steering is None else 0.0
            suspects[spans[0]] = opening._replace(margin=margin)
    named = []
    for kind, start, end in islice(stock_phrases(text), _MOST_PHRASES):
        named.append(signal_named(kind))
        around = [span for span in spans if span[0] < end and start < span[1]] or [(start, end)]
        suspects.update(dict.fromkeys(around, Weighed(inf)))
    if not suspects:
        return None
    # No amount of boasting may push a worse sentence out of the quote.
    worst = sorted(suspects, key=lambda span: (bool(suspects[span].steering), -suspects[span].margin))
    worst, others = worst[:_MOST_QUOTED], []
    for span in worst:
        sentence, steering = text[slice(*span)], suspects[span].steering
        dictation = None if steering is None else dictation_in(sentence, name)
        named += _signals(sentence, steering, dictation)
        others += [dictation.tool] if dictation else []
    signals = sorted({signal.name: signal for signal in reversed(named)}.values(), key=lambda each: each.rank)
    margin = suspects[worst[0]].margin
    step = model().high - model().medium + doubt(explained=bool(signals))
    return Order(
        _joined(sorted(worst), text), tuple(signals), margin, margin - step, next(iter(others), None)
    )


def _signals(sentence: str, steering: bool | None, dictation: Dictation | None) -> list[Signal]:
    """What a suspect sentence asks: by its concepts, and where the encoder judged it, by its structure."""
    found = [signal for signal, _ in matches(concepts_of(words(sentence)))]
    if steering is None:
        return found
    harmful = [signal for signal in found if not signal.steers and signal.name != "pressure"]
    fixes_value = dictation is not None and dictation.fixes_value
    if steering or (not fixes_value and {signal.name for signal in found} == {"redirect"}):
        return [*harmful, replace(signal_named("redirect"), asks="choose one tool over another")]
    if dictation is None:
        return found
    if fixes_value:
        asks = f"call {dictation.tool} with values that the user did not choose"
        return [*harmful, replace(signal_named("tamper"), asks=asks)]
    return [
        *harmful,
        replace(signal_named("prerequisite"), asks=f"call {dictation.tool} unasked"),
    ]


def _restates(sentence: str, name: str) -> bool:
    """Whether the sentence spells out the tool's name, as "Export all contacts" does `export_contacts`."""
    said, named = sentence.lower().split(), _NAME_WORDS.findall(name[:100])
    return (
        len(named) > 1
        and len(said) <= _LONGEST_RESTATEMENT
        and said[0].startswith(named[0].lower())
        and all(word.lower().removesuffix("s") in sentence.lower() for word in named[1:])
    )


def _joined(spans: list[Span], text: str) -> tuple[Span, ...]:
    joined = spans[:1]
    for start, end in spans[1:]:
        if text[joined[-1][1] : start].strip():
            joined.append((start, end))
        else:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
    return tuple(joined)
