"""What a subset of features costs."""

from collections.abc import Iterable

import numpy as np


class Costs:
    """Each item is a price and the features that need it. It is paid once if any of them is chosen."""

    def __init__(self, n_features: int, items: Iterable[tuple[float, list[int]]]) -> None:
        self._own = np.zeros(n_features)
        bundles = []
        for price, features in items:
            if len(features) == 1:
                self._own[features] += price
            else:
                bundles.append((price, np.isin(np.arange(n_features), features)))
        self._prices = np.array([price for price, _ in bundles], dtype=float)
        self._members = np.array([members for _, members in bundles], dtype=bool).reshape(-1, n_features)

    def total(self, mask: np.ndarray) -> float:
        # Rounded, so that 0.1 and 0.2 fit under a cap of 0.3.
        return round(float(self._own[mask].sum() + self._prices[self._paid(mask)].sum()), 9)

    def to_add(self, mask: np.ndarray) -> np.ndarray:
        """What each feature would add to the mask's total."""
        return self._own + (self._prices * ~self._paid(mask)) @ self._members

    def _paid(self, mask: np.ndarray) -> np.ndarray:
        return (self._members & mask).any(axis=1)
