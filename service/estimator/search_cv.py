"""`SiftSearchCV`: a hyperparameter search and a feature selector in one."""

import warnings
from collections.abc import Callable, Mapping
from copy import deepcopy
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, assert_all_finite, check_random_state, column_or_1d, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from swarmsift.delivery.fitting import fit_member
from swarmsift.environment import undisturbed
from swarmsift.errors import StudyError
from swarmsift.estimator.frames import PlainFrame, as_array
from swarmsift.estimator.scoring import as_metric, as_scope
from swarmsift.observer import Observer
from swarmsift.settings import Settings
from swarmsift.settings.objects import PythonObjects
from swarmsift.settings.tracking_uri import NO_TRACKING, resolve_uri
from swarmsift.study.journal import Entry
from swarmsift.trainables.metrics import Metric
from swarmsift.trainables.target import Classes, Quantity, Target
from swarmsift.workflow.context import Context
from swarmsift.workflow.in_memory import run_in_memory
from swarmsift.workflow.prices import read_prices
from swarmsift.workflow.problem import build_choice_plan, build_problem

PASSED_ON = (
    *("searcher", "budget", "patience", "time_limit", "constants", "min_features", "max_features", "max_cost"),
    *("imputer", "scaler", "encoding", "address", "experiment"),
)


class _NotesAsWarnings(Observer):
    def note(self, message: str) -> None:
        warnings.warn(message, stacklevel=2)


def _warn_of_undefined_folds(best: Entry, metric: Metric) -> None:
    scores = best.outcome.fold_scores or []
    if count := np.isnan(scores).sum():
        remedy = "leaves those out" if metric.needs_estimator else "is that of all the splits' test rows together"
        warnings.warn(f"The score is undefined in {count} of {len(scores)} splits, so it {remedy}.", stacklevel=3)


def _model_has(method: str) -> Callable[["SiftSearchCV"], bool]:
    return lambda self: self.refit and hasattr(getattr(self, "best_estimator_", self.estimator), method)


