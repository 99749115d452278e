"""What is predicted: classes, or a quantity."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, Self

import numpy as np

Rows = np.ndarray | slice


def effective_size(weights: np.ndarray) -> float:
    """Kish's (1965): how many rows of equal weight would give as steady a mean."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """A label for each row, and all that depends on what kind of label it is."""

    labels: np.ndarray
    # How much each row counts: 2 is as much as the row given twice. By default, all count once.
    weights: np.ndarray | None = field(default=None, kw_only=True)

    task: ClassVar[Literal["classification", "regression"]]
    description: ClassVar[str]
    default_metric: ClassVar[str]
    # The linear model that every study is compared with.
    linear_family: ClassVar[str]

    @staticmethod
    def of(task: str | None, labels: np.ndarray) -> Target:
        return Quantity(labels) if task == Quantity.task else Classes.numbered(labels)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Rows) -> Self:
        return replace(self, labels=self.labels[rows], weights=None if self.weights is None else self.weights[rows])

    @property
    def row_weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.weights is None else self.weights

    def for_training(self, rows: Rows) -> Self:
        """Some rows, as a model that is fitted on them alone sees them."""
        return self.take(rows)

    def weighed_by(self, rows: Rows) -> Self:
        """All the rows. Any weights that have to be learnt are learnt from these."""
        return self

    def own_weights(self) -> np.ndarray:
        """The rows' weights, with any that have to be learnt taken from these rows alone."""
        return self.row_weights

    def counted(self, rows: np.ndarray) -> np.ndarray:
        """Those of some rows whose weight is not 0."""
        return rows if self.weights is None else rows[self.weights[rows] > 0]

    def fitting_rows(self, rows: np.ndarray) -> tuple[np.ndarray, Self]:
        """Those of some training rows that a model is fitted on, and their target."""
        counted = self.counted(rows)
        return counted, self.weighed_by(rows).for_training(counted)

    def mean(self, values: np.ndarray) -> float:
        """Of a value for each row."""
        return values.mean() if self.weights is None else values @ self.weights / self.weights.sum()

    def variance(self, values: np.ndarray) -> float:
        return self.mean(np.square(values - self.mean(values)))

    @property
    def counted_labels(self) -> np.ndarray:
        return self.labels if self.weights is None else self.labels[self.weights > 0]

    @property
    def has_varied_labels(self) -> bool:
        labels = self.counted_labels
        return len(labels) > 1 and np.ptp(labels) > 0

    @property
    def table_labels(self) -> np.ndarray:
        """The labels as the whole table has them."""
        return self.labels

    @property
    def score_columns(self) -> int:
        """How many scores a model gives for each row."""
        return 1

    def in_table_terms(self, scores: np.ndarray, table: Self, absent: float) -> np.ndarray:
        """The scores of a model that was fitted on these rows, with the columns that the whole table needs."""
        return scores

    @property
    @abstractmethod
    def is_learnable(self) -> bool:
        """Whether a model can be fitted or scored on these rows."""

    @abstractmethod
    def strata(self, bands: int) -> np.ndarray:
        """A number for each row. A split shares out the rows of each number evenly."""

    @abstractmethod
    def indicators(self) -> np.ndarray:
        """What a column may be correlated with, one series to a row."""


@dataclass(frozen=True, eq=False)
class Classes(Target):
    """Labels count from 0. Of two classes, 1 is the positive one."""

    # For each label, its number in the whole table. They differ only where training rows lack a class.
    classes: np.ndarray

    task = "classification"
    description = "classes"
    default_metric = "roc_auc"
    linear_family = "logistic"

    @classmethod
    def numbered(cls, labels: np.ndarray, n_classes: int | None = None) -> Classes:
        return cls(labels, np.arange(n_classes or labels.max() + 1))

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def is_binary(self) -> bool:
        return self.n_classes == 2

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.counted_labels, minlength=self.n_classes)

    @property
    def totals(self) -> np.ndarray:
        """Each class's weight. Without weights, its size."""
        return np.bincount(self.labels, self.weights, minlength=self.n_classes)

    def for_training(self, rows: Rows) -> Self:
        classes, labels = np.unique(self.table_labels[rows], return_inverse=True)
        return replace(self.take(rows), labels=labels, classes=classes)

    @property
    def table_labels(self) -> np.ndarray:
        return self.classes[self.labels]

    @property
    def score_columns(self) -> int:
        return 1 if self.is_binary else self.n_classes

    def in_table_terms(self, scores: np.ndarray, table: Self, absent: float) -> np.ndarray:
        """A class that these rows lack gets `absent` in every row."""
        if self.n_classes == table.n_classes:
            return scores
        widened = np.full((len(scores), table.n_classes), absent)
        widened[:, self.classes] = np.hstack([-scores, scores]) if self.is_binary else scores
        return widened

    @property
    def is_learnable(self) -> bool:
        return self.has_varied_labels

    def strata(self, bands: int) -> np.ndarray:
        return self.labels

    def indicators(self) -> np.ndarray:
        """Each class against the rest."""
        return self.labels == np.arange(self.n_classes)[:, None]


@dataclass(frozen=True, eq=False)
class Quantity(Target):
    """Labels are floats."""

    task = "regression"
    description = "a quantity"
    default_metric = "r2"
    linear_family = "ridge"

    @property
    def is_learnable(self) -> bool:
        return len(self) > 1

    def strata(self, bands: int) -> np.ndarray:
        """Equally large bands, from the lowest labels to the highest."""
        return self.labels.argsort(kind="stable").argsort() * bands // len(self)

    def indicators(self) -> np.ndarray:
        return self.labels[None]
