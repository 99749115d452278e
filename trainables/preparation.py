"""Imputing, scaling and encoding. The search and the delivered model use the same transformers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from swarmsift.trainables.target import Classes, Target

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.compose import ColumnTransformer

# Rarer categories share one column, which bounds a fold's memory.
MAX_CATEGORIES = 50
FAR = 100


@dataclass(frozen=True)
class Preparation:
    """Each feature is treated alone, so preparing all and then picking equals picking and then preparing."""

    imputer: str = "median"
    scaler: str = "standard"
    encoding: str = "one-hot"
    # For a numeric column, the column within whose values its mean is taken.
    impute_by: dict[str, str] = field(default_factory=dict)

    def inputs(self, chosen: list[str]) -> list[str]:
        """The columns that it reads to prepare the chosen ones."""
        return list(dict.fromkeys(chosen + [self.impute_by[name] for name in chosen if name in self.impute_by]))

    def transformer(self, features: pd.DataFrame, chosen: list[str]) -> ColumnTransformer:
        from sklearn.compose import ColumnTransformer
        from sklearn.pipeline import make_pipeline

        parts = self.parts(features, chosen)
        return ColumnTransformer([(name, make_pipeline(*steps), columns) for name, steps, columns in parts])

    def parts(self, features: pd.DataFrame, chosen: list[str]) -> list[tuple[str, list[Any], list[str]]]:
        """A name, the steps, and the columns that go in."""
        from sklearn.preprocessing import OneHotEncoder

        numeric = set(features.select_dtypes("number").columns)
        numbers = [name for name in chosen if name in numeric and name not in self.impute_by]
        one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=MAX_CATEGORIES, sparse_output=False)
        encoder = [one_hot] if self.encoding == "one-hot" else [_ordinal(), self._scaler()]
        parts = [
            ("numbers", [_imputer(self.imputer), self._scaler()], numbers),
            ("categories", [_imputer("mode"), *encoder], [name for name in chosen if name not in numeric]),
        ]
        for number, name in enumerate(name for name in chosen if name in self.impute_by):
            by = self.impute_by[name]
            parts.append((f"grouped {number}", [*_grouped_mean(by in numeric), self._scaler()], [name, by]))
        return [part for part in parts if part[2]]

    def _scaler(self) -> Any:
        from sklearn.preprocessing import MinMaxScaler, StandardScaler

        if self.scaler == "min-max":
            return MinMaxScaler()
        return StandardScaler(with_mean=self.scaler == "standard", with_std=self.scaler == "standard")


def _imputer(strategy: str) -> Any:
    from sklearn.impute import SimpleImputer

    return SimpleImputer(strategy="most_frequent" if strategy == "mode" else strategy, keep_empty_features=True)


def _ordinal() -> Any:
    from sklearn.preprocessing import OrdinalEncoder

    return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)


def _grouped_mean(by_number: bool) -> list[Any]:
    """A full tree on one column predicts the mean of the rows with that value, or else with the nearest."""
    from sklearn.compose import make_column_transformer
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.tree import DecisionTreeRegressor

    groups = _imputer("median") if by_number else make_pipeline(_imputer("mode"), _ordinal())
    return [
        make_column_transformer(("passthrough", [0]), (groups, [1])),
        IterativeImputer(DecisionTreeRegressor(), max_iter=1, tol=1e30, keep_empty_features=True, random_state=0),
        make_column_transformer(("passthrough", [0])),
    ]


@dataclass(frozen=True)
class PreparedFold:
    """One split, ready for a model. The tables are float32, with a row for each encoded column."""

    train: np.ndarray
    test: np.ndarray
    column_feature: np.ndarray
    target: Target  # Of the training rows, which number only the classes that they hold.
    test_target: Target
    seed: int
    # Taken from each column that lies so far from 0 that float32 would lose its spread, as raw timestamps do.
    offsets: np.ndarray | float = 0.0

    @property
    def n_classes(self) -> int:
        """For classifiers: how many the training rows hold."""
        assert isinstance(self.target, Classes)
        return self.target.n_classes

    def restored(self, table: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Some columns of `train` or `test`, as a scikit-learn estimator takes them."""
        return np.ascontiguousarray(table[columns].T, float) + np.broadcast_to(self.offsets, len(table))[columns]

    def by_feature(self, values: np.ndarray) -> np.ndarray:
        """For each feature, the largest value among its columns."""
        largest = np.full(self.column_feature.max() + 1, -np.inf)
        np.maximum.at(largest, self.column_feature, values)
        return largest


class FoldMaker:
    """Runs the steps on plain arrays, which is several times faster than a `ColumnTransformer` on a frame."""

    def __init__(self, features: pd.DataFrame, target: Target, preparation: Preparation) -> None:
        import pandas as pd

        self._target = target
        self._parts = []
        for name, steps, columns in preparation.parts(features, list(features.columns)):
            block = features[columns]
            if name != "numbers":  # Sorted codes stand in for text: they tie and order as it does.
                texts = block.select_dtypes(exclude="number").items()
                codes = {key: pd.factorize(column, sort=True)[0] for key, column in texts}
                block = pd.DataFrame({**block, **{k: np.where(v < 0, np.nan, v) for k, v in codes.items()}})
            values = np.ascontiguousarray(block.to_numpy(float))
            grouped = name.startswith("grouped")
            needed = steps if grouped or np.isnan(values).any() else steps[1:]
            self._parts.append((needed, values, features.columns.get_indexer(columns[:1] if grouped else columns)))

    def prepare(self, train: np.ndarray, test: np.ndarray, seed: int) -> PreparedFold:
        from sklearn import clone, config_context
        from sklearn.preprocessing import OneHotEncoder

        blocks, owners, offsets = [], [], []
        with config_context(skip_parameter_validation=True, transform_output="default"):
            for steps, values, owner in self._parts:
                block = values[np.concatenate([train, test])]
                for step in map(clone, steps):
                    block = step.fit(block[: len(train)]).transform(block)
                if isinstance(step, OneHotEncoder):
                    owner = owner.repeat([min(len(seen), MAX_CATEGORIES) for seen in step.categories_])
                middle, spread = block[0], np.ptp(block[: len(train)], axis=0)
                offsets.append(np.where(np.abs(middle) > FAR * spread, middle, 0))
                blocks.append((block - offsets[-1]).T.astype(np.float32))
                owners.append(owner)
        train_table, test_table = np.hsplit(np.concatenate(blocks), [len(train)])
        return PreparedFold(
            train=np.ascontiguousarray(train_table),
            test=np.ascontiguousarray(test_table),
            column_feature=np.concatenate(owners),
            target=self._target.for_training(train),
            test_target=self._target.take(test),
            seed=seed,
            offsets=np.concatenate(offsets),
        )
