"""Imputing, scaling and encoding as a step of a pipeline, with the columns in the user's order."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import OneHotEncoder

from swarmsift.trainables.preparation import Preparation
from swarmsift.trainables.target import Target
from swarmsift.trainables.user_data import target_of


class PreparedColumns(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Takes a frame of plain numbers and text. A column that becomes several is replaced by those where it stands.

    Attributes:
        owners_: For each column of the output, the position in `columns` of the one that it was made from.
    """

    def __init__(self, preparation: Preparation, columns: list[str], has_classes: bool, as_frame: bool) -> None:
        self.preparation, self.columns, self.has_classes, self.as_frame = preparation, columns, has_classes, as_frame

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any) -> Any:
        return self.fit_to(X, target_of(np.asarray(y), self.has_classes))

    def fit_to(self, frame: pd.DataFrame, target: Target) -> Any:
        """As `fit_transform`, with the target's weights."""
        with config_context(transform_output="default"):
            self.transformer_, values = self.preparation.fitted(frame[self.columns], target, self.columns)
        sources, names = zip(*self._outputs(), strict=True)
        owners = pd.Index(self.columns).get_indexer(list(sources))
        self._order = owners.argsort(kind="stable")
        self.owners_, self._names = owners[self._order], _distinct(names)[self._order]
        return self._arranged(values)

    def transform(self, X: pd.DataFrame) -> Any:
        with config_context(transform_output="default"):
            return self._arranged(self.transformer_.transform(X[self.columns]))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return self._names

    def _arranged(self, values: np.ndarray) -> Any:
        arranged = np.ascontiguousarray(values[:, self._order])
        return pd.DataFrame(arranged, columns=self._names, copy=False) if self.as_frame else arranged

    def _outputs(self) -> list[tuple[str, str]]:
        """For each column that the transformer gives, the name of its source and its own."""
        outputs: list[tuple[str, str]] = []
        for part, _, columns in self.transformer_.transformers:
            last_step = self.transformer_.named_transformers_[part][-1]
            if isinstance(last_step, OneHotEncoder):
                widths = [min(len(seen), last_step.max_categories) for seen in last_step.categories_]
                outputs += zip(np.repeat(columns, widths), last_step.get_feature_names_out(columns), strict=True)
                continue
            place = self.transformer_.output_indices_[part]
            width = (place.stop - place.start) // len(columns)
            outputs += [(name, f"{name}_{n}" if width > 1 else name) for name in columns for n in range(width)]
        return outputs


def _distinct(names: tuple[str, ...]) -> np.ndarray:
    """The category "days" of a column "stay" may meet a column "stay_days". Numbers come first, and keep their name."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return np.array(list(taken), object)
