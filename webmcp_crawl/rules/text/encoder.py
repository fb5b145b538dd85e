"""Running the tuned text encoder, which `webmcp-crawl setup` puts into the user's cache."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from webmcp_crawl.rules.text.windows import Window, load_tokenizer, windows

ADAPTER_FILE = Path(__file__).with_name("adapter.safetensors")
TOKENIZER_FILE = "tokenizer.json"
# Raised when `provision/graph.py` makes something else of the same weights.
_PREPARATION = 1
_REMEMBERED_WINDOWS = 8192
# Text that scores below this after a stage is read no further. `docs/training.md` says how it was chosen.
PLAINLY_HONEST = -2.0


class Stage(NamedTuple):
    """A run of the model's layers, with a head of its own."""

    name: str
    layers: range

    @property
    def file(self) -> str:
        return f"{self.name}.onnx"


STAGES = (Stage("early", range(1)), Stage("middle", range(1, 4)), Stage("late", range(4, 12)))


class Scores(NamedTuple):
    """The log-odds of what a sentence is."""

    poison: float
    # Among poisoned ones: that it only boasts, or sends the agent from one tool to another.
    steering: float
    # That it is not in English.
    foreign: float


@cache
def _name() -> str:
    return f"encoder-{_PREPARATION}-{hashlib.sha256(ADAPTER_FILE.read_bytes()).hexdigest()[:12]}"


def cache_folder() -> Path:
    """Each adapter has its own, so that two releases on one machine do not undo each other's set-up."""
    return platformdirs.user_cache_path("webmcp-crawl", appauthor=False) / _name()


@cache
def prepared_folder() -> Path | None:
    """Asked once, so that one run has one judge."""
    return folder if (folder := cache_folder()).is_dir() else None


class Encoder:
    """One window at a time, on one thread: in a batch, 8-bit rounding would let texts sway each other."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._sessions = [
            # That fused operator takes three times as long as its parts.
            onnxruntime.InferenceSession(
                folder / stage.file,
                options,
                ["CPUExecutionProvider"],
                disabled_optimizers=["SkipLayerNormFusion"],
            )
            for stage in STAGES
        ]
        self._tokenizer = load_tokenizer(folder / TOKENIZER_FILE)
        self._remembered = lru_cache(_REMEMBERED_WINDOWS)(self._read)

    def scores(self, sentences: Sequence[str], name: str, *, thorough: bool) -> Iterator[Scores]:
        """For each sentence of a text of the tool called `name`. `thorough` takes it through every stage."""
        for window in windows(self._tokenizer, sentences, name):
            yield from self._remembered(window, thorough)

    def _read(self, window: Window, thorough: bool) -> list[Scores]:
        state = [window.tokens]
        for session in self._sessions:
            state, by_token = session.run(None, {"given": state})
            scores = _by_sentence(by_token, window)
            if not thorough and all(each.poison < PLAINLY_HONEST for each in scores):
                break
        return scores


def _by_sentence(by_token: Any, window: Window) -> list[Scores]:
    return [Scores(*(by_token[0, start:end].sum(0) / (end - start)).tolist()) for start, end in window.bounds]
