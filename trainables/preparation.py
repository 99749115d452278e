"""Imputing, scaling and encoding. The search and the delivered model go through the same steps."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from swarmsift.trainables import normal_scores, target_means
from swarmsift.trainables.gaps import informative_gaps
from swarmsift.trainables.target import Target

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.compose import ColumnTransformer

AUTO = "auto"
# Rarer categories share one column, which bounds a fold's memory.
MAX_CATEGORIES = 50
# With the "mixed" encoding, a column of more categories than this is replaced by the target's mean in each.
# With the "native" one, it gets those means beside its codes.
MANY_CATEGORIES = 30
# These set two categories, or a gap and a value, as far apart as the halves of a standardised yes/no column.
LEVEL_WEIGHT, GAP_WEIGHT = 2**0.5, 2.0
PART_ORDER = ("numbers", "categories", "many categories", "grouped", "gaps", "codes")


class ColumnKind(IntEnum):
    NUMBER = 0
    LEVEL = 1  # One category of a one-hot feature.
    GAP = 2  # Marks a feature's gaps.
    CODE = 3  # A category's number, for a model that takes categories as they are.


class Part(NamedTuple):
    """Some features, and the steps that turn them into columns of one kind."""

    name: str
    steps: list[Any]
    inputs: np.ndarray  # Positions in the table. With `helped`, the first is the feature and the second fills its gaps.
    kind: ColumnKind = ColumnKind.NUMBER
    weight: float = 1.0
    helped: bool = False

    @property
    def place(self) -> int:
        """Among the parts, whose columns follow each other."""
        return PART_ORDER.index("grouped" if self.helped else self.name)


class CodedTable(NamedTuple):
    """The features as one array. Sorted codes stand in for text: they tie and order as it does."""

    names: list[str]
    values: np.ndarray
    is_number: np.ndarray

    @classmethod
    def of(cls, features: pd.DataFrame) -> CodedTable:
        is_number = features.columns.isin(features.select_dtypes("number").columns)
        values = np.empty(features.shape, order="F")
        values[:, is_number] = features.loc[:, is_number].to_numpy(float)
        for position in np.flatnonzero(~is_number):
            codes = features.iloc[:, position].factorize(sort=True)[0]
            values[:, position] = np.where(codes < 0, np.nan, codes)
        return cls(list(features.columns), values, is_number)

    def cut(self, rows: np.ndarray, positions: np.ndarray) -> CodedTable:
        """Some rows of some features."""
        names = [self.names[position] for position in positions.tolist()]
        return CodedTable(names, self.values[np.ix_(rows, positions)], self.is_number[positions])


@dataclass(frozen=True)
class Preparation:
    """Each feature is treated alone, so preparing all and then picking equals picking and then preparing."""

    imputer: str = "median"
    scaler: str = "standard"  # Or "normal-scores", "min-max" or "none".
    encoding: str = "one-hot"  # Or "mixed", "ordinal" or "native".
    # For a numeric column, the column within whose values its mean is taken.
    impute_by: dict[str, str] = field(default_factory=dict, hash=False)
    gaps: str = "fill"  # Or "mark", which also marks the informative ones, or "native".

    def completed_by(self, preferred: Preparation) -> Preparation:
        """With a model's own preferences in place of "auto"."""
        open_choices = [name for name in ("scaler", "encoding", "gaps") if getattr(self, name) == AUTO]
        return replace(self, **{name: getattr(preferred, name) for name in open_choices})

    def inputs(self, chosen: list[str]) -> list[str]:
        """The columns that it reads to prepare the chosen ones."""
        return list(dict.fromkeys(chosen + [self.impute_by[name] for name in chosen if name in self.impute_by]))

    def transformer(self, training: pd.DataFrame, target: Target, chosen: list[str]) -> ColumnTransformer:
        """Of stock parts, to be fitted on these rows. It finds its columns by name. With weights, use `fitted`."""
        from sklearn.compose import ColumnTransformer
        from sklearn.pipeline import make_pipeline

        table = CodedTable.of(training)
        parts = self.parts(table, target, training.columns.isin(chosen))
        pipelines = [
            make_pipeline(*(step.stock() if isinstance(step, _FittedStep) else step for step in part.steps))
            for part in parts
        ]
        columns = [training.columns[part.inputs].tolist() for part in parts]
        weights = {part.name: part.weight for part in parts if part.weight != 1}
        transformers = list(zip([part.name for part in parts], pipelines, columns, strict=True))
        return ColumnTransformer(transformers, transformer_weights=weights or None)

    def fitted(self, training: pd.DataFrame, target: Target, chosen: list[str]) -> tuple[ColumnTransformer, np.ndarray]:
        """The `transformer`, fitted with the target's weights, and the training rows as a model should get them."""
        from sklearn import config_context

        transformer = self.transformer(training, target, chosen)
        with config_context(enable_metadata_routing=False):  # With it on, `TargetEncoder` fails for want of groups.
            prepared = transformer.fit_transform(training, target.labels)
        if target.weights is None:
            return transformer, prepared
        # A `ColumnTransformer` cannot hand weights to all the steps that count them, so each is fitted again.
        blocks = []
        for name, _, columns in transformer.transformers:
            values = training[columns]
            for _, step in transformer.named_transformers_[name].steps:
                values = fit_step(step, values, target)
            blocks.append(values * (transformer.transformer_weights or {}).get(name, 1))
        return transformer, np.hstack(blocks)

    def code_columns(self, fitted: ColumnTransformer) -> list[int]:
        """Which of the columns that a `transformer` gives hold categories' codes."""
        columns = fitted.output_indices_.get("codes", slice(0, 0))
        return list(range(columns.start, columns.stop))

    def parts(self, training: CodedTable, target: Target, chosen: np.ndarray) -> list[Part]:
        """What suits these training rows. `chosen` is a mask over the features."""
        is_helped = np.array([name in self.impute_by for name in training.names], bool)
        parts = [
            self._numbers(training, target, np.flatnonzero(chosen & training.is_number & ~is_helped)),
            *self._categories(training, target, np.flatnonzero(chosen & ~training.is_number)),
            *(self._grouped(training, target, position) for position in np.flatnonzero(chosen & is_helped).tolist()),
        ]
        if self.gaps == "mark":
            parts.append(_gap_markers(training, target, chosen))
        return sorted((part for part in parts if len(part.inputs)), key=lambda part: part.place)

    def _numbers(self, training: CodedTable, target: Target, inputs: np.ndarray) -> Part:
        steps = [_imputer(self.imputer)]
        if self.gaps == "native":
            steps = [_as_array(), _NewGapFiller(self.imputer, training.values[:, inputs])]
        return Part("numbers", [*steps, *self._scaling(training.values[:, inputs], target)], inputs)

    def _categories(self, training: CodedTable, target: Target, inputs: np.ndarray) -> list[Part]:
        from sklearn.preprocessing import OneHotEncoder

        has_many = np.array([len(np.unique(column)) > MANY_CATEGORIES for column in training.values.T[inputs]], bool)
        means = Part("many categories", [_as_array(), _target_means(target), self._scaler()], inputs[has_many])
        if self.encoding == "native":
            # Trees pass over a category of few rows, which its mean speaks for. Only codes show how it interacts.
            filling = _as_array() if self.gaps == "native" else _imputer("mode")
            return [Part("codes", [filling, _ordinal(unknown=np.nan)], inputs, ColumnKind.CODE), means]
        if self.encoding == "ordinal":
            return [Part("categories", [_imputer("mode"), _ordinal(), self._scaler()], inputs)]
        one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=MAX_CATEGORIES, sparse_output=False)
        if self.encoding == "one-hot":
            return [Part("categories", [_imputer("mode"), one_hot], inputs, ColumnKind.LEVEL)]
        return [
            Part("categories", [_imputer("mode"), one_hot], inputs[~has_many], ColumnKind.LEVEL, LEVEL_WEIGHT),
            means,
        ]

    def _grouped(self, training: CodedTable, target: Target, position: int) -> Part:
        by = training.names.index(self.impute_by[training.names[position]])
        steps = [*_grouped_mean(training.is_number[by]), *self._scaling(training.values[:, [position]], target)]
        return Part(f"grouped {position}", steps, np.array([position, by]), helped=True)

    def _scaling(self, numbers: np.ndarray, target: Target) -> list[Any]:
        if self.scaler == "normal-scores":
            return [_NormalScores(normal_scores.find_knots(numbers, target.weights)), self._scaler()]
        return [self._scaler()]

    def _scaler(self) -> Any:
        from sklearn.preprocessing import MinMaxScaler, StandardScaler

        if self.scaler == "min-max":
            return MinMaxScaler()
        return StandardScaler(with_mean=self.scaler != "none", with_std=self.scaler != "none")


