"""Where to cut calibrated out-of-fold probabilities."""

from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.scorers import judge, judges_labels

CUTS, NEIGHBOURS = 40, 5


class Aim(NamedTuple):
    metric: str = "roc_auc"
    scorer: Any = None
    min_sensitivity: float | None = None
    weighted: bool = False

    @property
    def rule(self) -> Literal["sensitivity", "half", "metric", "even"]:
        if self.min_sensitivity is not None:
            return "sensitivity"
        # With calibrated probabilities 0.5 is right most often. The other two peak where nothing is called positive.
        if self.metric in ("accuracy", "precision", "specificity"):
            return "half"
        return "metric" if self.metric in ("f1", "mcc") or judges_labels(self.scorer) else "even"

    @property
    def equal_classes(self) -> bool:
        """Whether more than two classes should be predicted as if they were equally common."""
        return self.weighted or self.metric in ("balanced_accuracy", "sensitivity", "recall_macro")

    def threshold(self, probabilities: np.ndarray, labels: np.ndarray, rows: np.ndarray) -> float:
        if self.min_sensitivity is not None:
            return _holding(probabilities[labels == 1], len(np.unique(rows[labels == 1])), self.min_sensitivity)
        values = np.unique(probabilities.round(9))
        if (rule := self.rule) == "half" or len(values) == 1:
            return 0.5
        cuts = (values[1:] + values[:-1]) / 2
        return _even(cuts, probabilities, labels) if rule == "even" else self._best(cuts, probabilities, labels)

    def _best(self, cuts: np.ndarray, probabilities: np.ndarray, labels: np.ndarray) -> float:
        def measure(predicted: np.ndarray) -> float:
            if self.scorer is None:
                return METRICS[self.metric](labels, predicted, 2)
            return judge(self.scorer, labels, np.arange(2), predict=lambda: predicted)

        # Spread over each class's own rows, or a rare class would get only a few.
        marks = [np.quantile(probabilities[labels == label], np.linspace(0, 1, CUTS // 2)) for label in (0, 1)]
        cuts = np.unique(cuts[cuts.searchsorted(np.concatenate(marks)).clip(1) - 1])
        scores = np.array([measure((probabilities >= cut).astype(int)) for cut in cuts])
        steady = scores + uniform_filter1d(scores, NEIGHBOURS, mode="nearest")  # A lone peak is partly luck.
        return float(cuts[steady.argmax()])


def _even(cuts: np.ndarray, probabilities: np.ndarray, labels: np.ndarray) -> float:
    """Where sensitivity and specificity come closest to each other."""
    specificity, missed = (np.sort(probabilities[labels == k]).searchsorted(cuts) / (labels == k).sum() for k in (0, 1))
    return float(cuts[np.abs(1 - missed - specificity).argmin()])


def _holding(positives: np.ndarray, count: int, sensitivity: float) -> float:
    """A new positive row scores below the kth lowest of n with a chance of k / (n + 1)."""
    rank = int((count + 1) * (1 - sensitivity) + 1e-9)
    if not rank:
        return 0.0
    # A hair lower, so that tied scores still pass when scikit-learn computes them in place of a kernel.
    return float(np.sort(positives)[(rank - 1) * len(positives) // count] * (1 - 1e-6))
