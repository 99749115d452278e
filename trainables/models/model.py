"""What a model has to offer the search."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from swarmsift.spaces import Choice, Parameter, Range, Value
from swarmsift.trainables.models.sample_weight import fit_weighted, weight_keywords
from swarmsift.trainables.preparation import ColumnKind, Preparation
from swarmsift.trainables.target import Classes, Target

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from swarmsift.trainables.fits import Fit
    from swarmsift.trainables.prepared_fold import PreparedFold

Params = dict[str, Value]
CLASSIFIERS: dict[str, Model] = {}
REGRESSORS: dict[str, Model] = {}
# For a model that a few far values would sway.
BELL_SHAPED = Preparation(scaler="normal-scores", encoding="mixed", gaps="mark")


def models_for(target: Target) -> dict[str, Model]:
    """The built-in models that can predict it, by name."""
    return CLASSIFIERS if isinstance(target, Classes) else REGRESSORS


class Model(ABC):
    """A scikit-learn estimator and its default ranges. To add one, subclass this with a name:

    class ExtraTrees(Model, classifier="extra-trees"):
        def parameters(self, n_features, max_size):
            return {"min_samples_leaf": Range(1, 20, log=True, integer=True)}

        def estimator(self, params, n_rows, seed):
            return ExtraTreesClassifier(**params, random_state=seed)
    """

    # Whether `decide` runs on a kernel. Its labels then come from `labels_of`, and no estimator is fitted.
    is_compiled: ClassVar[bool] = False
    # What it prefers wherever a study's preparation says "auto".
    preparation: ClassVar[Preparation] = Preparation(encoding="mixed", gaps="mark")
    # Ranges that are divided by the subset's size. They take the place of those in `parameters` wherever the searcher
    # knows that size.
    per_feature_ranges: ClassVar[dict[str, Range]] = {}
    # Whether it needs balanced class weights to notice a rare class.
    needs_balance: ClassVar[bool] = False
    # The parameter that `decide_staged` counts up to.
    staged_parameter: ClassVar[str] = ""
    complexity: ClassVar[float] = 0.8  # As a `Family` has it.
    # For a model that does not work from prepared folds alone, what fits it on a fold in place of `Fit`.
    fit_type: ClassVar[type[Fit] | None] = None
    # Whether a candidate's error ends the search, with its traceback.
    raises_failures: bool = False

    def __init_subclass__(cls, classifier: str = "", regressor: str = "") -> None:
        for registry, names in ((CLASSIFIERS, classifier), (REGRESSORS, regressor)):
            registry.update({name: cls() for name in names.split()})

    @abstractmethod
    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        """The default ranges, under scikit-learn's names, for subsets of up to `max_size` features."""

    @abstractmethod
    def estimator(self, params: Params, n_rows: int, seed: int) -> BaseEstimator:
        """The stock scikit-learn model that is delivered, not yet fitted."""

    @property
    def takes_weights(self) -> bool:
        """Whether it can be fitted with row weights. If not, `fit` raises when it is given any."""
        return bool(weight_keywords(self.estimator({}, 1, 0)))

    def for_long_table(self, n_rows: int) -> dict[str, Parameter]:
        """What takes the place of `parameters` and `fixed_for` where candidates race on samples."""
        return {}

    def fixed_for(self, target: Target) -> dict[str, Choice]:
        """Values that suit this kind of target. They hold unless a study gives its own."""
        return {}

    def settable(self) -> list[str]:
        """The parameters that a study may search or fix."""
        from sklearn.utils.validation import has_fit_parameter

        estimator = self.estimator({}, 1, 0)
        weighted = ["class_weight"] if has_fit_parameter(estimator, "sample_weight") else []
        return [name for name in estimator.get_params() if name != "random_state"] + weighted

    def fit_seconds(self, n_rows: int, n_columns: int) -> float:
        """Roughly how long one fit takes, if that grows faster than the table."""
        return 0.0

    def check(self, name: str, value: Value) -> None:
        """Raise a ValueError or a TypeError if the parameter cannot have this value."""
        if name == "class_weight":
            if value not in (None, "balanced"):
                raise ValueError(f'{value!r} is neither "None" nor "balanced".')
            return
        check_constraints(self.estimator({name: value}, 10**6, 0))

    def fit(
        self,
        params: Params,
        table: np.ndarray,
        labels: np.ndarray,
        seed: int,
        categorical: Sequence[int] = (),
        weights: np.ndarray | None = None,
    ) -> BaseEstimator:
        """`class_weight` joins the rows' `weights` as sample weights, which more estimators take.

        The `categorical` columns hold codes. Only a model that prefers the "native" encoding gets any.
        """
        estimator = self.estimator(without_class_weight(params), len(labels), seed)
        return fit_weighted(estimator, table, labels, sample_weights(params, labels, weights))

    def index(self, fold: PreparedFold) -> tuple[np.ndarray, ...]:
        """Work that all candidates share on this fold. It is done once and handed to `decide`."""
        return ()

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        """Fit on the fold's training rows, and return the `response_method` on its test rows.

        The result has the training target's `score_columns`.
        """
        return scores_of(*self.fit_fold(fold, columns, params), fold.target)

    def decide_staged(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        """As `decide`, for each value of the `staged_parameter` from 1 up to that in `params`."""
        raise NotImplementedError

    def labels_of(self, scores: np.ndarray, params: Params) -> np.ndarray:
        """For a compiled classifier: the classes that its estimator would predict, from the scores of `decide`."""
        return labels_by_score(scores)

    def fit_fold(self, fold: PreparedFold, columns: np.ndarray, params: Params) -> tuple[BaseEstimator, np.ndarray]:
        """The fitted estimator, and the test rows as it takes them."""
        train, test = (fold.restored(table, columns) for table in (fold.train, fold.test))
        categorical = np.flatnonzero(fold.column_kind[columns] == ColumnKind.CODE).tolist()
        labels = self.own_labels(fold.target.table_labels)
        return self.fit(params, train, labels, fold.seed, categorical, fold.target.weights), test

    def own_labels(self, labels: np.ndarray) -> np.ndarray:
        """Class numbers as the estimator and a scorer see them."""
        return labels


class CompiledModel(Model):
    """A model whose `decide` runs on a kernel. Only the parameters that the kernel reproduces can be set."""

    is_compiled = True

    def settable(self) -> list[str]:
        return [*self.parameters(1, 1), "class_weight"]


def labels_by_score(scores: np.ndarray) -> np.ndarray:
    return scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] > 0).astype(int)


