"""A search of the user's own estimator. It delivers that estimator's own answers, with no calibration."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from swarmsift.estimator.best_pipeline import BestPipeline
from swarmsift.estimator.columns import searched_positions
from swarmsift.estimator.forms import first_that_works, picks_columns, possible_forms, works
from swarmsift.estimator.frames import ChosenColumns, PlainFrame, frame_for_ranking
from swarmsift.estimator.grids import Grid, as_grids, unambiguous, without_invalid_values
from swarmsift.estimator.job import Job
from swarmsift.estimator.pandas_only import (
    STEP,
    ToPandas,
    has_lightgbm,
    has_steps,
    to_pandas,
    with_pandas_step,
    with_pandas_validation,
)
from swarmsift.estimator.routing import route_fit
from swarmsift.estimator.scoring import equivalent_metric
from swarmsift.estimator.splits import as_scope
from swarmsift.estimator.targets import classes_of, estimator_has_classes, weighted_target
from swarmsift.settings import PreparationSettings, Settings
from swarmsift.spaces import Candidate, Family, Parameter, SearchSpace, qualified, stated_params
from swarmsift.trainables.direct_fit import DirectMetric
from swarmsift.trainables.direct_model import DirectModel, Form
from swarmsift.trainables.metrics import Metric
from swarmsift.trainables.models import Model
from swarmsift.trainables.models.sample_weight import SAMPLE_WEIGHT
from swarmsift.trainables.preparation import Preparation
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.user_data import UserData
from swarmsift.workflow.problem import build_problem


class EstimatorJob(Job):
    def __init__(self, search: Any, table: Any, y: Any, groups: Any, params: dict[str, Any]) -> None:
        super().__init__(search, table, y, groups)
        grids = as_grids(search.estimator, search.param_distributions, self._seed)
        if search.error_score != "raise":
            grids = [without_invalid_values(grid) for grid in grids]
        self._as_pandas = False
        if has_lightgbm(grids):
            params = with_pandas_validation(params)
            if has_steps(grids):
                grids = [with_pandas_step(grid, table) for grid in grids]
            else:
                self._as_pandas = hasattr(table, "to_pandas")

        self._estimator = grids[0].estimator
        if get_tags(self._estimator).input_tags.pairwise:
            raise ValueError("A precomputed kernel or distance has no columns to choose from. Pass the table itself.")
        has_classes = estimator_has_classes(self._estimator, self._y)
        self.classes = classes_of(self._y) if has_classes else None
        self.scorers = {name: check_scoring(self._estimator, one) for name, one in self._scorings.items()}
        self._arguments = route_fit(search, self.scorers, groups, params)

        target = weighted_target(self._y, has_classes, self._arguments.fit.get(SAMPLE_WEIGHT))
        keeps_index = hasattr(y, "iloc") and y.shape == self._y.shape
        given_y = y if keeps_index else self._y
        given_table = to_pandas(table) if self._as_pandas else table
        self._cannot_prepare: ValueError | None = None
        self.data = UserData(given_table, given_y, self._names, self._features(grids), target, self._arguments.fit)

        self._models: dict[str | None, DirectModel] = {}  # By family. A lone dict of parameters has none.
        self.settings, self.problem = self._build_problem(grids)
        space = self.problem.space
        always_chosen = space.kept | (space.min_size == space.n_features)
        for model in self._models.values():
            model.check_settings(always_chosen)

    def params_of(self, candidate: Candidate) -> dict[str, Any]:
        return self._model_of(candidate).values(self._own_params(candidate))

    def fit(self, candidate: Candidate) -> Pipeline:
        mask, rows = self._mask_of(candidate), np.arange(len(self._y))
        model = copy(self._model_of(candidate))
        model.copies_callbacks = False  # This fit runs alone, and the user's callbacks may keep a record of it.
        fitted = model.fit_rows(self._own_params(candidate), mask, rows, self.problem.seed_of(0))
        chosen = self.data.chosen(mask)
        if fitted.preparer is None:
            steps = [("columns", ChosenColumns(chosen).fit(self._table))]
            if self._as_pandas:
                steps.append((STEP, ToPandas().fit(fitted.training_table)))
        else:
            steps = [("frame", self._frame.only(chosen)), ("prepare", fitted.preparer)]
        return BestPipeline([*steps, ("model", fitted.estimator)])

    def _build_problem(self, grids: list[Grid]) -> tuple[Settings, Problem]:
        features, target = self.data.features, self.data.target
        metric, other_metrics = self._metrics()
        needs_estimator = any(isinstance(one, DirectMetric) for one in [metric, *other_metrics.values()])
        may_compile = not needs_estimator and self._arguments.fit.keys() <= {SAMPLE_WEIGHT}
        scope = as_scope(self._search.cv, self._table, self._y, target, self._arguments.split, self._seed)
        built = {}
        for number, grid in enumerate(grids, start=1):
            family = f"dict {number}" if len(grids) > 1 else None
            model = self._models[family] = self._model(grid, may_compile)
            ranges = {name: unambiguous(values, self._objects) for name, values in grid.ranges.items()}
            settings = self._settings(model, ranges, metric, calibrate="winner")
            built[family] = build_problem(settings, features, target, [scope], self._objects, self.classes)
        settings, problem = _as_families(built) if len(grids) > 1 else built[None]
        return settings, replace(problem, metric=metric, other_metrics=other_metrics)

    def _model_of(self, candidate: Candidate) -> DirectModel:
        return self._models[self.problem.space.family_of(candidate)]

    def _own_params(self, candidate: Candidate) -> dict[str, Any]:
        return stated_params(candidate.params) if self.problem.space.families else candidate.params

    def _features(self, grids: list[Grid]) -> pd.DataFrame:
        prepare, variants = self._search.prepare, [grid.variants() for grid in grids]
        if prepare is True and any(map(picks_columns, variants)):
            raise ValueError("A ColumnTransformer needs the columns as they were given, so prepare cannot be True.")
        estimators = [estimator for own in variants for estimator in own]
        positions = searched_positions(self._table, self._names, estimators, self._kept)
        self._frame = PlainFrame(positions)
        try:
            return self._frame.fit_transform(self._table)
        except ValueError as error:
            self._cannot_prepare = error  # The estimator may still be able to read them as they are.
            return frame_for_ranking(self._table, positions)

    def _model(self, grid: Grid, may_compile: bool) -> DirectModel:
        search = self._search
        given = {name: getattr(search, name) for name in ("imputer", "scaler", "encoding")}
        preparation = Preparation(**PreparationSettings.of(given).preparation).completed_by(DirectModel.preparation)
        asks_to_prepare = preparation not in (DirectModel.preparation, replace(DirectModel.preparation, scaler="none"))

        def model_of(form: Form) -> DirectModel:
            return DirectModel(
                grid.estimator,
                self._objects,
                self.classes,
                data=self.data,
                form=form,
                preparation=preparation,
                searched=list(grid.ranges),
                may_compile=may_compile,
                raises_failures=search.error_score == "raise" and not search.address,
                copies_callbacks=effective_n_jobs(search.n_jobs) > 1,
            )

        forms = possible_forms(grid.variants(), self.data, search.prepare, asks_to_prepare)
        if self._cannot_prepare is None or forms == [Form.AS_GIVEN]:
            return model_of(first_that_works(forms, model_of))
        if Form.AS_GIVEN in forms and works(model_of(Form.AS_GIVEN)):
            return model_of(Form.AS_GIVEN)
        raise self._cannot_prepare

    def _metrics(self) -> tuple[Metric, dict[str, Metric]]:
        """The one that is maximised, and the others by their keys in `cv_results_`."""
        others = {f"test_{name}": self._test_metric(name) for name in self.scorers if name != self.searched}
        if self._search.return_train_score:
            others |= {f"train_{name}": self._direct_metric(name, on_training_rows=True) for name in self.scorers}
        return self._test_metric(self.searched), others

    def _test_metric(self, name: str) -> Metric:
        """Where it judges only answers, and weighs rows as the fit does, it can be pooled over splits or compiled."""
        arguments, fit_weights = self._arguments.score[name], self._arguments.fit.get(SAMPLE_WEIGHT)
        weighs_as_the_fit = arguments.keys() <= {SAMPLE_WEIGHT} and arguments.get(SAMPLE_WEIGHT) is fit_weights
        if self._has_plain_target and weighs_as_the_fit:
            equivalent = equivalent_metric(self._estimator, self._scorings[name], self.data.target)
            metric = self._metric(equivalent or self.scorers[name])
            if not metric.needs_estimator:
                return metric
        return self._direct_metric(name)

    def _direct_metric(self, name: str, on_training_rows: bool = False) -> Metric:
        refit = self._search.refit
        return DirectMetric.like(
            self._metric(self.scorers[name]),
            arguments=self._arguments.score[name],
            on_training_rows=on_training_rows,
            key=refit if isinstance(refit, str) else None,
            is_strict=self._has_plain_target,
        )

    @property
    def _has_plain_target(self) -> bool:
        return self._y.ndim == 1 and (is_classifier(self._estimator) or is_regressor(self._estimator))


def _as_families(built: dict[Any, tuple[Settings, Problem]]) -> tuple[Settings, Problem]:
    """One search of several dicts of parameters. Each is a family, as each of our own models is."""
    models: dict[str, Model] = {}
    parameters: dict[str, Parameter] = {}
    ranges: dict[str, Any] = {}
    for family, (settings, problem) in built.items():
        (models[family],) = problem.models.values()
        parameters |= {qualified(family, name): one for name, one in problem.space.parameters.items()}
        ranges |= {qualified(family, name): one for name, one in settings.params.items()}
    space = SearchSpace(
        problem.space.features,
        parameters,
        keep=settings.keep,
        min_features=settings.min_features,
        max_features=settings.max_features,
        costs=problem.space.costs,
        max_cost=settings.max_cost,
        partitions=problem.space.partitions,
        families={family: Family((family,)) for family in built},
    )
    return settings.changed(params=ranges), replace(problem, models=models, space=space)