class SiftSearchCV(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    """Search feature subsets and an estimator's parameters together.

        search = SiftSearchCV(SVC(), {"C": loguniform(0.1, 100)}, scoring="roc_auc", random_state=0).fit(X, y)
        search.get_feature_names_out(), search.best_params_, search.predict(X_new)

    `X` may hold categories and gaps: each fold imputes, encodes and scales from its training rows.
    `best_score_` is optimistic. For an estimate on unseen rows, put the search in `cross_val_score`.

    Args:
        estimator: Any classifier or regressor. A plain `SVC` or `AdaBoostClassifier` runs on a compiled kernel.
        param_distributions: For each parameter, a SciPy distribution or a list.
        scoring, cv, refit, n_jobs, random_state: As in `RandomizedSearchCV`, with one metric.
        keep: Names or positions of columns that every subset must hold.
        address: A Ray cluster to run on: "auto", HOST:PORT, or "local" to start one.
        tracking_uri: An MLflow store, which gets the search once it has ended.
        The others are the study settings of the same names.
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any = None,
        *,
        searcher: str = "sift",
        budget: int = 300,
        scoring: Any = None,
        cv: Any = None,
        refit: bool = True,
        n_jobs: int | None = None,
        random_state: Any = None,
        keep: Any = None,
        min_features: int = 1,
        max_features: int | None = None,
        costs: Any = None,
        max_cost: float | None = None,
        patience: int | None = None,
        time_limit: float | str | None = None,
        constants: dict[str, Any] | None = None,
        imputer: str = "median",
        scaler: str = "standard",
        encoding: str = "one-hot",
        address: str | None = None,
        tracking_uri: str | None = None,
        experiment: str = "swarmsift",
    ) -> None:
        self.estimator, self.param_distributions = estimator, param_distributions
        self.searcher, self.budget, self.constants = searcher, budget, constants
        self.scoring, self.cv, self.refit, self.n_jobs, self.random_state = scoring, cv, refit, n_jobs, random_state
        self.keep, self.min_features, self.max_features = keep, min_features, max_features
        self.costs, self.max_cost, self.patience, self.time_limit = costs, max_cost, patience, time_limit
        self.imputer, self.scaler, self.encoding = imputer, scaler, encoding
        self.address, self.tracking_uri, self.experiment = address, tracking_uri, experiment

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        frame = PlainFrame()
        features = frame.fit(X).transform(X)
        validate_data(self, X, y, skip_check_array=True)
        y, target, classes = self._target(y)
        check_consistent_length(features, y, groups)
        seed, objects = self._seed(), PythonObjects()
        settings = self._settings(frame.names_, seed, target, objects)
        scope = as_scope(self.estimator, self.cv, X, y, target, groups, seed)
        settings, problem = build_problem(settings, features, target, [scope], objects, classes)
        plan = build_choice_plan(settings, classes)
        try:
            with undisturbed():
                study = run_in_memory(type(self).__name__, problem, plan, settings, Context(_NotesAsWarnings()))
        except StudyError as error:
            raise ValueError(str(error)) from None

        best, entries = study.best, list(study.entries())
        order = features.columns.get_indexer(frame.names_)
        self.n_splits_, self.scorer_ = scope.inner.shape[1], check_scoring(self.estimator, self.scoring)
        self.best_index_ = next(entry.position for entry in entries if entry.candidate == best.candidate)
        self.cv_results_ = self._results(entries, objects, order)
        self.best_score_, self.best_params_ = best.score, self.cv_results_["params"][self.best_index_]
        _warn_of_undefined_folds(entries[self.best_index_], problem.metric)
        self.support_ = best.candidate.mask(len(order))[order]
        if self.refit:
            (member,) = problem.members(best.candidate)
            fitted = fit_member(problem, member, best.candidate.feature_names(problem.space.features))
            self.best_estimator_ = Pipeline([("frame", frame), *fitted.steps])
        return self

    def transform(self, X: Any) -> Any:
        """The chosen columns, as they were given."""
        check_is_fitted(self)
        table = X if hasattr(X, "iloc") else as_array(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return _safe_indexing(table, self.support_, axis=1)

    @available_if(_model_has("predict"))
    def predict(self, X: Any) -> np.ndarray:
        return self._model().predict(X)

    @available_if(_model_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._model().predict_proba(X)

    @available_if(_model_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> np.ndarray:
        return self._model().predict_log_proba(X)

    @available_if(_model_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self._model().decision_function(X)

    @available_if(_model_has("predict"))
    def score(self, X: Any, y: Any) -> float:
        """By `scoring`, as the search was."""
        model = self._model()
        return self.scorer_(model[-1], model[:-1].transform(X), y)

    @property
    def classes_(self) -> np.ndarray:
        return self.best_estimator_.classes_

    def _model(self) -> Pipeline:
        check_is_fitted(self)
        return self.best_estimator_

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def _target(self, y: Any) -> tuple[np.ndarray, Target, np.ndarray | None]:
        """`y` as an array; as the search takes it; and the classes behind its numbers."""
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        if not is_classifier(self.estimator):
            return y, Quantity(y.astype(float)), None
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y has one class, and a classifier needs two or more.")
        return y, Classes.numbered(labels), classes

    def _seed(self) -> int:
        given = self.random_state
        return int(given if isinstance(given, Integral) else check_random_state(given).randint(2**31 - 1))

    def _settings(self, names: list[str], seed: int, target: Target, objects: PythonObjects) -> Settings:
        ranges = self.param_distributions or {}
        if isinstance(ranges, list) and len(ranges) == 1:
            ranges = ranges[0]
        if not isinstance(ranges, Mapping):
            raise ValueError("param_distributions must be one dict, of SciPy distributions or lists.")
        if callable(self.refit):
            raise ValueError("The searcher makes the choice, so refit must be True or False.")
        options = {name: getattr(self, name) for name in PASSED_ON} | {
            "data": "X",
            "calibrate": "winner",  # It delivers the estimator's own answers.
            "task": target.task,
            "model": self.estimator,
            "params": ranges,
            "metric": as_metric(self.estimator, self.scoring, target),
            "keep": self._kept(names),
            "costs": self.costs and read_prices(self.costs, names),
            "seed": seed,
            "outer": 0,
            "pack": "auto",
            "engine": "tune" if self.address else "inline",
            "workers": None if self.address and self.n_jobs in (None, -1) else effective_n_jobs(self.n_jobs),
            "tracking_uri": resolve_uri(self.tracking_uri or NO_TRACKING),
        }
        return Settings.of(objects.labelled(options))

    def _kept(self, names: list[str]) -> list[str]:
        keep = np.atleast_1d([] if self.keep is None else self.keep)
        try:
            return (np.array(names)[keep] if keep.dtype.kind in "biu" else keep).tolist()
        except IndexError as error:
            raise ValueError(f"keep does not fit the {len(names)} columns of X: {error}") from None

    def _results(self, entries: list[Entry], objects: PythonObjects, order: np.ndarray) -> dict[str, Any]:
        params = [{name: objects.get(value, value) for name, value in one.candidate.settings} for one in entries]
        folds = np.array([entry.outcome.fold_scores or [np.nan] * self.n_splits_ for entry in entries])
        means = np.array([entry.outcome.score for entry in entries])
        # The searcher's choice comes first, even where it passed over a slightly higher score.
        merit = np.where(np.arange(len(entries)) == self.best_index_, np.inf, np.nan_to_num(means, nan=-np.inf))
        support = np.array([entry.candidate.mask(len(order))[order] for entry in entries])
        return {
            "params": params,
            **{f"param_{name}": np.fromiter((one[name] for one in params), object) for name in params[0]},
            "support": list(support),
            "n_features": support.sum(axis=1),
            **{f"split{number}_test_score": scores for number, scores in enumerate(folds.T)},
            "mean_test_score": means,
            "std_test_score": folds.std(axis=1),
            "rank_test_score": rankdata(-merit, method="min").astype(np.int32),
            "mean_fit_time": np.array([entry.outcome.seconds for entry in entries]) / self.n_splits_,
        }

    def __sklearn_tags__(self) -> Tags:
        tags, own = super().__sklearn_tags__(), deepcopy(get_tags(self.estimator))
        tags.estimator_type = own.estimator_type
        tags.classifier_tags, tags.regressor_tags = own.classifier_tags, own.regressor_tags
        if tags.classifier_tags:
            tags.classifier_tags.multi_label = False
        tags.target_tags.required = tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
