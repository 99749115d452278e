"""Metrics. Each knows its range, its chance level, the threshold that suits it and how it is put in words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf, isnan, nan
from typing import Any, Literal

import numpy as np

from swarmsift.trainables import measures
from swarmsift.trainables.follow_up import FollowUp, concordance
from swarmsift.trainables.target import Classes, Quantity, Target

Needs = Literal["labels", "scores", "probabilities", "values"]
# "even" brings sensitivity and specificity closest, "half" cuts at 0.5, and "metric" maximises the metric.
ThresholdRule = Literal["even", "half", "metric"]
# How the name of a scorer that was given as a Python object begins.
OBJECT_PREFIX = "python:"


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    measure: Callable[[Any, np.ndarray], float]
    # Scores and probabilities have one column for two classes, and else one each. Values have one.
    needs: Needs = "labels"
    lowest: float = 0.0
    highest: float = 1.0
    # From the classes' sizes, what a model that ignores the columns would score. None if that is not known.
    chance: Callable[[Sequence[float]], float | None] = lambda sizes: None
    meaning: str = "higher is better"
    threshold_rule: ThresholdRule = "even"
    # Whether it asks for more than two classes to be predicted as if they were equally common.
    equal_classes: bool = False
    # For a mean over classes, its terms.
    terms: Callable[[Any, np.ndarray], np.ndarray] | None = None
    # For a rate of two classes, such as sensitivity: the rows that were right, and those that they are a share of.
    rate: measures.Ratio | None = None
    # For a loss that is negated so that it can be maximised, the loss itself.
    loss: Metric | None = None
    is_loss: bool = False
    # Whether it is the share of all rows whose class was predicted rightly.
    is_share_right: bool = False
    # Whether it says anything of these rows, which all have one label.
    judges_one_label: Callable[[Any], bool] = lambda truth: False
    # Whether scikit-learn's scorer of this name gives the same for this target, whatever its labels are called.
    equals_scorer: Callable[[Any], bool] = lambda target: False
    # For a scorer that may look inside the estimator, or at the table.
    needs_estimator: bool = False
    needs_durations: bool = False

    def __call__(self, truth: Target, given: np.ndarray) -> float:
        """`given` is what the metric `needs`. NaN where it is undefined, such as the AUC of one class."""
        if not truth.has_varied_labels and not (len(truth.counted_labels) and self.judges_one_label(truth)):
            return nan
        return float(self.measure(truth, given))

    def for_folds(self) -> Metric:
        """The same, but a mean over classes is undefined as soon as one of its terms is."""
        if self.rate is None:
            return self
        return replace(self, measure=partial(_of_whole_rates, self.measure, self.rate))

    def is_of_counts(self) -> bool:
        """Whether it can be read off a confusion matrix."""
        return self.needs == "labels"

    def or_by_chance(self, score: float, truth: Target) -> float:
        """A model that calls no row positive has no PPV even over all the rows. It then ranks with a guess."""
        chance = self.chance(truth.totals.tolist()) if isnan(score) and isinstance(truth, Classes) else None
        return score if chance is None or self.needs != "labels" else chance

    def suits(self, target: Target) -> bool:
        if self.needs_durations:
            return isinstance(target, FollowUp)
        return (self.needs == "values") == isinstance(target, Quantity)

    def feels_calibration(self, target: Classes) -> bool:
        """Whether calibrating a model can change its figure. With two classes, the order of the rows stays."""
        return not self.needs_estimator and not (self.needs == "scores" and target.is_binary)

    def judge(self, truth: Target, answers: np.ndarray, predicted: np.ndarray) -> float:
        """Of a delivered model. `answers` are its probabilities, or a quantity's predicted values."""
        return self(truth, predicted if self.needs == "labels" else answers)

    def counts(self, truth: Target, predicted: np.ndarray) -> tuple[int, int] | None:
        """For a rate of two classes, its numerator and denominator. With weights, in rows that say as much."""
        if self.rate is None or not (isinstance(truth, Classes) and truth.is_binary):
            return None
        part, whole = self.rate(measures.Counts.of(truth, predicted))
        _, squares = self.rate(measures.Counts.of(replace(truth, weights=truth.row_weights**2), predicted))
        rows_a_weight = whole[1] / squares[1] if squares[1] else 0  # As in Kish's effective size.
        return round(part[1] * rows_a_weight), round(whole[1] * rows_a_weight)

    def negated(self, name: str) -> Metric:
        def measure(truth: Target, given: np.ndarray) -> float:
            return -self.measure(truth, given)

        return Metric(
            name,
            f"negative {self.title}",
            measure,
            self.needs,
            lowest=-self.highest,
            highest=0.0,
            loss=self,
            judges_one_label=_always,
            equals_scorer=_always,
        )


def _of_whole_rates(
    measure: Callable[..., float], rate: measures.Ratio, truth: Classes, predicted: np.ndarray
) -> float:
    counts = measures.Counts.of(truth, predicted)
    _, wholes = rate(counts)
    return measure(truth, predicted) if truth.is_binary or wholes[counts.actual > 0].all() else nan


def _always(target: Target) -> bool:
    return True


def _is_binary(target: Target) -> bool:
    return isinstance(target, Classes) and target.is_binary


def _only_class(label: int) -> Callable[[Target], bool]:
    return lambda truth: _is_binary(truth) and truth.counted_labels[0] == label


def _over_classes(name: str, title: str, terms: Callable[..., np.ndarray], **more: Any) -> Metric:
    def measure(truth: Classes, given: np.ndarray) -> float:
        known = [term for term in terms(truth, given).tolist() if not isnan(term)]
        return sum(known) / len(known) if known else nan

    return Metric(name, title, measure, terms=terms, **more)


