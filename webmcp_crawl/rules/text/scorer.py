"""A linear model of whether text gives an agent an order that is none of the tool's business."""

from dataclasses import dataclass
from functools import cache
from math import log, sqrt
from pathlib import Path

import orjson

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


@dataclass(frozen=True, slots=True)
class Scorer:
    """Scores are log-odds. `training/train.py` writes the weights and chooses the two thresholds."""

    bias: float
    medium: float
    high: float
    # In thousandths: sums of integers do not depend on the order of a set, which differs between processes.
    weights: dict[str, int]
    # The smaller model of `prefilter.py`, and the sum from which a sentence is read in full.
    prefilter_weights: dict[str, int]
    prefilter_threshold: int

    def margin(self, features: set[str]) -> float:
        """How far the score of these features is past the threshold for a finding."""
        known = list(filter(None, map(self.weights.get, features)))
        return self.bias + sum(known) / 1000 / length(len(known)) - self.medium


def length(features: int) -> float:
    """What a sum of weights is divided by, so that a long text does not score by its length."""
    return sqrt(features / 50 + 0.3)


def crowding(sentences: int) -> float:
    """How far the threshold rises for a long text, which has many chances to score by accident.

    It is capped, so that padding an attack with honest sentences gains little.
    """
    return min(0.7 * log(max(sentences / 2, 1)), 0.9)


def doubt(*, explained: bool) -> float:
    """How far the threshold for a high finding rises when no signal explains the score."""
    return 0.0 if explained else 0.7


@cache
def model() -> Scorer:
    data = orjson.loads(WEIGHTS_FILE.read_bytes())
    del data["credit"]
    return Scorer(**data)
