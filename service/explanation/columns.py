"""The values at which a column is explained. They are round or common, so that none is one row's own."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from swarmsift.tables.schema import Column

# A category or a value that fewer rows have might point to someone.
FEWEST_ROWS = 5
FEW_VALUES = 10
CURVE_SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
EVEN_POINTS = 6


def magnitude(size: float) -> int:
    """The exponent of the power of ten at or below a size."""
    return math.floor(math.log10(size)) if size else 0


@dataclass(frozen=True)
class ColumnValues:
    column: Column
    cells: pd.Series
    weights: np.ndarray
    groups: np.ndarray

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def unit(self) -> str:
        return "days since 1970" if self.column.date_order else self.column.unit

    @property
    def is_number(self) -> bool:
        return self.column.kind == "number"

    @property
    def has_gaps(self) -> bool:
        return len(self._known) < len(self.cells)

    @cached_property
    def totals(self) -> pd.Series:
        """The weight of each value, the commonest first."""
        return pd.Series(self._known_weights).groupby(self._known).sum().sort_values(ascending=False, kind="stable")

    @cached_property
    def common(self) -> list:
        """The values that enough rows and enough subjects have, the commonest first."""
        holders = pd.Series(self.groups[self._is_known]).groupby(self._known).agg(["size", "nunique"])
        # A handful of groups are sites and not people, and one site may have a category to itself.
        fewest_groups = min(FEWEST_ROWS, math.ceil((self.groups.max() + 1) / 10))
        is_common = (holders["size"] >= FEWEST_ROWS) & (holders["nunique"] >= fewest_groups)
        return self.totals.index[is_common[self.totals.index].to_numpy()].tolist()

    @cached_property
    def levels(self) -> list[float]:
        """The values of a numeric column that has just a few, such as a grade. Else empty."""
        distinct = np.unique(self._known).tolist()
        if distinct == [0, 1]:
            return distinct
        return sorted(self.common) if len(distinct) <= FEW_VALUES and len(self.common) > 1 else []

    @cached_property
    def grid(self) -> list[float]:
        """Over the middle 90% of a numeric column, and closest where its rows are."""
        if self.levels:
            return self.levels
        places = [*(self._quantiles[share] for share in CURVE_SHARES), *np.linspace(*self._middle, EVEN_POINTS)]
        return sorted({self._rounded(place) for place in places})

    @property
    def centre(self) -> float:
        """A round number at about the median."""
        return self._nearest_in_grid(0.5)

    @property
    def quartiles(self) -> tuple[float, float]:
        """Rounded. Where most rows share one value, the grid's ends stand in for them."""
        quantile = self._nearest_in_grid if self.levels else self._rounded_quantile
        low, high = quantile(0.25), quantile(0.75)
        return (low, high) if low < high else (self.grid[0], self.grid[-1])

    @property
    def step(self) -> float:
        """A power of ten that is an ordinary difference between two rows."""
        low, high = self.quartiles
        return 10.0 ** magnitude(2 * (high - low))

    @property
    def extremes(self) -> tuple[float, float]:
        """These are rows' own values, and are never shown."""
        return (self._known.min(), self._known.max()) if len(self._known) else (0.0, 0.0)

    @cached_property
    def _is_known(self) -> np.ndarray:
        return self.cells.notna().to_numpy()

    @cached_property
    def _known(self) -> np.ndarray:
        return self.cells.to_numpy()[self._is_known]

    @cached_property
    def _known_weights(self) -> np.ndarray:
        weights = self.weights[self._is_known]
        return weights if weights.any() else np.ones(len(weights))

    @cached_property
    def _inner(self) -> tuple[float, float]:
        """The range without the few lowest and highest rows."""
        ordered = np.sort(self._known)
        depth = min(FEWEST_ROWS - 1, (len(ordered) - 1) // 2)
        return (ordered[depth], ordered[-1 - depth]) if len(ordered) else (0.0, 0.0)

    @cached_property
    def _middle(self) -> tuple[float, float]:
        low, high = self._quantiles[CURVE_SHARES[0]], self._quantiles[CURVE_SHARES[-1]]
        return (low, high) if low < high else self._inner

    @cached_property
    def _decimals(self) -> int:
        lower, upper = self._quantiles[0.25], self._quantiles[0.75]
        spread = (upper - lower) or (self._middle[1] - self._middle[0]) or abs(lower)
        decimals = 1 - magnitude(spread)
        return decimals if (self._known % 1).any() else min(decimals, 0)

    @cached_property
    def _quantiles(self) -> dict[float, float]:
        """All that are needed, since each call sorts the column."""
        shares = (*CURVE_SHARES, 0.25, 0.75)
        if not len(self._known):
            return dict.fromkeys(shares, 0.0)
        values = np.quantile(self._known, shares, weights=self._known_weights, method="inverted_cdf")
        return dict(zip(shares, values.clip(*self._inner), strict=True))

    def _rounded(self, value: float) -> float:
        return round(float(value), self._decimals) + 0.0  # No negative zero.

    def _rounded_quantile(self, share: float) -> float:
        return self._rounded(self._quantiles[share])

    def _nearest_in_grid(self, share: float) -> float:
        return min(self.grid, key=lambda value: abs(value - self._quantiles[share]))
