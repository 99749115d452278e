"""A numeric column in a few bands. The edges are round and the outer bands open, so that none is a row's value."""

from collections.abc import Callable
from itertools import pairwise
from math import floor, log10

import numpy as np

MOST_BANDS, BAND_ROWS = 4, 40
# How much further from an even split, as a share of the rows, an edge may lie for being one step rounder.
WORTH_OF_ROUNDNESS = 0.05
ROUND_STEPS = (10, 5, 1, 0.5, 0.1, 0.05, 0.01, 0.005, 0.001)


def in_bands(values: np.ndarray, are_days: bool, fewest_rows: int) -> tuple[np.ndarray, list[str]]:
    """Each value's band, and the bands' names. Days count from 1970."""
    ordered = np.sort(values)
    edges = _edges(ordered, (_round_days if are_days else _round_numbers)(ordered), fewest_rows)
    if are_days:
        names = _names(edges, _date, "before {}", "{} or later", are_whole=True)
    else:
        names = _names(edges, number_name, "under {}", "{} or more", are_whole=not (values % 1).any())
        if edges and ordered[ordered.searchsorted(edges[0]) - 1] == ordered[0]:  # The whole band shares one value.
            names[0] = number_name(ordered[0])
    return np.searchsorted(edges, values, "right"), names


def number_name(value: float) -> str:
    return f"{value:z.12g}"


def _date(day: float) -> str:
    return str(np.datetime64(int(day), "D"))


def _percentiles(ordered: np.ndarray) -> np.ndarray:
    return ordered[np.arange(2, 99) * len(ordered) // 100]


def _round_numbers(ordered: np.ndarray) -> list[np.ndarray]:
    """Possible edges, the roundest first."""
    marks = _percentiles(ordered)
    size = 10.0 ** floor(log10(np.ptp(marks) or np.ptp(ordered) or 1))
    steps = [step * size for step in ROUND_STEPS]
    if not (ordered % 1).any():
        steps = [step for step in steps if step >= 1]
    multiples = [np.unique(np.floor(marks / step) + np.array([[0], [1]])) * step for step in steps]
    return [np.array([float(number_name(edge)) for edge in edges]) for edges in multiples]


def _round_days(ordered: np.ndarray) -> list[np.ndarray]:
    """The first days of years; of months; and any."""
    days = _percentiles(ordered).astype(int).astype("datetime64[D]")
    periods = [days.astype(f"datetime64[{unit}]") for unit in "YMD"]
    years, months, any_day = (np.union1d(one, one + 1).astype("datetime64[D]").astype(float) for one in periods)
    return [years, years, years, months, months, months, any_day]  # Each is worth three steps of a number.


def _edges(ordered: np.ndarray, by_roundness: list[np.ndarray], fewest_rows: int) -> list[float]:
    candidates = np.concatenate(by_roundness)
    blemish = WORTH_OF_ROUNDNESS * np.repeat(np.arange(len(by_roundness)), [len(edges) for edges in by_roundness])
    rows, below = len(ordered), ordered.searchsorted(candidates)
    at_lowest = ordered.searchsorted(ordered[0], "right")
    if at_lowest >= rows / MOST_BANDS:  # Such as those with no positive node, who deserve a band of their own.
        blemish[below == at_lowest] /= 100
    bands = min(max(rows // BAND_ROWS, 2), MOST_BANDS)
    least = max(fewest_rows, rows // 50)
    edges, start = [], 0
    for left in range(bands, 1, -1):
        fits = (below - start >= least) & (rows - below >= least)
        if not fits.any():
            break
        miss = np.abs(below - start - (rows - start) / left) / rows
        best = np.where(fits, miss + blemish, np.inf).argmin()
        edges.append(float(candidates[best]))
        start = below[best]
    return edges


def _names(edges: list[float], name: Callable[[float], str], first: str, last: str, are_whole: bool) -> list[str]:
    def between(low: float, high: float) -> str:
        if not are_whole:
            return f"{name(low)} to under {name(high)}"
        return name(low) if high - low == 1 else f"{name(low)} to {name(high - 1)}"

    if not edges:
        return ["any value"]
    return [first.format(name(edges[0])), *(between(*pair) for pair in pairwise(edges)), last.format(name(edges[-1]))]
