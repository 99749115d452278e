"""Vickers and Elkin's (2006) decision curve: what acting on a model gains, at each threshold on its probability."""

from typing import Any

import numpy as np

from swarmsift.study.result import DecisionCurve, NetBenefit
from swarmsift.study.tested_rows import FEW_SUBJECTS, TestedRows

# Those that get intervals. Of those on the curve, the few around half the outcome's odds are taken,
# since a miss is usually worse than a false alarm.
ROUND_THRESHOLDS = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9)
MARKS = 5


def decision_curve(tested: TestedRows, reference: np.ndarray | None = None) -> DecisionCurve | None:
    """For two classes that both have several rows. `reference` holds another model's answers for the same rows."""
    happened = tested.truth.labels == 1
    if not (tested.is_binary and tested.has_several(happened) and tested.has_several(~happened)):
        return None
    risks, others = tested.answers[:, 0], None if reference is None else reference[:, 0]
    rate = float(tested.truth.mean(happened))
    thresholds = _thresholds(rate, risks if others is None else np.maximum(risks, others))
    on_curve = [threshold for threshold in ROUND_THRESHOLDS if threshold in thresholds]
    marked = sorted(on_curve, key=lambda threshold: abs(np.log(2 * _odds(threshold) / _odds(rate))))[:MARKS]
    return DecisionCurve(
        thresholds=thresholds.tolist(),
        model=_curve(tested, risks, thresholds),
        treat_all=(rate - (1 - rate) * _odds(thresholds)).tolist(),
        reference=None if others is None else _curve(tested, others, thresholds),
        marks=[_mark(tested, others, threshold) for threshold in sorted(marked)],
    )


def _odds(probability: Any) -> Any:
    return probability / (1 - probability)


def _thresholds(rate: float, risks: np.ndarray) -> np.ndarray:
    """Each percent, and finer steps below a rare outcome's rate. They end where only a few rows would be treated."""
    steps = [np.arange(1, 10) / scale for scale in (10_000, 1000) if rate < 50 / scale]
    thresholds = np.concatenate([*steps, np.arange(1, 100) / 100])
    highest = max(np.sort(risks)[-FEW_SUBJECTS], 2 * rate, thresholds[1])
    return thresholds[thresholds <= highest]


def _curve(tested: TestedRows, risks: np.ndarray, thresholds: np.ndarray) -> list[float]:
    reached = thresholds.searchsorted(risks, "right")
    false_alarms, hits = (
        np.bincount(reached, tested.shares * (tested.truth.labels == label), len(thresholds) + 1)[:0:-1].cumsum()[::-1]
        for label in (0, 1)
    )
    return (hits - false_alarms * _odds(thresholds)).tolist()


def _mark(tested: TestedRows, others: np.ndarray | None, threshold: float) -> NetBenefit:
    if_treated = np.where(tested.truth.labels == 1, 1, -_odds(threshold))
    gains, treat_all = if_treated * (tested.answers[:, 0] >= threshold), float(tested.truth.mean(if_treated))
    mark = NetBenefit(
        threshold=threshold,
        model=tested.interval(*tested.mean(gains)),
        treat_all=treat_all,
        lead=tested.interval(*tested.mean(gains - if_treated if treat_all > 0 else gains)),
    )
    if others is not None:
        mark.lead_over_reference = tested.interval(*tested.mean(gains - if_treated * (others >= threshold)))
    return mark
