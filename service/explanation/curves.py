"""Effect curves: Friedman's (2001) partial dependence, of the delivered model."""

from typing import Literal

import numpy as np
import pandas as pd

from swarmsift.explanation.columns import ColumnValues
from swarmsift.explanation.delivered import Delivered
from swarmsift.explanation.record import Curve, CurvePoint
from swarmsift.explanation.sampling import evenly_by_weight

RANKED_ROWS = 1000
MOST_ROWS, FEWEST_ROWS, MOST_CELLS = 80, 20, 4000
MOST_CATEGORIES = 100
CELLS_A_CALL = 2_000_000


class Curves:
    """Each point is the mean prediction for one sample of rows, when all are given the same value."""

    def __init__(self, model: Delivered, inputs: pd.DataFrame, weights: np.ndarray, seed: int) -> None:
        self._model = model
        rng = np.random.default_rng(seed)
        rows = rng.permutation(np.flatnonzero(weights))
        if len(rows) > RANKED_ROWS:
            rows, shares = rows[evenly_by_weight(weights[rows], RANKED_ROWS)], np.ones(RANKED_ROWS)
        else:
            shares = weights[rows]
        predicted = model.predict(inputs.iloc[rows])
        self.mean_prediction: list[float] = np.average(predicted, axis=0, weights=shares).tolist()
        # Spread evenly from the lowest predictions to the highest, a few rows stand for the table far better.
        order = np.lexsort([predicted.max(axis=1), predicted.argmax(axis=1)])
        count = min(max(MOST_CELLS // inputs.shape[1], FEWEST_ROWS), MOST_ROWS)
        self._sample = inputs.iloc[rng.permutation(rows[order[evenly_by_weight(shares[order], count)]])]

    def of(self, columns: list[ColumnValues]) -> list[Curve]:
        settings = [(column.name, cells) for column in columns for cells in self._settings(column)]
        size = max(CELLS_A_CALL // self._sample.size, 1)
        batches = [settings[start : start + size] for start in range(0, len(settings), size)]
        means = iter([mean for batch in batches for mean in self._mean_predictions(batch)])
        return [
            Curve(
                column=column.name,
                unit=column.unit,
                kind=_kind(column),
                points=[CurvePoint(value=value, predicted=next(means)) for value in _shown(column)],
                other_categories=next(means) if len(_others(column)) else None,
                gap=next(means) if column.has_gaps else None,
            )
            for column in columns
        ]

    def _settings(self, column: ColumnValues) -> list:
        """What the column is set to: each value that is shown, a mixture of the other categories, and a gap."""
        settings, others = list(_shown(column)), _others(column)
        if len(others):
            settings.append(others.index.to_numpy()[evenly_by_weight(others.to_numpy(), len(self._sample))])
        return [*settings, np.nan] if column.has_gaps else settings

    def _mean_predictions(self, settings: list[tuple]) -> list[list[float]]:
        """In one call, since each call of a pipeline costs as much as thousands of rows."""
        copies = {name: np.tile(cells.to_numpy(), (len(settings), 1)) for name, cells in self._sample.items()}
        for number, (name, cells) in enumerate(settings):
            copies[name][number] = cells
        rows = pd.DataFrame({name: pd.Series(cells.ravel(), dtype=cells.dtype) for name, cells in copies.items()})
        return self._model.predict(rows).reshape(len(settings), len(self._sample), -1).mean(axis=1).tolist()


def _kind(column: ColumnValues) -> Literal["range", "values", "categories"]:
    if not column.is_number:
        return "categories"
    return "values" if column.levels else "range"


def _shown(column: ColumnValues) -> list:
    return column.grid if column.is_number else column.common[:MOST_CATEGORIES]


def _others(column: ColumnValues) -> pd.Series:
    """The weights of the categories that have no point of their own."""
    if column.is_number:
        return pd.Series()
    others = column.totals.drop(_shown(column))
    return others[others > 0]
