"""`SiftSearchCV`: a hyperparameter search and a feature selector in one."""

import re
import time
from collections.abc import Callable, Mapping
from copy import deepcopy
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.callback import CallbackSupportMixin, with_callbacks
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import check_scoring
from sklearn.utils import ClassifierTags, RegressorTags, Tags, get_tags
from sklearn.utils._param_validation import HasMethods, StrOptions
from sklearn.utils._repr_html.estimator import _VisualBlock
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from swarmsift.environment import undisturbed
from swarmsift.errors import InputError, StudyError
from swarmsift.estimator.built_in_job import BuiltInJob
from swarmsift.estimator.estimator_job import EstimatorJob
from swarmsift.estimator.frames import checked_table
from swarmsift.estimator.job import Job
from swarmsift.estimator.progress import Reporter
from swarmsift.estimator.results import Results
from swarmsift.estimator.routing import built_in_request, built_in_weights, route_score, router_of
from swarmsift.estimator.scoring import SCORE, is_several, scorings_by_name
from swarmsift.estimator.targets import task_of_scoring
from swarmsift.study.study import Study
from swarmsift.trainables.models.sample_weight import SAMPLE_WEIGHT
from swarmsift.trainables.target import Classes, Quantity
from swarmsift.trainables.user_data import take_columns
from swarmsift.workflow.autolog import without_autologging
from swarmsift.workflow.context import Context
from swarmsift.workflow.in_memory import run_in_memory
from swarmsift.workflow.problem import build_choice_plan


def _refits(search: "SiftSearchCV") -> bool:
    if not search.refit:
        raise AttributeError("With refit=False there is no model. Fit one with `best_params_` and `support_`.")
    return True


def _model_has(method: str) -> Callable[["SiftSearchCV"], bool]:
    def check(search: "SiftSearchCV") -> bool:
        _refits(search)
        if hasattr(search, "best_estimator_"):
            return hasattr(search.best_estimator_, method)
        if not search._is_built_in:
            return hasattr(search.estimator, method)
        return method == "predict" or (method == "predict_proba" and is_classifier(search))

    return check


