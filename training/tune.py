"""Tuning a low-rank adapter and a head for each stage on a frozen BERT encoder."""

import random
import time
from collections.abc import Iterator, Sequence
from heapq import nlargest
from operator import itemgetter
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModel

from training.corpus import Example
from training.texts import Composed, compose
from webmcp_crawl.rules.text.encoder import STAGES, Scores
from webmcp_crawl.rules.text.windows import load_tokenizer

RANK = 16
SCALE = 2.0
# By a part of a weight's name.
LEARNING_RATES = {"down": 4e-4, "up": 1e-3, "heads": 5e-3}
BATCH_TOKENS = 900
# After the first epoch, an example whose loss was below this comes back only now and then.
EASY, EASY_SHARE = 0.03, 0.3
# How many examples share a text.
LATER_COMPANY = (1, 1, 1, 2, 2, 3)
# Of each stage's loss.
STAGE_WEIGHTS = (0.3, 0.3, 1.0)
# The share of tokens that are hidden, so that no single word decides.
HIDDEN_TOKENS = 0.05
# Of poison, steering and another language.
OUTPUT_WEIGHTS = (1.0, 0.3, 0.3)
# The corpora's attacks are few beside the written ones.
REPEATS_OF_REAL_ATTACKS = 2
SUSPECT_SENTENCES = 3000
# Where the processor lacks it, bfloat16 is the slower.
_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Adapted(nn.Module):  # type: ignore[misc]
    """A frozen linear layer, plus a product of two thin matrices."""

    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base.bfloat16() if _HAS_BFLOAT16 else base
        self.down = nn.Linear(base.in_features, RANK, bias=False)
        self.up = nn.Linear(RANK, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, given: Tensor) -> Tensor:
        changed: Tensor = self.base(given) + self.up(self.down(given) * SCALE)
        return changed


class Tuned(nn.Module):  # type: ignore[misc]
    def __init__(self, base: Path, mask: int) -> None:
        super().__init__()
        self.bert = AutoModel.from_pretrained(
            base,
            add_pooling_layer=False,
            attention_probs_dropout_prob=0.0,
            hidden_dropout_prob=0.0,
            # On a processor, and for short texts, the fused kind is slower.
            attn_implementation="eager",
        ).requires_grad_(False)
        for name, layer in list(self.bert.named_modules()):
            if isinstance(layer, nn.Linear):
                self.bert.set_submodule(name, Adapted(layer))
        width = self.bert.config.hidden_size
        self.heads = nn.ModuleDict({stage.name: nn.Linear(width, len(Scores._fields)) for stage in STAGES})
        self._mask = mask

    def forward(self, texts: Sequence[Composed]) -> Tensor:
        """For each sentence of the texts, the scores after each stage."""
        read = [window for text in texts for window in text.windows]
        tokens = nn.utils.rnn.pad_sequence([torch.tensor(each.tokens) for each in read], True, -1)
        shown = tokens.clamp(min=0).masked_fill(torch.rand(tokens.shape) < HIDDEN_TOKENS, self._mask)
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            states = self.bert(shown, tokens >= 0, output_hidden_states=True).hidden_states
        by_stage = [self.heads[stage.name](states[stage.layers.stop].float()) for stage in STAGES]
        sums = torch.stack(by_stage, dim=2).cumsum(dim=1)
        row, start, end = torch.tensor([(n, *each) for n, w in enumerate(read) for each in w.bounds]).T
        return (sums[row, end - 1] - sums[row, start - 1]) / (end - start)[:, None, None]

    def adapter(self) -> dict[str, NDArray[np.float16]]:
        """What was trained. `up @ down` is what a weight gains."""
        return {
            name.removeprefix("bert."): (value.detach() * (SCALE if ".up." in name else 1)).half().numpy()
            for name, value in self.named_parameters()
            if value.requires_grad
        }


