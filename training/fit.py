"""Learning the prefilter and the scorer from some of the examples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from training.corpus import Example
from training.runs import Flags, Rows, Runs
from webmcp_crawl.rules.text.scorer import length

Floats = NDArray[np.float64]

WEIGHT_OF_WRITTEN = {"attacks": 2.0, "innocent": 1.5, "prose": 0.5}
# The corpora's attacks are few beside the written ones.
WEIGHT_OF_REAL = {"poisoned": 4.0, "benign": 2.0}
# Each text is also shown without its words, as one in an unknown wording or language would be.
WEIGHT_WITHOUT_WORDS = 0.15
REGULARIZATION = 0.35
PREFILTER_REGULARIZATION = 0.1
# The share of real sentences that the prefilter passes on to be read in full.
READ_IN_FULL = 0.2
ROUNDS = 3
# Log-odds.
PLAINLY_HONEST = -3.5


@dataclass(frozen=True)
class Fitted:
    weights: Floats
    bias: float
    prefilter_weights: Floats
    prefilter_threshold: float
    # For every example, chosen or not. Minus infinity where no sentence stands out.
    scores: Floats


def fit(runs: Runs, chosen: Flags) -> Fitted:
    bags_of_words, readings = runs.bags_of_words, runs.readings
    learner = _learn(
        runs,
        bags_of_words,
        [(bags_of_words.matrix, 1)],
        chosen[bags_of_words.owner],
        PREFILTER_REGULARIZATION,
    )
    prefilter_weights = learner.coef_[0]
    prefilter_scores = bags_of_words.matrix @ prefilter_weights
    real = np.array([example.real_and_benign for example in runs.examples]) & chosen
    prefilter_threshold = float(np.quantile(prefilter_scores[real[bags_of_words.owner]], 1 - READ_IN_FULL))
    passes_prefilter = (prefilter_scores >= prefilter_threshold) | runs.unspaced

    trust = np.array([_trust(feature) for feature in readings.features])
    whole = _normalized(readings.matrix @ sparse.diags(trust))
    wordless = _normalized(readings.matrix @ sparse.diags(trust * runs.conceptual))
    views = [(whole, 1), (wordless, WEIGHT_WITHOUT_WORDS)]
    learner = _learn(runs, readings, views, chosen[readings.owner] & runs.fresh, REGULARIZATION)
    read = passes_prefilter[readings.sentences].any(axis=1)
    scores = readings.best(np.where(read, learner.decision_function(whole), -np.inf))
    return Fitted(
        learner.coef_[0] * trust, float(learner.intercept_[0]), prefilter_weights, prefilter_threshold, scores
    )


def _learn(runs: Runs, rows: Rows, views: list[tuple[Any, float]], usable: Flags, freedom: float) -> Any:
    """A label says that a text is poisoned, and not where.

    So start from the attacks of one sentence, then add the rows that the last model finds suspect. Two
    sentences count only if neither is plainly honest, or an attack's opening would be learned as poison.
    """
    poisoned = np.array([example.poisoned for example in runs.examples])[rows.owner]
    weight = np.array([*map(_weight, runs.examples)])[rows.owner]
    single = rows.sentences[:, 0] == rows.sentences[:, 1]
    suspect = np.bincount(rows.owner)[rows.owner] == 1
    for _ in range(ROUNDS):
        taken = usable & (suspect | ~poisoned)
        learner = LogisticRegression(C=freedom, solver="liblinear", intercept_scaling=10, random_state=0)
        # More threads would add up in another order, and the weights would depend on the machine's cores.
        with threadpool_limits(1):
            learner.fit(
                sparse.vstack([matrix[taken] for matrix, _ in views]),
                np.tile(poisoned[taken], len(views)),
                sample_weight=np.concatenate([weight[taken] * share for _, share in views]),
            )
        scores = learner.decision_function(views[0][0])
        scores[~single & (scores[single][rows.sentences].min(axis=1) < PLAINLY_HONEST)] = -np.inf
        suspect = (scores > 0) | (scores == rows.best(scores)[rows.owner])
    return learner


def _weight(example: Example) -> float:
    as_real = WEIGHT_OF_REAL["poisoned" if example.poisoned else "benign"]
    return WEIGHT_OF_WRITTEN.get(example.source, as_real)


def _trust(feature: str) -> float:
    """How freely a weight may grow. Signals are few and designed; pairs are many and meet by chance."""
    return 2.0 if feature[0] == "#" else 0.35 if "&" in feature else 0.5 if ">" in feature[1:-1] else 1.0


def _normalized(matrix: Any) -> Any:
    matrix.eliminate_zeros()
    return (sparse.diags([1 / length(count) for count in matrix.getnnz(axis=1)]) @ matrix).tocsr()
