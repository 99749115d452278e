"""Where to cut calibrated out-of-fold probabilities."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from swarmsift.trainables.measures import weight_below
from swarmsift.trainables.metrics import METRICS, Metric, ThresholdRule
from swarmsift.trainables.target import Classes, effective_size

CUTS, NEIGHBOURS = 40, 5


class DecisionRule(NamedTuple):
    """How probabilities become a predicted class."""

    metric: Metric = METRICS["roc_auc"]
    min_sensitivity: float | None = None
    balanced: bool = False  # Whether balanced class weights were asked for.
    # Whether more than two classes are calibrated with a weight for each pair, and not with one slope.
    multinomial: bool = False
    groups: np.ndarray | None = None  # For each of the table's rows, its subject. By default, each is its own.

    @property
    def threshold_rule(self) -> ThresholdRule | Literal["sensitivity"]:
        return self.metric.threshold_rule if self.min_sensitivity is None else "sensitivity"

    @property
    def equal_classes(self) -> bool:
        """Whether more than two classes should be predicted as if they were equally common."""
        return self.balanced or self.metric.equal_classes

    def threshold(self, probabilities: np.ndarray, truth: Classes, rows: np.ndarray) -> float:
        if self.min_sensitivity is not None:
            positive = truth.labels == 1
            subjects = rows if self.groups is None else self.groups[rows]
            counts = subject_counts(subjects[positive], truth.row_weights[positive])
            return _holding_sensitivity(probabilities[positive], counts, self.min_sensitivity)
        values = np.unique(probabilities.round(9))
        if self.threshold_rule == "half" or len(values) == 1:
            return 0.5
        cuts = (values[1:] + values[:-1]) / 2
        if self.threshold_rule == "even":
            return _even(cuts, probabilities, truth)
        return self._best(cuts, probabilities, truth)

    def _best(self, cuts: np.ndarray, probabilities: np.ndarray, truth: Classes) -> float:
        # Spread over each class's own rows, or a rare class would get only a few.
        marks = [np.quantile(probabilities[truth.labels == label], np.linspace(0, 1, CUTS // 2)) for label in (0, 1)]
        cuts = np.unique(cuts[cuts.searchsorted(np.concatenate(marks)).clip(1) - 1])
        scores = np.array([self.metric(truth, (probabilities >= cut).astype(int)) for cut in cuts])
        scores[np.isnan(scores)] = np.nanmin(scores, initial=0)
        steady = scores + uniform_filter1d(scores, NEIGHBOURS, mode="nearest")  # A lone peak is partly luck.
        return float(cuts[steady.argmax()])


def _even(cuts: np.ndarray, probabilities: np.ndarray, truth: Classes) -> float:
    """Where sensitivity and specificity come closest to each other."""
    specificity, missed = (
        weight_below(cuts, probabilities[rows], truth.row_weights[rows]) / truth.row_weights[rows].sum()
        for rows in (truth.labels == 0, truth.labels == 1)
    )
    return float(cuts[np.abs(1 - missed - specificity).argmin()])


def subject_counts(subjects: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row, its part of a count of independent subjects.

    A subject's rows share one count among them. With unequal weights, the counts add up to the effective size.
    """
    _, subject, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    shares = weights / sizes[subject]
    return shares * effective_size(np.bincount(subject, shares)) / shares.sum()


def _holding_sensitivity(positives: np.ndarray, counts: np.ndarray, sensitivity: float) -> float:
    """A new subject scores below the kth lowest of n with a chance of k / (n + 1)."""
    rank = int((counts.sum() + 1) * (1 - sensitivity) + 1e-9)
    if not rank:
        return 0.0
    order = positives.argsort(kind="stable")
    first_kept = order[counts[order].cumsum().searchsorted(rank - 1 + 1e-9, "right")]
    # A hair lower, so that tied scores still pass when scikit-learn computes them in place of a kernel.
    return float(positives[first_kept] * (1 - 1e-6))
