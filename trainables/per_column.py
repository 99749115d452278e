"""Settings that speak of single columns, such as monotone constraints, rewritten for a subset of the columns."""

from __future__ import annotations

import json
import re
from ast import literal_eval
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

# The names are those of scikit-learn, LightGBM, XGBoost and CatBoost.
MONOTONE = {"monotonic_cst", "monotone_constraints", "monotone_constraint", "mc"}
ONE_VALUE_EACH = MONOTONE | {
    *("feature_contri", "feature_contrib", "feature_penalty", "max_bin_by_feature", "feature_name", "feature_types"),
    *("cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled", "feature_weights", "penalty_factor"),
    *("first_feature_use_penalties", "per_object_feature_penalties"),
}
# In other libraries, these common words may mean anything.
ONE_VALUE_EACH_IN_SCIKIT_LEARN = {"categories", "drop", "n_bins", "min_categories", "length_scale"}
NOT_NUMBERS = {
    *("categorical_features", "categorical_feature", "categorical_column", "cat_features", "cat_feature", "cat_column"),
    *("text_features", "embedding_features"),
}
SOME_COLUMNS = NOT_NUMBERS | {"ignored_features"}
GROUPS_OF_COLUMNS = {"interaction_cst", "interaction_constraints"}
# Parts of an estimator that get other estimators' answers, or the target.
GET_NO_COLUMNS = {"final_estimator", "transformer"}


class PerColumnError(ValueError):
    """A setting cannot be kept with its column."""


@dataclass(frozen=True)
class Layout:
    """How the columns that an estimator gets differ from those that its settings were written for."""

    names: list[str]  # Of the latter.
    sources: np.ndarray  # For each of the former, its position among them. A one-hot column's repeats.
    # False behind a step that may add, drop or move columns. Only their names are a guide there.
    has_positions: bool = True
    is_prepared: bool = False  # Whether they have been scaled and encoded.
    table: Any = None  # All the columns, until a step has changed them.

    @property
    def is_whole(self) -> bool:
        return not self.is_prepared and np.array_equal(self.sources, np.arange(len(self.names)))

    def without_positions(self) -> Layout:
        return replace(self, has_positions=False, table=None)

    def part(self, positions: list[int]) -> Layout:
        """Of some of the columns that the settings were written for."""
        sources = np.flatnonzero(np.isin(positions, self.sources))
        return Layout([self.names[position] for position in positions], sources, is_prepared=self.is_prepared)

    def position_of(self, name: str) -> int | None:
        """A `ColumnTransformer` puts a prefix before each name."""
        return self._positions.get(name, self._positions.get(name.partition("__")[2]))

    def lacks(self, name: str) -> bool:
        position = self.position_of(name)
        return position is not None and position not in self.sources

    def positions(self, columns: Any) -> list[int]:
        """Of names, positions, a mask or a slice."""
        if not self.has_positions:
            raise PerColumnError("it goes by position, behind a step that may move columns. Give it by name")
        if isinstance(columns, slice) and _has_names([columns.start, columns.stop]):
            columns = pd.Index(self.names).slice_indexer(columns.start, columns.stop)
        if not isinstance(columns, slice):
            columns = [self._position(one) if isinstance(one, str) else one for one in _as_list(columns)]
        try:
            return np.arange(len(self.names))[columns].tolist()
        except IndexError:
            raise PerColumnError(f"it does not fit {len(self.names)} columns") from None

    def _position(self, name: str) -> int:
        position = self.position_of(name)
        if position is None:
            raise PerColumnError(f"there is no column {name!r}")
        return position

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}


def narrow(estimator: Any, layout: Layout) -> Layout:
    """Change an unfitted estimator to suit the layout. Returns that of its output, or for a model that of its input."""
    if layout.is_whole or not _is_estimator(estimator):
        return layout
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            layout = narrow(step, layout)
        return layout
    if isinstance(estimator, ColumnTransformer):
        return _narrow_branches(estimator, layout)
    if isinstance(estimator, FrozenEstimator):
        return layout.without_positions()
    settings, is_stock = estimator.get_params(deep=False), is_from_scikit_learn(estimator)
    changed = narrowed_settings(settings, layout, is_stock)
    if changed:
        estimator.set_params(**changed)
    for name, value in settings.items():
        if name not in GET_NO_COLUMNS:
            for part in _estimators_in(value):
                narrow(part, layout)
    if not hasattr(estimator, "transform"):
        return layout
    return replace(layout, table=None) if _keeps_columns(estimator) else layout.without_positions()


def narrowed_settings(settings: Mapping[str, Any], layout: Layout, is_stock: bool = False) -> dict[str, Any]:
    """Those that speak of single columns, with their new values. A name may begin with that of a pipeline's step."""
    narrowed = {}
    for name, value in settings.items():
        own_name = name.rpartition("__")[2]
        rewrite = _rewriter(own_name, value, is_stock)
        if rewrite is None or layout.is_whole:
            continue
        try:
            if layout.is_prepared and own_name in NOT_NUMBERS and len(value):
                raise PerColumnError("it names categories, but the columns have been scaled and encoded")
            new = _as_text(rewrite, value, layout) if isinstance(value, str) else rewrite(value, layout)
        except PerColumnError as error:
            raise PerColumnError(f"{name} cannot follow the chosen columns: {error}.") from None
        narrowed[name] = tuple(new) if isinstance(value, tuple) else new
    return narrowed


def settings_by_column(estimator: Any) -> list[str]:
    """The names of those that it has, its parts' included."""
    settings = estimator.get_params().items()
    return [name for name, value in settings if _rewriter(name.rpartition("__")[2], value, is_stock=False)]


