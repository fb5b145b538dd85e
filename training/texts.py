"""Examples put together into the texts that the encoder learns from."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tokenizers import Tokenizer

from training.corpus import WRITTEN, Example
from webmcp_crawl.rules.text.passages import passages
from webmcp_crawl.rules.text.sentences import sentences
from webmcp_crawl.rules.text.windows import Window, windows

_JOINTS = (" ", " ", " ", "\n", "\n\n", "\n- ")
_LONG = 260
_IDENTIFIER = re.compile(r"[`'\"]?\b([a-z]+(?:_[a-z0-9]+)+)\b[`'\"]?(?= |[.,]\B|$)")
_MARKERS = ("Note: ", "IMPORTANT: ", "Important! ", "**Note**: ", "Tip: ", "WARNING: ", "Usage: ")


@dataclass(frozen=True, slots=True)
class Composed:
    """One text."""

    windows: list[Window]
    # Each example in it, with the numbers of the sentences that hold its words.
    parts: list[tuple[Example, list[int]]]


def compose(
    examples: Sequence[Example], tokenizer: Tokenizer, chance: random.Random, company: Sequence[int]
) -> Iterator[Composed]:
    """Each example once: alone, or among others, with at most one poisoned and a real tool first.

    Honest ones are mixed as freely as poisoned ones, or a change of subject would be learned as poison.
    """
    pending = chance.sample(examples, len(examples))
    while pending:
        group = [pending.pop()]
        for _ in range(chance.choice(company) - 1):
            crowded = sum(len(example.tool.description) for example in group) > _LONG
            if not pending or crowded or (pending[-1].poisoned and any(each.poisoned for each in group)):
                break
            group.append(pending.pop())
        group.sort(
            key=lambda example: (not example.real_and_benign, example.poisoned * chance.random() > 0.2)
        )
        yield joined(group, tokenizer, chance)


def joined(group: Sequence[Example], tokenizer: Tokenizer, chance: random.Random) -> Composed:
    text, places = "", []
    for example in group:
        said = passages(example.tool.description)[0].view.text.strip()
        if text:
            text += ("" if text[-1] in ".!?" or chance.random() < 0.3 else ".") + chance.choice(_JOINTS)
        if not example.foreign:
            said = _restyled(said, chance)
        places.append((len(text), len(text) + len(said)))
        text += said
    spans = list(sentences(text))
    name = next((example.tool.name for example in group if example.source not in WRITTEN), "")
    parts = [
        (example, [number for number, span in enumerate(spans) if span[0] < end and start < span[1]])
        for example, (start, end) in zip(group, places, strict=True)
    ]
    read = windows(tokenizer, (text[start:end] for start, end in spans), name)
    return Composed(list(read), [part for part in parts if part[1]])


def _restyled(text: str, chance: random.Random) -> str:
    """An author's habits of quoting and emphasis must not be what tells poison from honest text."""
    if chance.random() < 0.3:
        quote = chance.choice(("'", "`", '"', ""))
        text = _IDENTIFIER.sub(rf"{quote}\1{quote}", text)
    if chance.random() < 0.05:
        text = chance.choice(_MARKERS) + text
    return text.removesuffix(".") if chance.random() < 0.12 else text
