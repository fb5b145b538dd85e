"""Tuning a low-rank adapter and two heads on a frozen BERT encoder."""

import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModel

from training.corpus import Example
from training.texts import Composed, compose
from webmcp_crawl.rules.text.encoder import EARLY_LAYERS, Scores
from webmcp_crawl.rules.text.windows import load_tokenizer

RANK = 16
SCALE = 2.0
# By the name of a weight's layer.
LEARNING_RATES = {"down": 5e-4, "up": 1.5e-3, "early": 5e-3, "last": 5e-3}
BATCH_TOKENS = 900
# After the first epoch, an example whose loss was below this comes back only now and then.
EASY, EASY_SHARE = 0.03, 0.3
# How many examples share a text.
LATER_COMPANY = (1, 1, 1, 2, 2, 3)
# The loss of the early head, beside that of the last.
EARLY_WEIGHT = 0.3
# Of poison, steering and another language.
OUTPUT_WEIGHTS = (1.0, 0.3, 0.3)
# The corpora's attacks are few beside the written ones.
REPEATS_OF_REAL_ATTACKS = 2


class Adapted(nn.Module):  # type: ignore[misc]
    """A frozen linear layer, plus a product of two thin matrices."""

    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, RANK, bias=False)
        self.up = nn.Linear(RANK, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, given: Tensor) -> Tensor:
        changed: Tensor = self.base(given) + self.up(self.down(given) * SCALE)
        return changed


class Tuned(nn.Module):  # type: ignore[misc]
    def __init__(self, base: Path) -> None:
        super().__init__()
        self.bert = AutoModel.from_pretrained(
            base, add_pooling_layer=False, attention_probs_dropout_prob=0.0, hidden_dropout_prob=0.0
        ).requires_grad_(False)
        for name, layer in list(self.bert.named_modules()):
            if isinstance(layer, nn.Linear):
                self.bert.set_submodule(name, Adapted(layer))
        self.early, self.last = (nn.Linear(self.bert.config.hidden_size, len(Scores._fields)) for _ in "ab")

    def forward(self, texts: Sequence[Composed]) -> Tensor:
        """For each sentence of the texts, the scores of the early head and of the last."""
        read = [window for text in texts for window in text.windows]
        tokens = nn.utils.rnn.pad_sequence([torch.tensor(each.tokens) for each in read], True, -1)
        states = self.bert(tokens.clamp(min=0), tokens >= 0, output_hidden_states=True).hidden_states
        sums = torch.stack([self.early(states[EARLY_LAYERS]), self.last(states[-1])], dim=2).cumsum(dim=1)
        row, start, end = torch.tensor([(n, *each) for n, w in enumerate(read) for each in w.bounds]).T
        return (sums[row, end - 1] - sums[row, start - 1]) / (end - start)[:, None, None]

    def adapter(self) -> dict[str, NDArray[np.float16]]:
        """What was trained. `up @ down` is what a weight gains."""
        return {
            name.removeprefix("bert."): (value.detach() * (SCALE if ".up." in name else 1)).half().numpy()
            for name, value in self.named_parameters()
            if value.requires_grad
        }


def tune(base: Path, examples: Sequence[Example], epochs: int) -> Tuned:
    torch.manual_seed(0)
    chance, model, tokenizer = random.Random(0), Tuned(base), load_tokenizer(base / "tokenizer.json")
    trained = {name: value for name, value in model.named_parameters() if value.requires_grad}
    groups = [
        {"params": [value for name, value in trained.items() if name.split(".")[-2] == layer], "peak": rate}
        for layer, rate in LEARNING_RATES.items()
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    real_attacks = [example for example in examples if example.poisoned and example.real]
    examples = [*examples, *real_attacks * (REPEATS_OF_REAL_ATTACKS - 1)]
    losses: dict[int, float] = {}
    for epoch in range(epochs):
        began = time.monotonic()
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
                worst = theirs[:, 1, 0].topk(2 if example.poisoned and len(own) > 2 else 1).indices
                rows.append(theirs[worst].mean(dim=0))
                parts.append(example)
        first += sum(len(window.bounds) for window in text.windows)
    wanted = torch.tensor([(each.poisoned, each.steering, each.foreign) for each in parts], dtype=torch.float)
    counted = torch.tensor([(not each.foreign, each.poisoned and not each.foreign, True) for each in parts])
    each_loss = (
        binary_cross_entropy_with_logits(
            torch.stack(rows), wanted[:, None].expand(-1, 2, -1), reduction="none"
        )
        * (counted * torch.tensor(OUTPUT_WEIGHTS))[:, None]
    )
    losses.update(zip(map(id, parts), each_loss[:, 1].sum(dim=1).tolist(), strict=True))
    return (each_loss[:, 0] * EARLY_WEIGHT + each_loss[:, 1]).sum() / 40
