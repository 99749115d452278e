"""scikit-learn's `scoring` and `cv`, in the search's own terms."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from swarmsift.trainables.folds import TRAIN, Scope, Splitter, TooFewRowsError, as_splits
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.target import Target

FOLDS = 5
PLAIN_SCORES = {ClassifierMixin.score: "accuracy", RegressorMixin.score: "r2"}


def as_metric(estimator: Any, scoring: Any, target: Target) -> Any:
    """The name of one of our metrics, which are quicker, where that means the same. Else a scorer."""
    if isinstance(scoring, list | tuple | set | dict):
        raise ValueError("The search maximises one metric: give scoring as one name or one callable.")
    scoring = scoring or PLAIN_SCORES.get(getattr(type(estimator), "score", None))
    if scoring in METRICS and METRICS[scoring].equals_scorer(target):
        return scoring
    return check_scoring(estimator, scoring)


def as_scope(estimator: Any, cv: Any, X: Any, y: np.ndarray, target: Target, groups: Any, seed: int) -> Scope:
    """Without a `cv`, the folds of a study: shuffled, stratified, and drawn several times."""
    if cv is None:
        numbered = np.arange(len(y))
        if groups is not None:
            numbered, _ = pd.factorize(np.asarray(groups), use_na_sentinel=False)
        with suppress(TooFewRowsError):
            return Splitter(target, numbered).scopes(FOLDS, outer=0, seed=seed)[0]
    if groups is not None and (cv is None or isinstance(cv, int)):  # scikit-learn would ignore the groups, and leak.
        by_group = StratifiedGroupKFold if is_classifier(estimator) else GroupKFold
        cv = by_group(cv or FOLDS)
    splitter = check_cv(cv, y, classifier=is_classifier(estimator))
    rows = np.arange(len(y))
    pairs = [(rows[train], rows[test]) for train, test in splitter.split(X, y, groups)]
    if any(len(np.unique(side)) < len(side) for pair in pairs for side in pair):
        raise ValueError("cv repeats a row on one side of a split, which the search cannot do.")
    splits = as_splits(len(y), pairs)
    if not len(splits):
        raise ValueError("cv gave no splits. A generator is used up by one fit: pass a list to fit again.")
    return Scope(np.full(len(y), TRAIN, np.int8), splits[None])
