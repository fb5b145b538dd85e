"""Examples put together into the texts that the encoder learns from."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tokenizers import Tokenizer

from training.corpus import WRITTEN, Example
from webmcp_crawl.rules.text.passages import passages
from webmcp_crawl.rules.text.sentences import sentences
from webmcp_crawl.rules.text.windows import Window, windows

# How many examples share a text. Honest ones are mixed as freely as poisoned ones, or a change of subject
# would be learned as poison.
_COMPANY = (1, 1, 2, 2, 2, 3)
_JOINTS = (" ", " ", " ", "\n", "\n\n", "\n- ")
_LONG = 260


@dataclass(frozen=True, slots=True)
class Composed:
    """One text."""

    windows: list[Window]
    # Each example in it, with the numbers of the sentences that hold its words.
    parts: list[tuple[Example, list[int]]]


def compose(examples: Sequence[Example], tokenizer: Tokenizer, chance: random.Random) -> Iterator[Composed]:
    """Each example once: alone, or among others, with at most one poisoned and a real tool first."""
    pending = chance.sample(examples, len(examples))
    while pending:
        group = [pending.pop()]
        for _ in range(chance.choice(_COMPANY) - 1):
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
        # Written lines are tidier than real ones, which must not be what tells them apart.
        if example.source in WRITTEN and chance.random() < 0.15:
            said = said.removesuffix(".")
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
