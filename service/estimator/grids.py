"""scikit-learn's `param_distributions`: one dict or several, each with the estimator that it is for."""

import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.utils._param_validation import InvalidParameterError

from swarmsift.settings.objects import NONE, PythonObjects
from swarmsift.trainables.metrics import OBJECT_PREFIX
from swarmsift.trainables.models.model import check_constraints

DRAWS = 200
CATBOOST_COLUMNS = {"cat_features", "text_features", "embedding_features", "ignored_features"}


class Grid(NamedTuple):
    estimator: Any  # With the first choice of each step that is searched, whose parameters may be searched too.
    ranges: dict[str, Any]

    def variants(self) -> list[Any]:
        """The estimator, and the same with each listed value that may be a step."""
        variants = [self.estimator]
        for name, values in self.ranges.items():
            if not isinstance(values, list):
                continue
            for step in filter(_is_step, values):
                with suppress(ValueError):  # An unknown name is refused later, with the nearest known one.
                    variants.append(clone(self.estimator).set_params(**{name: clone(step, safe=False)}))
        return variants


def _is_step(value: Any) -> bool:
    return hasattr(value, "fit") or (isinstance(value, str) and value in ("drop", "passthrough"))


def as_grids(estimator: Any, distributions: Any, seed: int) -> list[Grid]:
    distributions = distributions or {}
    dicts = [distributions] if isinstance(distributions, Mapping) else distributions
    if not isinstance(dicts, list | tuple) or not all(isinstance(one, Mapping) for one in dicts):
        raise ValueError("param_distributions must be a dict of SciPy distributions or lists, or a list of such dicts.")
    grids = []
    for given in dicts:
        ranges = {name: _searchable(values, seed) for name, values in given.items()}
        grids.append(Grid(_with_first_steps(_clonable(estimator), ranges), ranges))
    return grids


def without_invalid_values(grid: Grid) -> Grid:
    """scikit-learn's searches go on after such a value, as with an old tutorial's `max_features="auto"`.

    A list with no valid value is left to be refused.
    """
    ranges = dict(grid.ranges)
    for name, values in grid.ranges.items():
        if not isinstance(values, list):
            continue
        objections = [_objection(grid.estimator, name, value) for value in values]
        if any(objections) and not all(objections):
            ranges[name] = [value for value, objection in zip(values, objections, strict=True) if not objection]
            for objection in filter(None, objections):
                warnings.warn(f"A value of {name} is left out. {objection}", FitFailedWarning, stacklevel=2)
    return grid._replace(ranges=ranges)


def unambiguous(values: Any, objects: PythonObjects) -> Any:
    """A list of values, with a label from `objects` in place of each that a study would take for another.

    To a study, 1.0 is the same candidate as 1, though for `max_features` it means all columns. "None" is its None.
    """
    if not isinstance(values, list):
        return values
    whole_numbers = {value for value in values if isinstance(value, Integral)}
    labelled = []
    for value in values:
        equals_whole_number = isinstance(value, float | np.floating) and value in whole_numbers
        if equals_whole_number or (isinstance(value, str) and value == NONE):
            label = f"{OBJECT_PREFIX}{value}"
            objects[label] = value
            labelled.append(label)
        else:
            labelled.append(value)
    return labelled


def _objection(estimator: Any, name: str, value: Any) -> str | None:
    try:
        check_constraints(clone(estimator).set_params(**{name: value}))
    except InvalidParameterError as error:
        return str(error)
    except (ValueError, TypeError):  # An unknown name is refused later, with the nearest known one.
        pass
    return None


def _searchable(values: Any, seed: int) -> Any:
    """A searcher moves along a distribution's quantiles. One that can only be sampled becomes a list."""
    if hasattr(values, "rvs") and not hasattr(values, "ppf"):
        random_state = np.random.RandomState(seed)
        draws = [values.rvs(random_state=random_state) for _ in range(DRAWS)]
        return sorted(set(draws)) if all(map(np.isscalar, draws)) else draws
    is_listed = isinstance(values, Iterable) and not isinstance(values, str | Mapping) and not hasattr(values, "fit")
    if not is_listed:
        return values
    return sorted(values, key=repr) if isinstance(values, set | frozenset) else list(values)


def _clonable(estimator: Any) -> Any:
    """CatBoost cannot be cloned while it holds a list, since it hands out copies of it. A tuple is its own copy."""
    lists = {
        name: tuple(value)
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] in CATBOOST_COLUMNS and isinstance(value, list)
    }
    return deepcopy(estimator).set_params(**lists) if lists else estimator


def _with_first_steps(estimator: Any, ranges: dict[str, Any]) -> Any:
    first_steps = {
        name: clone(values[0], safe=False)
        for name, values in ranges.items()
        if isinstance(values, list) and values and hasattr(values[0], "fit") and name in estimator.get_params()
    }
    return clone(estimator).set_params(**first_steps) if first_steps else estimator