def columns_read(estimator: Any, layout: Layout) -> list[int]:
    """Their positions. A pipeline that opens with a `ColumnTransformer` may drop some unseen."""
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[0][1]
    if not isinstance(estimator, ColumnTransformer) or estimator.remainder != "drop":
        return list(range(len(layout.names)))
    read = [_selected(columns, layout) for _, part, columns in estimator.transformers if part != "drop"]
    return [position for columns in read for position in layout.positions(columns)]


def is_from_scikit_learn(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("sklearn.")


def _rewriter(name: str, value: Any, is_stock: bool) -> Callable[[Any, Layout], Any] | None:
    is_list_as_text = isinstance(value, str) and re.search(r"[\d:]", value)
    if not (is_list_as_text or pd.api.types.is_list_like(value)):  # None, a word such as "auto", or one value for all.
        return None
    if name in MONOTONE:
        return _monotone
    if name in ONE_VALUE_EACH or (is_stock and name in ONE_VALUE_EACH_IN_SCIKIT_LEARN):
        return _one_value_each
    if name in SOME_COLUMNS:
        return _some_columns
    return _groups if name in GROUPS_OF_COLUMNS else None


def _one_value_each(values: Any, layout: Layout) -> Any:
    if isinstance(values, Mapping):
        return {column: value for key, value in values.items() for column in _some_columns([key], layout)}
    n_columns, listed = len(layout.positions(slice(None))), list(values)
    if len(listed) != n_columns:
        raise PerColumnError(f"it has {len(listed)} values for {n_columns} columns")
    return [listed[source] for source in layout.sources]


def _monotone(signs: Any, layout: Layout) -> Any:
    narrowed = _one_value_each(signs, layout)
    if not isinstance(signs, Mapping):
        for source, sign in zip(layout.sources, narrowed, strict=True):
            if sign and np.count_nonzero(layout.sources == source) > 1:
                raise PerColumnError(f"{layout.names[source]!r} holds categories, which have no order")
    return narrowed


def _some_columns(columns: Any, layout: Layout) -> list:
    """Names stay names, and all else becomes positions."""
    if not isinstance(columns, slice):
        columns = _as_list(columns)
        if not columns or _has_names(columns):
            return [name for name in columns if not layout.lacks(name)]
    places = [np.flatnonzero(layout.sources == position) for position in layout.positions(columns)]
    return [int(place) for own in places for place in own]


def _groups(groups: Any, layout: Layout) -> list[list]:
    narrowed = [_some_columns(group, layout) for group in groups]
    return [group for group in narrowed if group]


def _as_text(rewrite: Callable[[Any, Layout], Any], text: str, layout: Layout) -> str:
    """XGBoost takes "(1,-1)" and "[[0,1],[2]]", and LightGBM "1,-1"."""
    try:
        parsed = literal_eval(text.strip())
    except (ValueError, SyntaxError):
        raise PerColumnError(f"give it as a list or a dict, and not as {text!r}") from None
    items = json.dumps(rewrite(_as_list(parsed), layout), separators=(",", ":"))[1:-1]
    if isinstance(parsed, list):
        return f"[{items}]"
    return f"({items})" if text.strip().startswith("(") else items


def _narrow_branches(transformer: ColumnTransformer, layout: Layout) -> Layout:
    branches, outputs, unread = [], [], set(range(len(layout.names)))
    for name, shared_part, columns in transformer.transformers:
        part, columns = clone(shared_part, safe=False), _selected(columns, layout)
        try:
            kept, own_layout = _branch_columns(columns, layout)
        except PerColumnError as error:
            raise PerColumnError(f"The transformer {name!r} cannot follow the chosen columns: {error}.") from None
        if own_layout.has_positions:
            unread -= set(layout.positions(columns))
        if part != "drop":
            outputs.append(narrow(part, own_layout))
        branches.append((name, part, kept))
    transformer.transformers = branches
    if transformer.remainder != "drop":
        rest = layout.part(sorted(unread)) if layout.has_positions else layout
        outputs.append(narrow(transformer.remainder, rest))
    if not outputs or not all(output.has_positions for output in outputs):
        return layout.without_positions()
    names: list[str] = []
    sources = []
    for output in outputs:
        sources.append(output.sources + len(names))
        names += output.names
    return Layout(names, np.concatenate(sources))


def _branch_columns(columns: Any, layout: Layout) -> tuple[Any, Layout]:
    """What is left of a branch's columns, and their layout. A `ColumnTransformer` skips a branch that has none."""
    if callable(columns):
        return columns, layout.without_positions()
    kept = _some_columns(columns, layout)
    if kept and np.isscalar(columns):  # The branch takes one column, and not a table of one.
        kept = kept[0]
    if not layout.has_positions:
        return kept, layout
    return kept, layout.part(layout.positions(columns))


def _selected(columns: Any, layout: Layout) -> Any:
    return columns(layout.table) if callable(columns) and layout.table is not None else columns


def _keeps_columns(step: Any) -> bool:
    if isinstance(step, SimpleImputer | KNNImputer):
        return not step.add_indicator
    if isinstance(step, FunctionTransformer):
        return step.func is None or isinstance(step.func, np.ufunc) or step.feature_names_out == "one-to-one"
    return isinstance(step, OneToOneFeatureMixin)


def _estimators_in(value: Any) -> list[Any]:
    """A setting may be an estimator, or a list of named ones."""
    if isinstance(value, list | tuple):
        return [estimator for item in value for estimator in _estimators_in(item)]
    return [value] if _is_estimator(value) else []


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def _as_list(columns: Any) -> list:
    return list(columns) if pd.api.types.is_list_like(columns) else [columns]


def _has_names(columns: list) -> bool:
    return any(isinstance(column, str) for column in columns)