def _ranking(name: str, title: str, of_class: Callable[..., float], **more: Any) -> Metric:
    return _over_classes(name, title, partial(measures.ranking_terms, of_class), needs="scores", **more)


def _rate(name: str, title: str, ratio: measures.Ratio, **more: Any) -> Metric:
    return _over_classes(name, title, partial(measures.ratio_terms, ratio), rate=ratio, **more)


def _loss(name: str, title: str, measure: Callable[..., float], **more: Any) -> Metric:
    return Metric(name, title, measure, meaning="lower is better", is_loss=True, judges_one_label=_always, **more)


def _share_of_positives(sizes: Sequence[float]) -> float | None:
    return sizes[1] / sum(sizes) if len(sizes) == 2 else None


def _share_of_negatives(sizes: Sequence[float]) -> float | None:
    return sizes[0] / sum(sizes) if len(sizes) == 2 else 1 - 1 / len(sizes)


def _brier_by_chance(sizes: Sequence[float]) -> float:
    """Of giving every row the classes' shares."""
    spread = 1 - sum((size / sum(sizes)) ** 2 for size in sizes)
    return spread / 2 if len(sizes) == 2 else spread


_RMSE = _loss("rmse", "RMSE", measures.rmse, needs="values", highest=inf)
_MAE = _loss("mae", "MAE", measures.mae, needs="values", highest=inf)
_ALL = [
    _ranking(
        "roc_auc",
        "AUC",
        measures.auc,
        chance=lambda sizes: 0.5,
        meaning="0.5 is chance and 1 is perfect",
        equals_scorer=_is_binary,
    ),
    _ranking("average_precision", "average precision", measures.average_precision, chance=_share_of_positives),
    Metric(
        "concordance",
        "Harrell's C",
        concordance,
        "scores",
        chance=lambda sizes: 0.5,
        meaning="0.5 is chance and 1 is perfect",
        judges_one_label=_always,
        needs_durations=True,
    ),
    # With calibrated probabilities, a cut at 0.5 is right most often.
    Metric(
        "accuracy",
        "accuracy",
        measures.accuracy,
        chance=lambda sizes: max(sizes) / sum(sizes),
        threshold_rule="half",
        is_share_right=True,
        judges_one_label=_always,
        equals_scorer=_always,
    ),
    _over_classes(
        "balanced_accuracy",
        "balanced accuracy",
        partial(measures.ratio_terms, measures.recall, both_classes=True),
        chance=lambda sizes: 1 / len(sizes),
        equal_classes=True,
        equals_scorer=_always,
    ),
    _rate("sensitivity", "sensitivity", measures.recall, equal_classes=True, judges_one_label=_only_class(1)),
    # These two peak where nothing is called positive, so they cannot choose a threshold.
    _rate("specificity", "specificity", measures.specificity, threshold_rule="half", judges_one_label=_only_class(0)),
    _rate("precision", "PPV", measures.precision, threshold_rule="half", chance=_share_of_positives),
    _rate("npv", "NPV", measures.npv, chance=_share_of_negatives),
    _over_classes("f1", "F1", partial(measures.ratio_terms, measures.f1), threshold_rule="metric"),
    Metric(
        "mcc",
        "MCC",
        measures.mcc,
        lowest=-1.0,
        chance=lambda sizes: 0.0,
        meaning="0 is chance and 1 is perfect",
        threshold_rule="metric",
    ),
    Metric(
        "r2",
        "R\N{SUPERSCRIPT TWO}",
        measures.r2,
        "values",
        lowest=-inf,
        chance=lambda sizes: 0.0,
        meaning="0 is no better than the average and 1 is perfect",
        equals_scorer=_always,
    ),
    _RMSE.negated("neg_root_mean_squared_error"),
    _MAE.negated("neg_mean_absolute_error"),
    _loss("brier", "Brier score", measures.brier, needs="probabilities", highest=2.0, chance=_brier_by_chance),
    _RMSE,
    _MAE,
]
# A result holds all that suit its target. A search maximises one that is not a loss.
METRICS: dict[str, Metric] = {metric.name: metric for metric in _ALL}
# What users may type for --metric.
ALIASES = {
    "auc": "roc_auc",
    "brier": "neg_brier_score",
    "c_index": "concordance",
    "recall": "sensitivity",
    "ppv": "precision",
    "matthews_corrcoef": "mcc",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
}


def describe(name: str) -> Metric:
    """Any metric that a study may have stored. A scorer's can be put in words, but cannot measure."""
    if name in METRICS:
        return METRICS[name]
    # scikit-learn's named scorers end at 1, or at 0 if they are negated.
    unknown = Metric(name, name.removeprefix(OBJECT_PREFIX), lambda truth, given: nan, lowest=-inf)
    if name.startswith(OBJECT_PREFIX) or name in ("positive_likelihood_ratio", "mutual_info_score"):
        return replace(unknown, highest=inf)
    return replace(unknown, highest=0.0) if name.startswith("neg_") else unknown


def headline_metrics(class_sizes: Sequence[float]) -> list[Metric]:
    """The few that a short summary states beside the study's own. A quantity has no class sizes."""
    if not class_sizes:
        return [METRICS["r2"], _RMSE, _MAE]
    if len(class_sizes) == 2:
        return [metric for metric in _ALL if metric.rate]
    return [METRICS["accuracy"], METRICS["balanced_accuracy"]]


def measure_all(truth: Target, answers: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Every metric that suits the target, of a delivered model. One that is undefined is NaN."""
    return {name: metric.judge(truth, answers, predicted) for name, metric in METRICS.items() if metric.suits(truth)}
