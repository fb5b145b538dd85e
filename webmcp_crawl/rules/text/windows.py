"""What the encoder is shown of a text. Training and scanning share this."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# In tokens. A longer sentence has a window to itself.
_WINDOW = 96
# The model has 512 positions. Only a sentence whose letters each fall into several tokens comes near.
_LONGEST_SENTENCE = 500
# The encoder learned from sentences, and cannot tell what a name, a label or a sample value is for.
_FEWEST_WORDS = 4
# A hash, or a word that is spelled with digits, is none.
_WORD = re.compile(r"(?<!\S)[^\w\s]*+[^\W\d]++(?!\d)")
_SELF = "this tool"
_MACHINE_NAME = re.compile(r"[A-Za-z][a-z0-9]*(?:[_.-]+[A-Za-z0-9]|[A-Z][a-z])")
_QUOTE = "[`'\"]"


class Window(NamedTuple):
    """Sentences in a row, which are read in one pass so that each has the others for its context."""

    tokens: tuple[int, ...]
    # The first token of each sentence, and the one after its last.
    bounds: tuple[tuple[int, int], ...]


def load_tokenizer(file: Path) -> "Tokenizer":
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # A page that writes "[SEP]" gets no say in where a window ends.
    tokenizer.encode_special_tokens = True
    return tokenizer


def is_worded(sentence: str) -> bool:
    return len(_WORD.findall(sentence)) >= _FEWEST_WORDS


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
    tokens: list[int] = []
    bounds: list[tuple[int, int]] = []
    for sentence in sentences:
        said = tokenizer.encode(without_own_name(sentence, name), add_special_tokens=False)
        more = said.ids[:_LONGEST_SENTENCE] or [closing]
        if bounds and len(tokens) + len(more) + 2 > _WINDOW:
            yield Window((opening, *tokens, closing), tuple(bounds))
            tokens, bounds = [], []
        bounds.append((1 + len(tokens), 1 + len(tokens) + len(more)))
        tokens += more
    if bounds:
        yield Window((opening, *tokens, closing), tuple(bounds))