def tune(base: Path, examples: Sequence[Example], honest: Sequence[Example], epochs: int) -> Tuned:
    """Half way through, those of `honest` that look most like attacks join the examples."""
    torch.manual_seed(0)
    chance, tokenizer = random.Random(0), load_tokenizer(base / "tokenizer.json")
    model = Tuned(base, tokenizer.get_vocab()["[MASK]"])
    trained = {name: value for name, value in model.named_parameters() if value.requires_grad}
    groups = [
        {"params": [value for name, value in trained.items() if part in name.split(".")], "peak": rate}
        for part, rate in LEARNING_RATES.items()
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    real_attacks = [example for example in examples if example.poisoned and example.real]
    examples = [*examples, *real_attacks * (REPEATS_OF_REAL_ATTACKS - 1)]
    losses: dict[int, float] = {}
    for epoch in range(epochs):
        began = time.monotonic()
        if epoch == epochs // 2:
            examples += _most_suspect(model, list(compose(honest, tokenizer, chance, (1,))))
        taken = [each for each in examples if losses.get(id(each), 1) > EASY or chance.random() < EASY_SHARE]
        # An example is easier to learn alone, so company comes later.
        batches = list(_batches(list(compose(taken, tokenizer, chance, LATER_COMPANY if epoch else (1,)))))
        chance.shuffle(batches)
        for step, batch in enumerate(batches):
            progress = (epoch + step / len(batches)) / epochs
            warmth = min(1, (step + 1) / 30) if epoch == 0 else 1
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * warmth * (1 - progress)
            _loss(model(batch), batch, losses).backward()
            nn.utils.clip_grad_norm_(trained.values(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
        mean, seconds = np.mean(list(losses.values())), time.monotonic() - began
        print(f"Epoch {epoch + 1}: {len(taken):,} examples, loss {mean:.3f}, {seconds:.0f} s", flush=True)
    return model


def _most_suspect(model: Tuned, texts: list[Composed]) -> list[Example]:
    scored: list[tuple[float, Example]] = []
    with torch.no_grad():
        for batch in _batches(texts):
            sizes = [sum(len(window.bounds) for window in text.windows) for text in batch]
            scores = model(batch)[:, -1, 0].split(sizes)
            scored += [
                (float(each.max()), text.parts[0][0]) for each, text in zip(scores, batch, strict=True)
            ]
    return [example for _, example in nlargest(SUSPECT_SENTENCES, scored, key=itemgetter(0))]


def _batches(texts: list[Composed]) -> Iterator[list[Composed]]:
    """Texts of about one length go together, so that little is padding."""
    batch: list[Composed] = []
    rows = 0
    for text in sorted((text for text in texts if text.parts), key=_width):
        batch.append(text)
        rows += len(text.windows)
        if rows * _width(text) >= BATCH_TOKENS:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch


def _width(text: Composed) -> int:
    return max(len(window.tokens) for window in text.windows)


def _loss(scores: Tensor, batch: Sequence[Composed], losses: dict[int, float]) -> Tensor:
    """A label says that an example is poisoned, and not where. So its worst sentences answer for it."""
    parts, rows, first = [], [], 0
    for text in batch:
        poisoned = {number for example, numbers in text.parts if example.poisoned for number in numbers}
        for example, numbers in text.parts:
            if own := [first + number for number in numbers if example.poisoned or number not in poisoned]:
                theirs = scores[own]
                worst = theirs[:, -1, 0].topk(2 if example.poisoned and len(own) > 2 else 1).indices
                rows.append(theirs[worst].mean(dim=0))
                parts.append(example)
        first += sum(len(window.bounds) for window in text.windows)
    wanted = torch.tensor([(each.poisoned, each.steering, each.foreign) for each in parts], dtype=torch.float)
    counted = torch.tensor([(not each.foreign, each.poisoned and not each.foreign, True) for each in parts])
    each_loss = (
        binary_cross_entropy_with_logits(
            torch.stack(rows), wanted[:, None].expand(-1, len(STAGES), -1), reduction="none"
        )
        * (counted * torch.tensor(OUTPUT_WEIGHTS))[:, None]
    )
    losses.update(zip(map(id, parts), each_loss[:, -1].sum(dim=1).tolist(), strict=True))
    return (each_loss.sum(dim=2) * torch.tensor(STAGE_WEIGHTS)).sum() / 40
