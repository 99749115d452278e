"""A linear model's whole equation, in the table's own units.

Each column is prepared alone, and a linear model's calibrated scores are a sum over the prepared columns. So the
equation is read off the delivered pipeline itself, by giving it every value at which a column's treatment changes.
"""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from swarmsift.explanation.columns import ColumnValues, magnitude
from swarmsift.explanation.delivered import Delivered
from swarmsift.explanation.effects import effects_of
from swarmsift.explanation.prepared import Treatment, treatments
from swarmsift.explanation.record import Categories, Equation, Knot, Line, Points, Spline, Step, Steps, Term
from swarmsift.study.result import Result

DECIMALS = 8  # Of points, so that hundreds of terms still sum to within 1e-6.
CELLS_A_CALL = 4_000_000
TRIAL_MIXTURES = 20


def find_equation(model: Delivered, columns: Mapping[str, ColumnValues], result: Result) -> Equation | None:
    """None unless the model is linear. `columns` are all its inputs, in the order in which the terms are to come."""
    if model.preparer is None or not hasattr(_last_step(model.estimator), "coef_"):
        return None
    classes = list(result.classes)
    commonest = max(classes, key=result.classes.__getitem__, default=None)
    reference = classes[0] if result.positive is not None else commonest
    reader = _Reader(model, columns, None if reference is None else classes.index(reference))
    if not reader.is_linear():
        return None
    terms = [reader.term(name) for name in columns if name in result.features]
    effects = [effects_of(term, columns[term.column], reader.is_marked(term.column), bool(classes)) for term in terms]
    return Equation(
        scores=[name for name in classes if name != reference] or [result.target],
        reference_class=reference,
        threshold=result.threshold,
        intercept=reader.intercept,
        terms=terms,
        effects=list(chain.from_iterable(effects)),
    )


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


