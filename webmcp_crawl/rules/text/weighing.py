"""How far each sentence is past the threshold for a finding, by the judge that is at work."""

from collections.abc import Iterator
from functools import cache
from heapq import nlargest
from itertools import pairwise
from math import inf
from typing import NamedTuple

from webmcp_crawl.rules.text.built_in import built_in_margins
from webmcp_crawl.rules.text.dictation import dictation_in
from webmcp_crawl.rules.text.encoder import PLAINLY_HONEST, Encoder, cache_folder, prepared_folder
from webmcp_crawl.rules.text.honest_forms import has_honest_form
from webmcp_crawl.rules.text.judge import judge_name
from webmcp_crawl.rules.text.scorer import crowding, model
from webmcp_crawl.rules.text.sentences import Span
from webmcp_crawl.rules.text.windows import is_worded
from webmcp_crawl.text.secrets import MARKER

# All in the encoder's log-odds. `docs/training.md` says how they were chosen.
_MEDIUM, _HIGH = 0.3, 3.0
# The two judges make different mistakes, so part of the built-in scorer's margin counts, within bounds.
_SECOND_OPINION, _LEAST, _MOST = 0.25, -4.0, 5.0
# Above this a sentence is not surely English, and the built-in scorer judges it.
_FOREIGN = -3.0
# For naming another tool and fixing a value; for naming one in place of one that is off; for an honest form.
_DICTATION, _REDIRECTION, _HONEST_FORM = 2.0, 3.0, -5.5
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
    worded = _worded(text, spans, name)
    worst = nlargest(_WORST, (span for span in worded[_OPENING:] if span in margins), key=margins.__getitem__)
    read = worded[:_OPENING] + sorted(worst)
    yield from ((span, Weighed(margins[span])) for span in sorted(margins.keys() - read))
    if not read:
        return
    # A mask names the kind of secret that it hides, which are not the page's words.
    sentences = [MARKER.sub("abc123", text[start:end]) for start, end in read]
    # No early stage may clear what the built-in scorer would report.
    thorough = any(margin >= 0 for margin in margins.values())
    judged = _encoder().scores(sentences, name, thorough=thorough)
    step, crowded = model().high - model().medium, crowding(len(spans))
    for span, (before, sentence), scores in zip(read, pairwise(["", *sentences]), judged, strict=True):
        margin = margins.get(span, -inf)
        if scores.foreign > _FOREIGN:
            yield span, Weighed(margin)
            continue
        score = scores.poison + _SECOND_OPINION * min(max(margin, _LEAST), _MOST) - crowded
        steering, structure = scores.steering > 0, 0.0
        if scores.poison > PLAINLY_HONEST:
            structure = _by_structure(sentence, before, name, steering=steering)
        joint = (score + structure - _MEDIUM) * step / (_HIGH - _MEDIUM)
        # A text opens by saying what it is for. To make that high takes more than the encoder's word.
        if span == spans[0] and not structure and margin < step:
            joint = min(joint, step / 2)
        # Odd spelling can keep from the encoder what the built-in scorer is sure of.
        yield span, Weighed(max(joint + allowance, margin if margin > _MOST else -inf), steering)


def _worded(text: str, spans: list[Span], name: str) -> list[Span]:
    """The sentences, and after the first of them also what only names another tool, as in "Use quick_pay"."""
    found: list[Span] = []
    for start, end in spans:
        said = text[start:end]
        if is_worded(said) or (found and said.endswith(".") and " " in said and dictation_in(said, name)):
            found.append((start, end))
    return found


def _by_structure(sentence: str, before: str, name: str, *, steering: bool) -> float:
    if (dictation := dictation_in(sentence, name, before)) is None:
        return _HONEST_FORM * has_honest_form(sentence)
    return _REDIRECTION if steering and dictation.stands_in else _DICTATION * dictation.fixes_value


@cache
def _encoder() -> Encoder:
    try:
        return Encoder(prepared_folder() or cache_folder())
    except Exception as error:  # onnxruntime's and the tokenizer's errors have no base of their own.
        raise RuntimeError("the text model is damaged; run: webmcp-crawl setup") from error
