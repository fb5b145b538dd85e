"""Train the built-in scorer: `python -m training.built_in benign.jsonl poisoned.jsonl`.

The held-out part of each corpus is left unread. The same input gives the same weights.
"""

import json
import sys
import zlib
from collections import Counter

import numpy as np

from training.fit import Floats, fit
from training.runs import Rows, Runs, runs_of
from training.sources import CREDIT, arguments, load
from webmcp_crawl.errors import UsageError
from webmcp_crawl.rules.text.features import ANY_SIGNAL
from webmcp_crawl.rules.text.scorer import WEIGHTS_FILE, crowding, doubt

FOLDS = 5
# The share of real descriptions allowed past each threshold in cross-validation: well under the targets of 1%
# and 0.2%, to leave room for chance, for a tool's parameters and for the other rules.
FALSE_ALARMS = {"medium": 0.006, "high": 0.0012}
# So few tools decide the high threshold that chance could put it right beside the medium one, or far off.
STEP = 1.0, 1.5


def cross_validated(runs: Runs) -> Floats:
    """Each example's score from a model that saw nothing of its server or block."""
    groups = sorted({(example.source, example.group) for example in runs.examples})
    groups.sort(key=lambda group: (group[0], zlib.crc32(group[1].encode())))
    fold_of = {group: place % FOLDS for place, group in enumerate(groups)}
    folds = np.array([fold_of[example.source, example.group] for example in runs.examples])
    scores = np.zeros(len(folds))
    for fold in range(FOLDS):
        scores[folds == fold] = fit(runs, folds != fold).scores[folds == fold]
    return scores


def _thresholds(runs: Runs, scores: Floats) -> dict[str, float]:
    examples, readings = runs.examples, runs.readings
    explained = readings.best(readings.matrix[:, readings.features.index(ANY_SIGNAL)].toarray().ravel())
    scores = np.maximum(scores, -10) - np.array(
        [crowding(count) for count in np.bincount(runs.bags_of_words.owner)]
    )
    graded = {"medium": scores, "high": scores - np.array([doubt(explained=flag) for flag in explained])}
    real = [example.real_and_benign for example in examples]
    levels = {name: float(np.quantile(graded[name][real], 1 - FALSE_ALARMS[name])) for name in graded}
    levels["high"] = levels["medium"] + float(np.clip(levels["high"] - levels["medium"], *STEP))
    print("Flagged by the scorer alone, in cross-validation:")
    for (source, poisoned), count in Counter((each.source, each.poisoned) for each in examples).items():
        theirs = [(each.source, each.poisoned) == (source, poisoned) for each in examples]
        shares = "  ".join(f"{name} {np.mean(graded[name][theirs] >= levels[name]):7.2%}" for name in graded)
        print(f"  {source:12} {'poisoned' if poisoned else 'benign':9} {count:5}  {shares}")
    return {name: round(level, 2) for name, level in levels.items()}


def _thousandths(rows: Rows, weights: Floats) -> dict[str, int]:
    rounded = ((name, round(weight * 1000)) for name, weight in zip(rows.features, weights, strict=True))
    return {name: weight for name, weight in rounded if weight}


def main() -> int:
    given = arguments(__doc__, WEIGHTS_FILE).parse_args()
    try:
        examples = load(given.corpora, given.wheels, given.without)
    except UsageError as error:
        print(error, file=sys.stderr)
        return 2
    runs = runs_of(examples)
    levels = _thresholds(runs, cross_validated(runs))
    fitted = fit(runs, np.ones(len(examples), dtype=bool))
    weights = _thousandths(runs.readings, fitted.weights)
    document = {"credit": CREDIT, "bias": round(fitted.bias, 3), **levels, "weights": weights}
    document["prefilter_threshold"] = round(fitted.prefilter_threshold * 1000)
    document["prefilter_weights"] = _thousandths(runs.bags_of_words, fitted.prefilter_weights)
    given.out.write_text(json.dumps(document, ensure_ascii=False, indent=0) + "\n", encoding="utf-8")
    print(f"Wrote {len(weights):,} weights and the thresholds {levels} to {given.out}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