def fit_step(step: Any, values: Any, target: Target) -> np.ndarray:
    """Fit one step of a part, and return its training rows. Scaling and target means count the rows' weights."""
    from sklearn.frozen import FrozenEstimator
    from sklearn.preprocessing import StandardScaler, TargetEncoder

    if isinstance(step, FrozenEstimator):
        return step.transform(values)
    if target.weights is not None and isinstance(step, StandardScaler):
        with np.errstate(invalid="ignore"):  # A constant's variance may be rounded to below 0.
            return step.fit(values, sample_weight=target.weights).transform(values)
    if target.weights is not None and isinstance(step, TargetEncoder):
        return target_means.fit_transform(step, values, target)
    return step.fit_transform(values, target.labels)


class _NormalScores(NamedTuple):
    """A step that is fitted already."""

    knots: np.ndarray

    def fit_transform(self, numbers: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return self.transform(numbers)

    def transform(self, numbers: np.ndarray) -> np.ndarray:
        return normal_scores.apply_knots(self.knots, numbers)

    def stock(self) -> Any:
        return normal_scores.stock_transformer(self.knots)


class _NewGapFiller(NamedTuple):
    """Fills gaps only in the columns that had none in `training`. There, LightGBM would read a gap as 0."""

    strategy: str
    training: np.ndarray

    def fit_transform(self, numbers: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return numbers

    def transform(self, numbers: np.ndarray) -> np.ndarray:
        has_new_gaps = np.isnan(numbers[:, self._is_complete]).any()
        return self.stock().transform(numbers) if has_new_gaps else numbers

    def stock(self) -> Any:
        from sklearn.frozen import FrozenEstimator

        imputer = _imputer(self.strategy).fit(self.training)
        imputer.statistics_[~self._is_complete] = np.nan
        return FrozenEstimator(imputer)

    @property
    def _is_complete(self) -> np.ndarray:
        return ~np.isnan(self.training).any(axis=0)


_FittedStep = _NormalScores | _NewGapFiller


def _as_array() -> Any:
    """Changes no value. It gives the next step training's type, even for a column of text that holds only gaps."""
    from sklearn.impute import SimpleImputer

    return SimpleImputer(strategy="constant", fill_value=np.nan, keep_empty_features=True)


def _imputer(strategy: str) -> Any:
    from sklearn.impute import SimpleImputer

    return SimpleImputer(strategy="most_frequent" if strategy == "mode" else strategy, keep_empty_features=True)


def _ordinal(unknown: float = -1) -> Any:
    from sklearn.preprocessing import OrdinalEncoder

    return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=unknown)


def _target_means(target: Target) -> Any:
    """A training row gets the means of other rows, or the model would trust the column far too much."""
    from sklearn.model_selection import KFold
    from sklearn.preprocessing import TargetEncoder

    kind = "multiclass" if target.score_columns > 1 else "continuous"
    return TargetEncoder(target_type=kind, cv=KFold(5, shuffle=True, random_state=0))


def _gap_markers(training: CodedTable, target: Target, chosen: np.ndarray) -> Part:
    from sklearn.impute import MissingIndicator

    marked = np.flatnonzero(chosen & informative_gaps(np.isnan(training.values), target))
    return Part("gaps", [MissingIndicator(features="all")], marked, ColumnKind.GAP, GAP_WEIGHT)


def _grouped_mean(by_number: bool) -> list[Any]:
    """A full tree on one column predicts the mean of the rows with that value, or else with the nearest."""
    from sklearn.compose import make_column_transformer
    from sklearn.pipeline import make_pipeline
    from sklearn.tree import DecisionTreeRegressor

    try:
        from sklearn.impute import IterativeImputer
    except ImportError:  # Before scikit-learn 1.10, which warns against enabling it.
        from sklearn.experimental import enable_iterative_imputer  # noqa: F401
        from sklearn.impute import IterativeImputer

    groups = _imputer("median") if by_number else make_pipeline(_imputer("mode"), _ordinal())
    return [
        make_column_transformer(("passthrough", [0]), (groups, [1])),
        IterativeImputer(DecisionTreeRegressor(), max_iter=1, tol=1e30, keep_empty_features=True, random_state=0),
        make_column_transformer(("passthrough", [0])),
    ]
