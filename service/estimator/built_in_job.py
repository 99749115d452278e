"""A search of our own models, as a study's. It delivers a calibrated model with its threshold."""

from dataclasses import replace
from typing import Any

from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline

from swarmsift.delivery.fitting import fit_model
from swarmsift.estimator.columns import searched_positions
from swarmsift.estimator.frames import PlainFrame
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

    def fit(self, candidate: Candidate) -> Pipeline:
        with config_context(transform_output="default", enable_metadata_routing=False):
            labels = self._y if self.classes is None else self.classes
            model = fit_model(self.problem, candidate, self._calibration(candidate), labels)
        _keep_to_arrays(model)
        return Pipeline([("frame", self._frame.only(self.data.chosen(self._mask_of(candidate)))), *model.steps])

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
        return self._metric(
            equivalent_metric(None, scoring, target) or for_class_numbers(self.scorers[name], self.classes)
        )


def _keep_to_arrays(part: Any) -> None:
    """The model's steps were fitted on each other's arrays, and must give those whatever `transform_output` is."""
    if isinstance(part, BaseEstimator):
        if hasattr(part, "set_output"):
            part.set_output(transform="default")
        part = list(vars(part).values())
    if isinstance(part, list | tuple):
        for inner in part:
            _keep_to_arrays(inner)
