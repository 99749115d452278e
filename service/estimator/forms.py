"""Whether an estimator gets the chosen columns as they were given, or imputed, scaled and encoded."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from swarmsift.trainables.direct_model import DirectModel, Form
from swarmsift.trainables.per_column import is_from_scikit_learn
from swarmsift.trainables.target import Classes
from swarmsift.trainables.user_data import UserData, is_frame

TRIAL_ROWS = 300
# Trees need no scaling, and these have their own ways with gaps and categories.
BOOSTERS = ("lightgbm.", "xgboost.", "catboost.", "sklearn.ensemble._hist_gradient_boosting.")
PREPARING_STEPS = ("sklearn.preprocessing.", "sklearn.impute.", "sklearn.feature_extraction.")


def picks_columns(estimators: list[Any]) -> bool:
    return any(isinstance(part, ColumnTransformer) for part in parts_of(estimators))


def possible_forms(estimators: list[Any], data: UserData, prepare: bool | str, asks_to_prepare: bool) -> list[Form]:
    """The best first. `asks_to_prepare` says whether the user has chosen an imputer, a scaler or an encoding."""
    if prepare is False or (prepare == "auto" and picks_columns(estimators)):
        return [Form.AS_GIVEN]
    parts = list(parts_of(estimators))
    prepares_itself = any(map(_prepares_itself, parts))
    is_stock = all(map(is_from_scikit_learn, parts))
    must_prepare = prepare is True or asks_to_prepare
    if is_stock and not prepares_itself:
        # A step such as SelectKBest(chi2) or NMF refuses the negative numbers that scaling makes.
        has_steps = len(parts) > len(estimators)
        return [Form.PREPARED_FOLDS, Form.AS_GIVEN] if has_steps and not must_prepare else [Form.PREPARED_FOLDS]
    prepared = [Form.PREPARED_FRAME, Form.PREPARED_ARRAY] if is_frame(data.X) else [Form.PREPARED_ARRAY]
    if must_prepare:
        return prepared
    # An unknown model may need its numbers scaled. One that takes text or a sparse matrix sees to that itself.
    is_more_than_numbers = issparse(data.X) or not all(dtype.kind == "f" for dtype in data.features.dtypes)
    return [Form.AS_GIVEN, *prepared] if prepares_itself or is_more_than_numbers else [*prepared, Form.AS_GIVEN]


def first_that_works(forms: list[Form], model_of: Callable[[Form], DirectModel]) -> Form:
    """Each is tried on a few rows. If none works, the search with the first one reports why."""
    if len(forms) == 1:
        return forms[0]
    return next((form for form in forms if works(model_of(form))), forms[0])


def works(model: DirectModel) -> bool:
    data = model.data
    rows = _trial_rows(data)
    try:
        with warnings.catch_warnings(action="ignore"), config_context(**data.config):
            fitted = model.fit_rows({}, np.ones(data.features.shape[1], bool), rows, seed=0)
            if hasattr(fitted.estimator, "predict"):
                fitted.estimator.predict(fitted.training_table)
    except Exception:
        return False
    return True


def _trial_rows(data: UserData) -> np.ndarray:
    """Some at random, and a few more, so that every class and a gap of every column are among them."""
    counted = data.target.counted(np.arange(len(data.y)))
    at_random = np.random.default_rng(0).permutation(counted)[:TRIAL_ROWS]
    first_gaps = data.features.isna().to_numpy().argmax(axis=0)
    rows = [at_random, first_gaps]
    if isinstance(data.target, Classes):
        labels = data.target.labels[counted]
        rows += [counted[labels == label][:10] for label in data.target.classes]
    return np.unique(np.concatenate(rows))


def parts_of(estimators: list[Any]) -> Iterator[Any]:
    for estimator in estimators:
        yield estimator
        yield from (part for part in estimator.get_params().values() if hasattr(part, "fit"))


def _prepares_itself(part: Any) -> bool:
    if isinstance(part, Pipeline):
        steps = [step for _, step in part.steps[:-1] if hasattr(step, "transform")]
        return any(comes_from(step, PREPARING_STEPS) or not is_from_scikit_learn(step) for step in steps)
    if not hasattr(part, "__sklearn_tags__") or hasattr(part, "transform"):
        return False
    takes = get_tags(part).input_tags
    return comes_from(part, BOOSTERS) or takes.categorical or takes.positive_only


def comes_from(part: Any, modules: tuple[str, ...]) -> bool:
    return any(kind.__module__.startswith(modules) for kind in type(part).__mro__)
