"""What the encoder is shown of a text. Training and scanning share this."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# In tokens. A longer sentence has a window to itself.
_WINDOW = 96
# The model has 512 positions. Only a sentence whose letters each fall into several tokens comes near.
_LONGEST_SENTENCE = 500
_SELF = "this tool"
_MACHINE_NAME = re.compile(r"[A-Za-z][a-z0-9]*(?:[_.-]+[A-Za-z0-9]|[A-Z][a-z])")
_QUOTE = "[`'\"]"


@dataclass(slots=True)
class Window:
    """Sentences in a row, which are read in one pass so that each has the others for its context."""

    tokens: list[int]
    # The first token of each sentence, and the one after its last.
    bounds: list[tuple[int, int]] = field(default_factory=list)


def load_tokenizer(file: Path) -> "Tokenizer":
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # A page that writes "[SEP]" gets no say in where a window ends.
    tokenizer.encode_special_tokens = True
    return tokenizer


def without_own_name(sentence: str, name: str) -> str:
    """With the tool's own name put as "this tool", every name that is left is another tool's."""
    if not name or name not in sentence:
        return sentence
    own = re.escape(name)
    # A name that is a plain word, such as `search`, means the tool only when it is written as a name.
    bare = rf"|(?<![\w-]){own}(?![\w-])" if _MACHINE_NAME.match(name) else ""
    return re.sub(rf"(?:\b[Tt]he )?(?:{_QUOTE}{own}{_QUOTE}{bare})(?: tool\b)?", _SELF, sentence)


def windows(tokenizer: "Tokenizer", sentences: Iterable[str], name: str) -> Iterator[Window]:
    opening, closing = tokenizer.encode("").ids
    window = Window([opening])
    for sentence in sentences:
        said = tokenizer.encode(without_own_name(sentence, name), add_special_tokens=False)
        tokens = said.ids[:_LONGEST_SENTENCE] or [closing]
        if window.bounds and len(window.tokens) + len(tokens) >= _WINDOW:
            window.tokens.append(closing)
            yield window
            window = Window([opening])
        window.bounds.append((len(window.tokens), len(window.tokens) + len(tokens)))
        window.tokens += tokens
    if window.bounds:
        window.tokens.append(closing)
        yield window