class _Reader:
    """Every term is 0 at its column's first trial value: a number's centre, or the commonest category."""

    def __init__(self, model: Delivered, columns: Mapping[str, ColumnValues], reference: int | None) -> None:
        self._model, self._columns, self._reference = model, columns, reference
        self._preparer: Any = model.preparer
        self._treatments = treatments(self._preparer)
        self._trials = {name: _trial_values(column, self._treatments.get(name)) for name, column in columns.items()}
        self._prepared = self._prepare(self._trials)
        self._origin = self._prepared[0]
        self._base = self._scores(self._origin[None])[0]
        self._coefficients = self._find_coefficients()
        self._spread = np.ptp(self._scores(self._prepared), axis=0).max()
        # A quantity may be tiny throughout.
        self._decimals = DECIMALS - (min(magnitude(self._spread), 0) if reference is None else 0)

    @property
    def intercept(self) -> Points:
        return _rounded(self._base, self._decimals)

    def is_linear(self) -> bool:
        """Coefficients alone do not show that: a Poisson regression has them too."""
        shares = np.random.default_rng(0).random((TRIAL_MIXTURES, len(self._origin)))
        rows = np.vstack([self._prepared, self._prepared.min(axis=0) + shares * np.ptp(self._prepared, axis=0)])
        expected = self._base + (rows - self._origin) @ self._coefficients
        return np.allclose(self._scores(rows), expected, rtol=1e-12, atol=1e-8 * self._spread)

    def is_marked(self, name: str) -> bool:
        return self._treatments[name].is_marked

    def term(self, name: str) -> Term:
        column, treatment, values = self._columns[name], self._treatments[name], self._trials[name]
        *points, gap = self._points(name, self._prepared[: len(values)])
        value: Line | Spline | Categories
        if not column.is_number:
            value = self._categories(column, points)
        elif len(treatment.knots) > 2:
            value = self._spline(treatment.knots, points[1:])
        else:
            value = self._line(values[:-1], points, is_limited=bool(treatment.knots))
        if treatment.helper:
            return _term(column, value, self._gap_by_helper(name, self._columns[treatment.helper]))
        return _term(column, value, _rounded(gap, self._decimals))

    def _line(self, values: list[float], points: list[np.ndarray], is_limited: bool) -> Line:
        centre, low, high = values
        slope = (points[2] - points[1]) / (high - low)
        decimals = self._decimals_of_values([low, high], slope)
        return Line(
            slope=_rounded(slope, self._decimals + magnitude(high - low) + 1),
            centre=centre,
            limits=(round(low, decimals), round(high, decimals)) if is_limited else None,
        )

    def _spline(self, knots: list[float], points: list[np.ndarray]) -> Spline:
        decimals = self._decimals_of_values(knots, np.diff(points, axis=0) / np.diff(knots)[:, None])
        pairs = zip(_rounded(np.array(knots), decimals), points, strict=True)
        return Spline(knots=[Knot(value=value, points=_rounded(own, self._decimals)) for value, own in pairs])

    def _categories(self, column: ColumnValues, points: list[np.ndarray]) -> Categories:
        *known, other = (_rounded(own, self._decimals) for own in points)
        names, common = column.totals.index.tolist(), set(column.common)
        rare = [name for name in names if name not in common]
        return Categories(points=dict(zip(names, known, strict=True)), other=other, rare=rare)

    def _gap_by_helper(self, name: str, helper: ColumnValues) -> Term:
        cuts = self._treatments[name].helper_cuts
        values = [*cuts, 2 * abs(max(cuts, default=0)) + 1, np.nan] if helper.is_number else self._trials[helper.name]
        trials = {other: own[:1] for other, own in self._trials.items()} | {name: [np.nan], helper.name: values}
        *points, gap = self._points(name, self._prepare(trials))
        if not helper.is_number:
            return _term(helper, self._categories(helper, points), _rounded(gap, self._decimals))
        pairs = zip([*cuts, None], points, strict=True)
        steps = [Step(up_to=cut, points=_rounded(own, self._decimals)) for cut, own in pairs]
        return _term(helper, Steps(steps=steps), _rounded(gap, self._decimals))

    def _decimals_of_values(self, knots: list[float], slopes: np.ndarray) -> int:
        """Enough that rounding a value moves the points no more than rounding them does, and keeps knots apart."""
        return max(self._decimals + magnitude(np.abs(slopes).max()) + 1, 2 - magnitude(np.diff(knots).min()))

    def _points(self, name: str, prepared: np.ndarray) -> np.ndarray:
        outputs = self._treatments[name].outputs
        return (prepared[:, outputs] - self._origin[outputs]) @ self._coefficients[outputs]

    def _prepare(self, trials: Mapping[str, list]) -> np.ndarray:
        """Row i has each column's ith value, or else its first."""
        length = max(map(len, trials.values()))
        rows = {
            name: pd.Series(values + values[:1] * (length - len(values)), dtype=self._columns[name].cells.dtype)
            for name, values in trials.items()
        }
        return np.asarray(self._preparer.transform(pd.DataFrame(rows)), float)

    def _scores(self, prepared: np.ndarray) -> np.ndarray:
        scores = self._model.scores(prepared)
        if self._reference is None:
            return scores
        return np.delete(scores - scores[:, [self._reference]], self._reference, axis=1)

    def _find_coefficients(self) -> np.ndarray:
        """Of each prepared column, with calibration. Each is moved about as far as it varies, which loses no digits."""
        moves = np.ptp(self._prepared, axis=0)
        moves[moves == 0] = 1
        size, changes = max(CELLS_A_CALL // len(moves), 1), []
        for start in range(0, len(moves), size):
            moved = np.arange(start, min(start + size, len(moves)))
            rows = np.tile(self._origin, (len(moved), 1))
            rows[np.arange(len(moved)), moved] += moves[moved]
            changes.append(self._scores(rows) - self._base)
        return np.vstack(changes) / moves[:, None]


def _trial_values(column: ColumnValues, treatment: Treatment | None) -> list:
    """A number's centre and its knots or ends; or the categories and an unseen one. A gap comes last."""
    if not column.is_number:
        known = column.totals.index.tolist()
        return [*known, max(known, key=len, default="") + "?", np.nan]
    if treatment and treatment.knots:
        return [min(max(column.centre, treatment.knots[0]), treatment.knots[-1]), *treatment.knots, np.nan]
    low, high = column.extremes
    return [column.centre, low, high if high > low else low + abs(low) + 1, np.nan]


def _term(column: ColumnValues, value: Line | Spline | Categories | Steps, gap: Points | Term) -> Term:
    return Term(column=column.name, unit=column.unit, value=value, gap=gap, gap_marks=column.column.missing)


def _rounded(numbers: np.ndarray, decimals: int) -> list[float]:
    return [round(number, decimals) + 0.0 for number in numbers.tolist()]  # No negative zero.