class SiftSearchCV(SelectorMixin, MetaEstimatorMixin, CallbackSupportMixin, BaseEstimator):
    """Search feature subsets and an estimator's parameters together.

    `X` may be an array, a sparse matrix or a frame, with categories and gaps.

    Example:
        >>> search = SiftSearchCV(SVC(), {"C": loguniform(0.1, 100)}, scoring="roc_auc", random_state=0).fit(X, y)
        >>> search.get_feature_names_out(), search.best_params_, search.predict(X_new)

    Args:
        estimator: Any classifier, regressor or pipeline. By default our own models, as with `--model auto`, or those
            that a string names.
        param_distributions: For each parameter, a SciPy distribution or a list. Or a list of such dicts.
        searcher: The search method: sift, pso, ga, goa, tpe, random, l1 or correlation.
        budget: How many candidates to propose.
        n_iter: Takes the place of `budget`, under `RandomizedSearchCV`'s name for it.
        scoring: A name or a callable, or several in a list or a dict. By default the estimator's own `score` or,
            without an estimator, AUC or R².
        cv: A number of folds, a splitter or a list of splits. By default, five shuffled folds. A number or the default
            keeps groups whole.
        refit: Whether to fit the best candidate on all the rows. Of several metrics, the name of the one to maximise,
            which is otherwise the first. A callable gets `cv_results_`, and returns the row to refit.
        n_jobs: How many threads evaluate candidates. -1 is one for each CPU.
        random_state: Decides the folds, the search, and each `random_state` that the estimator leaves open.
        verbose: Above 0, print the progress.
        pre_dispatch: Has no effect, since threads share one copy of `X`.
        error_score: What `cv_results_` shows for a candidate that failed. With "raise", `fit` raises its error.
        return_train_score: Whether `cv_results_` has the scores on the training rows too.
        keep: Names, positions or a mask of the columns that every subset must hold.
        min_features: The fewest columns to choose.
        max_features: The most columns to choose.
        costs: The columns' prices, as a dict, a Series or a file.
        max_cost: The most that the chosen columns may cost.
        patience: Stop after this many candidates without a better score.
        time_limit: Finish with the best so far after about this long: seconds, or text such as "10m".
        constants: The searcher's own settings, such as `{"population": 30}`.
        task: "classification" or "regression", for our own models. By default, as `scoring` or `y` shows.
        prepare: Whether the estimator gets the chosen columns imputed, scaled and encoded, or as they were given.
            "auto" passes them as given to one that sees to that itself, such as a pipeline or LightGBM.
        imputer: What fills a number's gaps: median, mean or mode.
        scaler: How numbers are scaled: standard, normal-scores, min-max, none or auto.
        encoding: How categories become numbers: one-hot, mixed, ordinal or auto.
        address: A Ray cluster to run on: "auto", HOST:PORT, or "local" to start one.
        tracking_uri: An MLflow store, which gets the search once it has ended.
        experiment: The MLflow experiment.

    Attributes:
        support_: A mask of the chosen columns.
        n_features_: Their number.
        best_params_: The chosen parameters.
        best_estimator_: The chosen model, fitted on all the rows. It takes all of `X`.
        best_score_: The chosen candidate's score. It is optimistic: for an estimate on unseen rows, put the search in
            `cross_val_score`.
        best_index_: Its row in `cv_results_`.
        cv_results_: As in `RandomizedSearchCV`, with each candidate's `support` and `n_features`.
        scorer_: The scorer, or a dict of them.
        n_splits_: The number of splits.
        refit_time_: The seconds that the last fit took.
        multimetric_: Whether there are several metrics.
        classes_: A classifier's labels.
        n_features_in_: The number of columns of `X`.
        feature_names_in_: Their names, if `X` had any.
    """

    __metadata_request__fit: ClassVar = {"groups": True}
    # The others are checked as a study's settings are.
    _parameter_constraints: ClassVar = {
        "estimator": [HasMethods(["fit", "get_params"]), str, None],
        "scoring": [str, callable, list, tuple, set, dict, None],
        "refit": ["boolean", str, callable],
        "verbose": ["verbose"],
        "error_score": [StrOptions({"raise"}), Real],
        "return_train_score": ["boolean"],
        "prepare": [StrOptions({"auto"}), bool],
        "task": [StrOptions({Classes.task, Quantity.task}), None],
    }

    def __init__(
        self,
        estimator: Any = None,
        param_distributions: Any = None,
        *,
        searcher: str = "sift",
        budget: int = 300,
        n_iter: int | None = None,
        scoring: Any = None,
        cv: Any = None,
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        keep: Any = None,
        min_features: int = 1,
        max_features: int | None = None,
        costs: Any = None,
        max_cost: float | None = None,
        patience: int | None = None,
        time_limit: float | str | None = None,
        constants: dict[str, Any] | None = None,
        task: str | None = None,
        prepare: bool | str = "auto",
        imputer: str = "median",
        scaler: str = "auto",
        encoding: str = "auto",
        address: str | None = None,
        tracking_uri: str | None = None,
        experiment: str = "swarmsift",
    ) -> None:
        self.estimator, self.param_distributions, self.task = estimator, param_distributions, task
        self.searcher, self.budget, self.n_iter, self.constants = searcher, budget, n_iter, constants
        self.scoring, self.cv, self.refit, self.n_jobs, self.random_state = scoring, cv, refit, n_jobs, random_state
        self.verbose, self.pre_dispatch = verbose, pre_dispatch
        self.error_score, self.return_train_score = error_score, return_train_score
        self.keep, self.min_features, self.max_features = keep, min_features, max_features
        self.costs, self.max_cost, self.patience, self.time_limit = costs, max_cost, patience, time_limit
        self.prepare, self.imputer, self.scaler, self.encoding = prepare, imputer, scaler, encoding
        self.address, self.tracking_uri, self.experiment = address, tracking_uri, experiment

    @with_callbacks
    def fit(self, X: Any, y: Any = None, groups: Any = None, **params: Any) -> Self:
        """Search, and fit the best candidate on all the rows.

        Args:
            X: An array, a sparse matrix, or a frame of pandas, Polars or Arrow.
            y: The target.
            groups: For each row, its subject. One subject's rows stay in one fold.
            **params: Such as `sample_weight`. They reach the estimator and the scorers as in scikit-learn's searches.
        """
        self._validate_params()
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # An earlier fit may have had results that this one lacks.
        reporter = Reporter(self, X, y, params.get(SAMPLE_WEIGHT))
        with without_autologging(), reporter.task("fit", subtasks=2 if self.refit else 1):
            job = self._job(X, y, groups, params)
            with reporter.task("search", subtasks=job.settings.budget):
                study = self._run(job, reporter)
            entries = list(study.entries())
            self._keep_results(job, Results(job, entries, study.best.candidate, self.refit))
            if self.refit:
                with reporter.task("refit"):
                    started = time.perf_counter()
                    self.best_estimator_ = job.fit(entries[self.best_index_].candidate)
                    self.refit_time_ = time.perf_counter() - started
            self.support_ = self.cv_results_["support"][self.best_index_]  # Last, since it says that this is fitted.
        return self

    def transform(self, X: Any) -> Any:
        """The chosen columns, as they were given."""
        positions = self.get_support(indices=True)
        return take_columns(checked_table(self, X), positions)

    @available_if(_model_has("predict"))
    def predict(self, X: Any) -> np.ndarray:
        """The best model's predictions, from all the columns of `X`."""
        return self._model().predict(X)

    @available_if(_model_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """The best model's probabilities, with a column for each of `classes_`."""
        return self._model().predict_proba(X)

    @available_if(_model_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithms of the best model's probabilities."""
        return self._model().predict_log_proba(X)

    @available_if(_model_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """The best model's decision values."""
        return self._model().decision_function(X)

    @available_if(_model_has("score_samples"))
    def score_samples(self, X: Any) -> np.ndarray:
        """The best model's score of each row."""
        return self._model().score_samples(X)

    @available_if(_refits)
    def score(self, X: Any, y: Any, **params: Any) -> float:
        """The best model's score on these rows, by the metric that the search maximised."""
        model = self._model()
        if isinstance(self.scorer_, dict):
            name, scorer = self._searched_metric, self.scorer_[self._searched_metric]
        else:
            name, scorer = SCORE, self.scorer_
        if self._is_built_in:
            score = scorer(model, X, y, **built_in_weights("score", params))
        else:
            score = scorer(model[-1], model[:-1].transform(X), y, **route_score(self, name, params))
        return score[self._searched_metric] if isinstance(score, Mapping) else score

    @property
    def classes_(self) -> np.ndarray:
        return self.best_estimator_.classes_

    def get_metadata_routing(self) -> Any:
        if self._is_built_in:
            return built_in_request(self)
        scorings = scorings_by_name(self.scoring)
        return router_of(self, {name: check_scoring(self.estimator, one) for name, one in scorings.items()})

    @property
    def _is_built_in(self) -> bool:
        return self.estimator is None or isinstance(self.estimator, str)

    def _known_task(self) -> str | None:
        return getattr(self, "_fitted_task", None) or self.task or task_of_scoring(self.scoring)

    def _job(self, X: Any, y: Any, groups: Any, params: dict[str, Any]) -> Job:
        job_type = BuiltInJob if self._is_built_in else EstimatorJob
        try:
            return job_type(self, checked_table(self, X, reset=True), y, groups, params)
        except InputError as error:
            raise InputError(self._with_own_names(str(error))) from None

    def _with_own_names(self, message: str) -> str:
        """A study's messages name the command line's options."""
        for name in self.get_params(deep=False):
            message = re.sub(rf"(?<!\S)--{name.replace('_', '-')}(?![\w-])", name, message)
        return message

    def _keep_results(self, job: Job, results: Results) -> None:
        results.report_failures(self.error_score)
        results.warn_of_untried()
        self.cv_results_ = results.table(self.error_score)
        self.best_index_ = results.best_index(self.cv_results_)
        results.warn_of_undefined_splits(self.best_index_)
        self.n_splits_, self.multimetric_ = results.n_splits, results.has_several
        self.scorer_ = job.scorers if is_several(self.scoring) else job.scorers[SCORE]
        self._searched_metric, self._fitted_task = results.searched, job.data.target.task
        self.best_params_ = self.cv_results_["params"][self.best_index_]
        self.n_features_ = int(self.cv_results_["n_features"][self.best_index_])
        if not callable(self.refit):
            self.best_score_ = self.cv_results_[f"mean_test_{results.searched}"][self.best_index_]

    def _run(self, job: Job, reporter: Reporter) -> Study:
        plan, context = build_choice_plan(job.settings, job.classes), Context(reporter)
        try:
            with undisturbed():
                return run_in_memory(type(self).__name__, job.problem, plan, job.settings, context)
        except StudyError as error:
            raise ValueError(str(error)) from None

    def _model(self) -> Any:
        check_is_fitted(self)
        return self.best_estimator_

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def _sk_visual_block_(self) -> _VisualBlock:
        """A notebook's diagram shows the model that won, as that of scikit-learn's searches does."""
        name = "best_estimator_" if hasattr(self, "best_estimator_") else "estimator"
        model = getattr(self, name)
        return _VisualBlock("parallel", [model], names=[name], name_details=[str(model)])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if not self._is_built_in:
            own = deepcopy(get_tags(self.estimator))
            tags.estimator_type = own.estimator_type
            tags.classifier_tags, tags.regressor_tags = own.classifier_tags, own.regressor_tags
        elif self._known_task() == Quantity.task:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        else:  # Until it has seen y, it has to guess. As a regressor it would get folds that may lack a class.
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
