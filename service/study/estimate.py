"""The estimate for unseen rows, from each outer fold's held-out scores."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from swarmsift.study.result import Interval
from swarmsift.trainables.metrics import METRICS

CONFIDENCE = 0.95


def corrected_interval(values: list[float], lowest: float, highest: float, folds: int | None = None) -> Interval:
    """Nadeau and Bengio's (2003) corrected t. Folds share training rows, so they vary less than new data would.

    Give `folds` when the values come from several repeats of a split into that many.
    """
    count, mean = len(values), float(np.mean(values))
    test_to_train = 1 / ((folds or count) - 1)
    error = np.sqrt((1 / count + test_to_train) * np.var(values, ddof=1))
    margin = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * error)
    return Interval(mean=mean, low=max(mean - margin, lowest), high=min(mean + margin, highest), folds=values)


def paired_difference(ours: list[float], theirs: list[float], metric: str, folds: int | None = None) -> Interval:
    span = 1.0 - METRICS[metric].lowest
    return corrected_interval(np.subtract(ours, theirs).tolist(), -span, span, folds)


def summarise(selected: list[dict[str, float]], baseline: list[dict[str, float]], metric: str) -> dict[str, Any]:
    """The result's fields on unseen rows. Both lists hold the metrics of each outer fold."""

    def over_folds(folds: list[dict[str, float]], name: str) -> Interval:
        return corrected_interval([fold[name] for fold in folds], METRICS[name].lowest, 1.0)

    difference = paired_difference([fold[metric] for fold in selected], [fold[metric] for fold in baseline], metric)
    return {
        "estimate": over_folds(selected, metric),
        "baseline": over_folds(baseline, metric),
        "difference": difference,
        "metrics": {name: over_folds(selected, name) for name in METRICS},
        "verdict": "better" if difference.low > 0 else "worse" if difference.high < 0 else "no clear difference",
    }
