"""A search of our own models, as a study's. It delivers a calibrated model with its threshold."""

from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from swarmsift.delivery.fitting import fit_model
from swarmsift.delivery.model import on_arrays
from swarmsift.estimator.columns import searched_positions
from swarmsift.estimator.frames import PlainFrame, checked_table
from swarmsift.estimator.job import Job
from swarmsift.estimator.routing import built_in_weights
from swarmsift.estimator.scoring import equivalent_metric, for_class_numbers
from swarmsift.estimator.splits import as_scope
from swarmsift.estimator.targets import classes_of, task_of, task_of_scoring, weighted_target
from swarmsift.spaces import Candidate
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.families import AUTO
from swarmsift.trainables.metrics import Metric
from swarmsift.trainables.models.sample_weight import SAMPLE_WEIGHT
from swarmsift.trainables.target import Classes
from swarmsift.trainables.tasks import Purpose, Task
from swarmsift.trainables.user_data import UserData
from swarmsift.workflow.autolog import without_autologging
from swarmsift.workflow.problem import build_problem


class BuiltInJob(Job):
    def __init__(self, search: Any, table: Any, y: Any, groups: Any, params: dict[str, Any]) -> None:
        super().__init__(search, table, y, groups)
        if self._y.ndim > 1 or search.return_train_score or isinstance(search.param_distributions, list):
            raise ValueError("Several outputs, return_train_score and a list of dicts each need an estimator.")
        has_classes = (search.task or task_of_scoring(search.scoring) or task_of(y)) == Classes.task
        self.classes = classes_of(self._y) if has_classes else None
        target = weighted_target(self._y, has_classes, built_in_weights("fit", params).get(SAMPLE_WEIGHT))
        self._frame = PlainFrame(searched_positions(table, self._names, [], self._kept))
        self.data = UserData(table, self._y, self._names, self._frame.fit_transform(table), target)

        default = "roc_auc_ovr" if target.score_columns > 1 else target.default_metric
        self.scorers = {name: check_scoring(scoring=one or default) for name, one in self._scorings.items()}
        metrics = {name: self._test_metric(name) for name in self.scorers}
        metric = metrics.pop(self.searched)
        scope = as_scope(search.cv, table, self._y, target, {"groups": groups}, self._seed)
        settings = self._settings(search.estimator or AUTO, search.param_distributions or {}, metric, calibrate="each")
        self.settings, problem = build_problem(settings, self.data.features, target, [scope], self._objects)
        self.problem = replace(problem, other_metrics={f"test_{name}": one for name, one in metrics.items()})

    def params_of(self, candidate: Candidate) -> dict[str, Any]:
        return {name: self._objects.get(value, value) for name, value in candidate.settings}

    def fit(self, candidate: Candidate) -> "BuiltInModel":
        model_type = BuiltInRegressor if self.classes is None else BuiltInClassifier
        model = model_type(self._search_for_refits(candidate), candidate.params)
        checked_table(model, self._table, reset=True)
        model.pipeline_ = self.fit_pipeline(candidate)
        return model

    @on_arrays
    def fit_pipeline(self, candidate: Candidate) -> Pipeline:
        labels = self._y if self.classes is None else self.classes
        with config_context(enable_metadata_routing=False):
            model = fit_model(self.problem, candidate, self._calibration(candidate), labels)
        chosen = self.data.chosen(self._mask_of(candidate))
        return Pipeline([("frame", self._frame.only(chosen)), *model.steps])

    def _search_for_refits(self, candidate: Candidate) -> Any:
        """With only the settings that bear on a candidate's fit, and none that holds for these rows alone."""
        search, cv = self._search, self._search.cv
        splits_any_rows = isinstance(cv, Integral) or (hasattr(cv, "split") and not isinstance(cv, PredefinedSplit))
        return type(search)(
            ",".join(self.problem.space.families) or self.settings.model,
            search.param_distributions,
            scoring=self._scorings[self.searched],
            cv=cv if splits_any_rows else None,
            random_state=self._seed,
            keep=self.data.chosen(self._mask_of(candidate)).tolist(),
            task=self.data.target.task,
            imputer=search.imputer,
            scaler=search.scaler,
            encoding=search.encoding,
        )

    def _calibration(self, candidate: Candidate) -> Calibration | None:
        target = self.data.target
        if not isinstance(target, Classes):
            return None
        outcome = Evaluator(self.problem).evaluate(Task(Purpose.CALIBRATE, 0, candidate.proposal))
        if outcome.out_of_fold is None:
            raise ValueError(f"The best candidate could not be refitted: {outcome.error}")
        return Calibration.fit(outcome.out_of_fold, target, self.problem.decision_rule)

    def _test_metric(self, name: str) -> Metric:
        scoring, target = self._scorings[name], self.data.target
        if scoring is None:
            return self._metric(target.default_metric)
        equivalent = equivalent_metric(None, scoring, target)
        return self._metric(equivalent or for_class_numbers(self.scorers[name], self.classes))


class BuiltInModel(BaseEstimator):
    """`best_estimator_` for our own models: the columns that `search` keeps, and a model with these `params`.

    Its `pipeline_` holds frozen parts, which a clone would not fit again, so `fit` builds a new one.
    """

    pipeline_: Pipeline

    def __init__(self, search: Any, params: dict[str, Any]) -> None:
        self.search, self.params = search, params

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """`groups` stay whole in the folds that calibrate it."""
        job = BuiltInJob(self.search, checked_table(self, X, reset=True), y, groups, {SAMPLE_WEIGHT: sample_weight})
        mask = np.isin(job.data.positions, self.search.keep)
        with without_autologging():
            self.pipeline_ = job.fit_pipeline(Candidate.of(mask, self.params))
        return self

    @on_arrays
    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.pipeline_.predict(X)


class BuiltInRegressor(RegressorMixin, BuiltInModel):
    pass


class BuiltInClassifier(ClassifierMixin, BuiltInModel):
    @property
    def classes_(self) -> np.ndarray:
        return self.pipeline_.classes_

    @on_arrays
    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.pipeline_.predict_proba(X)
