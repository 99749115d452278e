"""Intervals for figures on unseen rows."""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from scipy.special import ndtri, stdtrit

from swarmsift.study.result import Interval
from swarmsift.trainables.folds import HELD_OUT_BLOCKS, HELD_OUT_SHARE
from swarmsift.trainables.metrics import describe

CONFIDENCE = 0.95
NORMAL_QUANTILE = float(ndtri((1 + CONFIDENCE) / 2))
# The bootstrap of `evaluate`. A longer table has its intervals in closed form.
RESAMPLES, MOST_RESAMPLED_ROWS = 1000, 5000


@dataclass(frozen=True)
class OverFolds:
    """Nadeau and Bengio's (2003) corrected t. Folds share training rows, so they vary less than new data would."""

    metric: str
    test_to_train: float

    @classmethod
    def of(cls, metric: str, folds: int, in_time_order: bool = False) -> "OverFolds":
        if folds == 1:  # The blocks of one held-out part take the place of folds.
            return cls(metric, HELD_OUT_SHARE / HELD_OUT_BLOCKS / (1 - HELD_OUT_SHARE))
        if in_time_order:  # The kth fold tests on one period, and trains on k.
            return cls(metric, float(np.mean(1 / np.arange(1, folds + 1))))
        return cls(metric, 1 / (folds - 1))

    def interval(self, values: list[float], metric: str | None = None) -> Interval:
        measured = describe(metric or self.metric)
        return self._corrected(values, measured.lowest, measured.highest)

    def difference(self, ours: list[float], theirs: list[float], metric: str | None = None) -> Interval:
        measured = describe(metric or self.metric)
        span = measured.highest - measured.lowest
        return self._corrected(np.subtract(ours, theirs).tolist(), -span, span)

    def _corrected(self, values: list[float], lowest: float, highest: float) -> Interval:
        count, mean = len(values), float(np.mean(values))
        error = np.sqrt((1 / count + self.test_to_train) * np.var(values, ddof=1))
        margin = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * error)
        return Interval(mean=mean, low=max(mean - margin, lowest), high=min(mean + margin, highest), folds=values)


def with_equal_classes(terms: np.ndarray) -> list[float]:
    """A figure for each fold, from its row of terms, one for each class. NaN is a class that it could not judge.

    The plain mean over folds would count a rare class only in the few that hold it, and so flatter the model.
    These figures have the mean in which every class counts alike, and about that mean's variance.
    """
    judged = ~np.isnan(terms)
    ever_judged = judged.any(axis=0)
    terms = terms[:, ever_judged]
    shares = judged[:, ever_judged].mean(axis=0)
    means = np.nanmean(terms, axis=0)
    return (means + np.nan_to_num(terms - means) / shares).mean(axis=1).tolist()


def pseudo_values(whole: float, without_each: list[float]) -> list[float]:
    """The jackknife's figure for each fold, from a statistic of all rows and of all but each fold's.

    Their mean is `whole`. For a plain mean over folds of one size, they are the folds' own figures.
    """
    others = np.nan_to_num(without_each, nan=whole)
    return (whole + (len(others) - 1) * (others.mean() - others)).tolist()


def wilson(right: float, rows: float) -> tuple[float, float]:
    """Wilson's (1927) interval for a share. Of no rows, nothing is known."""
    if not rows:
        return 0.0, 1.0
    share, z = right / rows, NORMAL_QUANTILE
    denominator = 2 * (rows + z**2)
    centre = (2 * rows * share + z**2) / denominator
    margin = z / denominator * sqrt(4 * rows * share * (1 - share) + z**2)
    return float(centre - margin) if right > 0 else 0.0, float(centre + margin) if right < rows else 1.0


def no_narrower_than_counts(interval: Interval, right: int, rows: int, independent_share: float = 1.0) -> Interval:
    """Widened to Wilson's interval. Folds or resamples that all agree would else claim certainty from a few rows."""
    counted = ceil(rows * independent_share)
    low, high = wilson(round(right * counted / max(rows, 1)), counted)
    return interval.model_copy(update={"low": max(min(interval.low, low), 0), "high": min(max(interval.high, high), 1)})
