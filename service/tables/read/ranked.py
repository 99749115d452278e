"""A typed column, in half the memory of its floats."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Ranked:
    """Row i holds `distinct[ranks[i]]`, or a gap where that is -1. `np.asarray` gives the rows, with NaN for a gap."""

    ranks: np.ndarray
    distinct: np.ndarray  # In order: floats, or texts as objects.

    @classmethod
    def of_numbers(cls, numbers: np.ndarray, codes: np.ndarray) -> Self:
        """Row i holds `numbers[codes[i]]`. They may repeat, and be NaN."""
        known, ranks = ~np.isnan(numbers), np.full(len(numbers), -1, np.int32)
        distinct, ranks[known] = np.unique(numbers[known], return_inverse=True)
        return cls(ranks.take(codes), distinct)

    @property
    def dtype(self) -> np.dtype:
        return self.distinct.dtype

    @property
    def is_text(self) -> bool:
        return self.dtype == object

    @property
    def has_fractions(self) -> bool:
        return not self.is_text and bool((self.distinct != np.floor(self.distinct)).any())

    def counts(self) -> np.ndarray:
        """How many rows hold each distinct value."""
        return np.bincount(self.ranks + 1, minlength=len(self.distinct) + 1)[1:]

    def take(self, rows: np.ndarray | slice) -> np.ndarray:
        return np.append(self.distinct, np.nan).take(self.ranks[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self.take(slice(None))
