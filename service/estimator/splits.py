"""scikit-learn's `cv`, as the folds of a search."""

from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from swarmsift.trainables.folds import TRAIN, Scope, Splitter, TooFewRowsError, as_splits
from swarmsift.trainables.target import Classes, Target

FOLDS = 5


def as_scope(cv: Any, X: Any, y: np.ndarray, target: Target, arguments: dict[str, Any], seed: int) -> Scope:
    """Without a `cv`, the folds of a study: shuffled, stratified, and drawn several times.

    `arguments` are for the splitter's `split`.
    """
    rows, groups, has_classes = np.arange(len(y)), arguments["groups"], isinstance(target, Classes)
    if cv is None:
        numbered = rows if groups is None else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
        with suppress(TooFewRowsError):
            return Splitter(target, numbered).scopes(FOLDS, outer=0, seed=seed)[0]
    if groups is not None and (cv is None or isinstance(cv, Integral)):  # scikit-learn would ignore them, and leak.
        by_group = StratifiedGroupKFold if has_classes else GroupKFold
        cv = by_group(FOLDS if cv is None else cv)
    splitter = check_cv(cv, y, classifier=has_classes)
    pairs = [(rows[train], rows[test]) for train, test in splitter.split(X, y, **arguments)]
    if any(len(np.unique(side)) < len(side) for pair in pairs for side in pair):
        raise ValueError("cv repeats a row on one side of a split, which the search cannot do.")
    splits = as_splits(len(y), pairs)
    if not len(splits):
        raise ValueError("cv gave no splits. A generator is used up by one fit: pass a list to fit again.")
    return Scope(np.full(len(y), TRAIN, np.int8), splits[None])