def check_constraints(estimator: BaseEstimator) -> None:
    """By scikit-learn's private check, since the public one is `fit`, which needs data that suit the values."""
    for part in (estimator, *estimator.get_params().values()):
        if hasattr(part, "_parameter_constraints"):
            part._validate_params()


def without_class_weight(params: Params) -> Params:
    return {name: value for name, value in params.items() if name != "class_weight"}


def sample_weights(params: Params, labels: np.ndarray, weights: np.ndarray | None) -> np.ndarray | None:
    """The rows' own weights. Balancing gives each class the same share of their total."""
    if params.get("class_weight") is None:
        return None if weights is None else np.asarray(weights, float)
    classes = np.unique(labels, return_inverse=True)[1]
    totals = np.bincount(classes, weights)
    balancing = totals.sum() / (len(totals) * totals[classes])
    return balancing if weights is None else balancing * weights


def scores_of(estimator: BaseEstimator, table: Any, trained_on: Target) -> np.ndarray:
    """By its `response_method`, with the target's `score_columns`."""
    scores = np.asarray(getattr(estimator, response_method(estimator))(table))
    return scores.reshape(len(scores), -1)[:, -trained_on.score_columns :]


def response_method(estimator: BaseEstimator) -> str:
    """The method that ranks rows, in the order in which scikit-learn's scorers look for it."""
    return next(name for name in ("decision_function", "predict_proba", "predict") if hasattr(estimator, name))
