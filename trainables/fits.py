"""A candidate on one fold, and on several folds as if they were one."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from swarmsift.trainables.families import Member
from swarmsift.trainables.fold_store import FoldId, FoldStore
from swarmsift.trainables.metrics import Metric
from swarmsift.trainables.models.model import Model, labels_by_score
from swarmsift.trainables.precomputed import Answer, weight_arguments
from swarmsift.trainables.score_store import ScoreStore
from swarmsift.trainables.scorers import ScorerMetric
from swarmsift.trainables.target import Classes, Target
from swarmsift.trainables.unlocked import unlocked_cached_property


class Fit:
    """One candidate on one fold. Its answers are in terms of all the table's classes."""

    def __init__(
        self, members: list[Member], mask: np.ndarray, fold_id: FoldId, seed: int, folds: FoldStore, scores: ScoreStore
    ) -> None:
        self._members, self._mask, self._fold_id, self._seed = members, mask, fold_id, seed
        self._folds, self._store = folds, scores
        self._trained_on, self.truth = self._targets()
        self.figures: dict[str, float] = {}  # What was found along the way, by its key in `cv_results_`.

    def _targets(self) -> tuple[Target, Target]:
        fold, _ = self._folds.get(self._fold_id, self.model)
        return fold.target, fold.test_target

    @property
    def rows(self) -> np.ndarray:
        return self._folds.rows(self._fold_id)[1]

    def _decide(self) -> np.ndarray:
        parts = [one.weight * self._store.scores(self._fold_id, self._mask, one) for one in self._members]
        return sum(parts[1:], parts[0])

    @unlocked_cached_property
    def _raw_scores(self) -> np.ndarray:
        scores = self._decide()
        if not np.isfinite(scores).all():
            raise FloatingPointError("the model's scores are not finite")
        return scores

    def scores(self, absent: float = 0.0) -> np.ndarray:
        """A class that the training rows lack gets `absent` in every row."""
        return self._trained_on.in_table_terms(self._raw_scores, self.truth, absent)

    def predicted(self) -> np.ndarray:
        """A quantity's values, or class numbers by the model's own boundary."""
        if not isinstance(self._trained_on, Classes):
            return self.scores()[:, 0]
        if len(self._members) > 1:
            labels = labels_by_score(self._raw_scores)
        elif self.model.is_compiled:
            labels = self.model.labels_of(self._raw_scores, self._members[0].params)
        else:
            estimator, test = self._estimator_and_test
            labels = np.searchsorted(estimator.classes_, estimator.predict(test))
        return self._trained_on.classes[labels]

    def measure(self, metric: Metric) -> float:
        """Without calibration."""
        if not isinstance(metric, ScorerMetric):
            return _measure_built_in(metric, self)
        model = self.model
        if metric.needs_estimator or metric.needs == "probabilities" or not model.is_compiled:
            weights = weight_arguments(self.truth.weights)
            return float(metric.scorer(*self._estimator_and_test, self.y_true(), **weights))
        return metric.judge_methods(self.truth, model.own_labels, predict=self.y_pred, decision_function=self.scores)

    @property
    def model(self) -> Model:
        return self._members[0].model

    @unlocked_cached_property
    def _estimator_and_test(self) -> tuple[Any, np.ndarray]:
        """The lone model's own estimator, and the test rows as it takes them."""
        fold, _ = self._folds.get(self._fold_id, self.model)
        return self.model.fit_fold(fold, fold.columns_of(self._mask), self._members[0].params)

    def y_true(self) -> Any:
        """The test rows' labels, as a scorer sees them."""
        return self.model.own_labels(self.truth.labels)

    def y_pred(self) -> np.ndarray:
        """The predictions, as a scorer sees them."""
        return self.model.own_labels(self.predicted())

    def y_proba(self) -> np.ndarray:
        estimator, test = self._estimator_and_test
        probabilities = np.zeros((len(test), cast(Classes, self.truth).n_classes))
        probabilities[:, cast(Classes, self._trained_on).classes] = estimator.predict_proba(test)
        return probabilities


class Pooled:
    """The test rows of several folds, as if they were one."""

    def __init__(self, fits: list[Fit], target: Target) -> None:
        self._fits, self._target = fits, target

    @unlocked_cached_property
    def truth(self) -> Target:
        return self._target.take(self._joined(lambda fit: fit.rows))

    def scores(self, absent: float = 0.0) -> np.ndarray:
        return self._joined(lambda fit: fit.scores(absent))

    def predicted(self) -> np.ndarray:
        return self._joined(lambda fit: fit.predicted())

    def measure(self, metric: Metric) -> float:
        """Without calibration."""
        if not isinstance(metric, ScorerMetric):
            return _measure_built_in(metric, self)
        methods: dict[str, Answer] = {"predict": lambda: self._joined(lambda fit: fit.y_pred())}
        if metric.needs == "probabilities":
            methods["predict_proba"] = lambda: self._joined(lambda fit: fit.y_proba())
        else:
            methods["decision_function"] = self.scores
        return metric.judge_methods(self.truth, self._fits[0].model.own_labels, **methods)

    def _joined(self, answer: Callable[[Fit], np.ndarray]) -> np.ndarray:
        return np.concatenate([answer(fit) for fit in self._fits])


def _measure_built_in(metric: Metric, rows: Fit | Pooled) -> float:
    return metric(rows.truth, rows.predicted() if metric.needs == "labels" else rows.scores())
