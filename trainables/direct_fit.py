"""A user's estimator on one fold. It is fitted once, and every metric judges that same fit."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from sklearn import config_context

from swarmsift.trainables.fits import Fit
from swarmsift.trainables.metrics import Metric
from swarmsift.trainables.models.model import scores_of
from swarmsift.trainables.prepared_columns import PreparedColumns
from swarmsift.trainables.scorers import ScorerMetric
from swarmsift.trainables.target import Classes, Target
from swarmsift.trainables.unlocked import unlocked_cached_property

if TYPE_CHECKING:
    from swarmsift.trainables.direct_model import DirectModel


class FittedEstimator(NamedTuple):
    estimator: Any
    training_rows: np.ndarray
    training_table: Any
    table_of: Callable[[np.ndarray], Any]  # Of other rows, as the estimator takes them.
    preparer: PreparedColumns | None = None


@dataclass(frozen=True, kw_only=True)
class DirectMetric(ScorerMetric):
    """A scorer that is called with the estimator itself, the user's target and arguments of its own."""

    arguments: dict[str, Any] = field(default_factory=dict)  # For all the table's rows.
    on_training_rows: bool = False
    # If the scorer returns a dict, the key of this metric in it. By default, the first.
    key: str | None = None
    # Whether the target is one column of classes or of a quantity, so that an undefined score can be told.
    is_strict: bool = True

    @classmethod
    def like(cls, metric: Metric, **more: Any) -> DirectMetric:
        own = {one.name: getattr(metric, one.name) for one in fields(metric)}
        own.update(needs_estimator=True, needs="scores", **more)
        return cls(**own)

    def for_folds(self) -> ScorerMetric:
        return super().for_folds() if self.is_strict else self


class DirectFit(Fit):
    @property
    def model(self) -> DirectModel:
        return cast("DirectModel", super().model)

    def _targets(self) -> tuple[Target, Target]:
        target = self.model.data.target
        train, test = self._folds.rows(self._fold_id)
        if self.model.is_prepared:
            train = target.counted(train)
        return target.for_training(train), target.take(test)

    @unlocked_cached_property
    def _fitted_estimator(self) -> FittedEstimator:
        started = time.perf_counter()
        model, params = self.model, self._members[0].params
        rows, _ = self._folds.rows(self._fold_id)
        if model.shares_folds:
            fold, _ = self._folds.get(self._fold_id, model)
            fitted = model.fit_prepared(params, self._mask, rows, fold)
        else:
            fitted = model.fit_rows(params, self._mask, rows, self._seed)
        self.figures.update(fit_time=time.perf_counter() - started, score_time=0.0)
        return fitted

    @unlocked_cached_property
    def _estimator_and_test(self) -> tuple[Any, Any]:
        return self._fitted_estimator.estimator, self._fitted_estimator.table_of(self.rows)

    def _decide(self) -> np.ndarray:
        with config_context(**self.model.data.config):
            return scores_of(*self._estimator_and_test, self._trained_on)

    def predicted(self) -> np.ndarray:
        if not isinstance(self.truth, Classes):
            return self.scores()[:, 0]
        classes, labels = self.model.own_labels(self.truth.classes), self.y_pred()
        numbers = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
        # A label that y lacks, such as one for outliers, has no number. To count as wrong, it gets another class's.
        wrong = (self.truth.labels + 1) % len(classes)
        return np.where(classes[numbers] == labels, numbers, wrong)

    def y_pred(self) -> np.ndarray:
        estimator, test = self._estimator_and_test
        with config_context(**self.model.data.config):
            return np.ravel(estimator.predict(test))

    def y_true(self) -> Any:
        return self.model.y_of(self.rows)

    def y_proba(self) -> np.ndarray:
        with config_context(**self.model.data.config):
            return super().y_proba()

    def measure(self, metric: Metric) -> float:
        fitted, started = self._fitted_estimator, time.perf_counter()
        with config_context(**self.model.data.config):
            score = self._call(metric, fitted) if isinstance(metric, DirectMetric) else super().measure(metric)
        self.figures["score_time"] += time.perf_counter() - started
        return score

    def _call(self, metric: DirectMetric, fitted: FittedEstimator) -> float:
        if metric.on_training_rows:
            side, rows, table = "train", fitted.training_rows, fitted.training_table
        else:
            side, rows, table = "test", self.rows, self._estimator_and_test[1]
        arguments = self.model.data.for_rows(metric.arguments, rows)
        score = metric.scorer(fitted.estimator, table, self.model.y_of(rows), **arguments)
        if not isinstance(score, Mapping):
            return float(score)
        self.figures.update({f"{side}_{name}": float(value) for name, value in score.items()})
        first = next(iter(score.values()))
        return float(score.get(metric.key, first))
