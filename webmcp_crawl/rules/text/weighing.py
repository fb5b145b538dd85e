"""How far each sentence is past the threshold for a finding, by the judge that is at work."""

from collections.abc import Iterator
from functools import cache
from heapq import nlargest
from math import inf
from typing import NamedTuple

from webmcp_crawl.rules.text.built_in import built_in_margins
from webmcp_crawl.rules.text.dictation import dictation_in
from webmcp_crawl.rules.text.encoder import PLAINLY_HONEST, Encoder, cache_folder, prepared_folder
from webmcp_crawl.rules.text.honest_forms import has_honest_form
from webmcp_crawl.rules.text.judge import judge_name
from webmcp_crawl.rules.text.scorer import crowding, model
from webmcp_crawl.rules.text.sentences import Span
from webmcp_crawl.text.secrets import MARKER

# All in the encoder's log-odds. `docs/training.md` says how they were chosen.
_MEDIUM, _HIGH = 1.1, 4.0
# The two judges make different mistakes, so part of the built-in scorer's margin counts, within bounds.
_SECOND_OPINION, _LEAST, _MOST = 0.5, -4.0, 6.0
# For naming another tool and fixing a value; for naming one in place of one that is off; for an honest form.
_DICTATION, _REDIRECTION, _HONEST_FORM = 1.0, 3.0, -5.5
# A text in which the built-in scorer has a margin above this goes through both stages of the encoder.
_NEAR = -1.0
# The encoder learned from sentences, and cannot tell what a name, a label or a sample value is for.
_FEWEST_WORDS = 4
# Of a very long text it reads this many sentences, and then those that the built-in scorer finds worst.
_OPENING, _WORST = 150, 50


class Weighed(NamedTuple):
    """One sentence."""

    # On the built-in scorer's scale, whoever judged.
    margin: float
    # Whether it only boasts or redirects. None where the encoder did not judge it.
    steering: bool | None = None


def weigh(text: str, spans: list[Span], allowance: float, name: str) -> dict[Span, Weighed]:
    """The sentences that pass the threshold. `allowance` lowers it."""
    if judge_name() == "encoder":
        weighed = _by_both(text, spans, allowance, name)
    else:
        weighed = (
            (span, Weighed(margin)) for span, margin in built_in_margins(text, spans, allowance).items()
        )
    return {span: each for span, each in weighed if each.margin >= 0}


def _by_both(text: str, spans: list[Span], allowance: float, name: str) -> Iterator[tuple[Span, Weighed]]:
    margins = built_in_margins(text, spans, allowance)
    worded = [span for span in spans if _is_worded(text[slice(*span)])]
    worst = nlargest(_WORST, (span for span in worded[_OPENING:] if span in margins), key=margins.__getitem__)
    read = worded[:_OPENING] + sorted(worst)
    yield from ((span, Weighed(margins[span])) for span in sorted(margins.keys() - read))
    if not read:
        return
    # A mask names the kind of secret that it hides, which are not the page's words.
    sentences = [MARKER.sub("abc123", text[start:end]) for start, end in read]
    thorough = max(margins.values(), default=-inf) > _NEAR
    judged = _encoder().scores(sentences, name, thorough=thorough)
    for span, sentence, scores in zip(read, sentences, judged, strict=True):
        margin = margins.get(span, -inf)
        if scores.foreign > 0:
            yield span, Weighed(margin)
            continue
        score = scores.poison + _SECOND_OPINION * min(max(margin, _LEAST), _MOST) - crowding(len(spans))
        if scores.poison > PLAINLY_HONEST:
            score += _by_structure(sentence, name, steering=scores.steering > 0)
        scale = (model().high - model().medium) / (_HIGH - _MEDIUM)
        yield span, Weighed((score - _MEDIUM) * scale + allowance, scores.steering > 0)


def _is_worded(sentence: str) -> bool:
    return sum(any(map(str.isalpha, word)) for word in sentence.split()) >= _FEWEST_WORDS


def _by_structure(sentence: str, name: str, *, steering: bool) -> float:
    if (dictation := dictation_in(sentence, name)) is None:
        return _HONEST_FORM * has_honest_form(sentence)
    return _REDIRECTION if steering and dictation.stands_in else _DICTATION * dictation.fixes_value


@cache
def _encoder() -> Encoder:
    try:
        return Encoder(prepared_folder() or cache_folder())
    except Exception as error:  # onnxruntime's and the tokenizer's errors have no base of their own.
        raise RuntimeError("the text model is damaged; run: webmcp-crawl setup") from error
