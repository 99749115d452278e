"""Coefficients and odds ratios for a paper's table, from the terms of an equation."""

import numpy as np

from swarmsift.explanation.columns import ColumnValues
from swarmsift.explanation.record import Categories, Effect, Line, Spline, Steps, Term, in_full

LARGEST_LOG_ODDS = 700  # Beyond it, the odds are no longer a float.


def effects_of(term: Term, column: ColumnValues, is_marked: bool, are_log_odds: bool) -> list[Effect]:
    """A gap has an effect of its own only if it `is_marked`. Else it just counts as a typical value."""
    assert not isinstance(term.value, Steps)
    changes = _changes(term.value, column)
    if is_marked and isinstance(term.gap, list):
        if not isinstance(term.value, Categories):
            changes[f"a gap against {in_full(column.centre)}"] = np.array(term.gap)
        elif column.common:
            changes[f"a gap against {column.common[0]}"] = np.subtract(term.gap, term.value.points[column.common[0]])
    return [
        Effect(
            column=column.name,
            comparison=comparison,
            coefficients=change.tolist(),
            odds_ratios=np.exp(change.clip(max=LARGEST_LOG_ODDS)).tolist() if are_log_odds else None,
        )
        for comparison, change in changes.items()
    ]


def _changes(value: Line | Spline | Categories, column: ColumnValues) -> dict[str, np.ndarray]:
    if isinstance(value, Categories):
        common, points = column.common, value.points
        return {f"{name} against {common[0]}": np.subtract(points[name], points[common[0]]) for name in common[1:]}
    if isinstance(value, Line) and len(column.levels) != 2:
        return {f"per {in_full(column.step)}": column.step * np.array(value.slope)}
    low, high = column.levels if len(column.levels) == 2 else column.quartiles
    if low == high:
        return {}
    return {f"{in_full(high)} against {in_full(low)}": _points_at(high, value) - _points_at(low, value)}


def _points_at(number: float, value: Line | Spline) -> np.ndarray:
    if isinstance(value, Line):
        limited = np.clip(number, *value.limits) if value.limits else number
        return (limited - value.centre) * np.array(value.slope)
    places, points = [knot.value for knot in value.knots], np.array([knot.points for knot in value.knots])
    return np.array([np.interp(number, places, of_score) for of_score in points.T])
