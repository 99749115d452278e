"""Intervals for figures on unseen rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from swarmsift.settings import Settings
from swarmsift.study.result import Interval
from swarmsift.trainables.metrics import describe

CONFIDENCE = 0.95


@dataclass(frozen=True)
class OverFolds:
    """Nadeau and Bengio's (2003) corrected t. Folds share training rows, so they vary less than new data would."""

    metric: str
    test_to_train: float

    @classmethod
    def of(cls, settings: Settings) -> "OverFolds":
        periods = np.arange(1, settings.outer + 1)
        return cls(str(settings.metric), float(np.mean(1 / periods)) if settings.time else 1 / (settings.outer - 1))

    def interval(self, values: list[float], metric: str | None = None) -> Interval:
        measured = describe(metric or self.metric)
        return self._corrected(values, measured.lowest, measured.highest)

    def difference(self, ours: list[float], theirs: list[float]) -> Interval:
        span = describe(self.metric).highest - describe(self.metric).lowest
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
    if not (judged := ~np.isnan(terms)).any():
        return [0.0] * len(terms)
    terms, shares = terms[:, judged.any(axis=0)], judged[:, judged.any(axis=0)].mean(axis=0)
    means = np.nanmean(terms, axis=0)
    return (means + np.nan_to_num(terms - means) / shares).mean(axis=1).tolist()


def no_narrower_than_counts(interval: Interval, right: int, rows: int) -> Interval:
    """Widened to Wilson's interval. Folds or resamples that all agree would else claim certainty from a few rows."""
    z = float(ndtri((1 + CONFIDENCE) / 2))
    margin = z * np.sqrt(right * (rows - right) / max(rows, 1) + z * z / 4)
    low, high = ((right + z * z / 2 + sign * margin) / (rows + z * z) for sign in (-1, 1))
    return interval.model_copy(update={"low": max(min(interval.low, low), 0), "high": min(max(interval.high, high), 1)})
