"""Where a fitted preparation puts each column, and the values at which its treatment of one changes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import OneHotEncoder


class Treatment(NamedTuple):
    """What a preparation does with one chosen column."""

    outputs: list[int]  # The places of the prepared columns that come from it.
    knots: list[float]  # The ends and the bends of its normal scores, if it gets those.
    helper: str | None  # The column by which its gaps are filled.
    helper_cuts: list[float]  # The filling changes just above each of these values of a numeric helper.
    is_marked: bool = False  # Whether its gaps have a marker.


def treatments(preparer: ColumnTransformer) -> dict[str, Treatment]:
    found: dict[str, Treatment] = {}
    for part, pipeline, names in preparer.transformers_:
        if part == "remainder":
            continue
        steps = [step for _, step in pipeline.steps]
        helper, cuts = None, []
        if part.startswith("grouped"):
            names, helper, cuts = names[:1], names[1], _cuts(steps[1])
        outputs = _outputs(preparer.output_indices_[part], steps[-1], len(names))
        for number, (name, own) in enumerate(zip(names, outputs, strict=True)):
            if name in found:  # Its gap marker, which comes after its values.
                found[name] = found[name]._replace(outputs=found[name].outputs + own, is_marked=True)
            else:
                found[name] = Treatment(own, _knots(steps, number), helper, cuts)
    return found


def _outputs(block: slice, last_step: Any, n_columns: int) -> Iterator[list[int]]:
    widths = [(block.stop - block.start) // n_columns] * n_columns
    if isinstance(last_step, OneHotEncoder):
        widths = [min(len(seen), last_step.max_categories) for seen in last_step.categories_]
    for end, width in zip(block.start + np.cumsum(widths), widths, strict=True):
        yield list(range(end - width, end))


def _knots(steps: list[Any], column: int) -> list[float]:
    """The stock transformer has its knots at even steps of the score, and most of them on a straight line."""
    for step in steps:
        if isinstance(step, FrozenEstimator) and hasattr(step, "quantiles_"):
            knots = step.quantiles_[:, column]
            strides = np.diff(knots)
            rounding = 1e-10 * strides[1:] + 1e-14 * np.abs(knots).max()
            is_bend = np.abs(np.diff(strides)) > rounding
            return knots[[True, *is_bend, True]].tolist()
    return []


def _cuts(imputer: Any) -> list[float]:
    """A tree compares in single precision. Each cut is the last such number on its left side, at its shortest."""
    tree = next(one.estimator for one in imputer.imputation_sequence_ if one.feat_idx == 0).tree_
    thresholds = np.sort(tree.threshold[tree.feature >= 0])
    nearest = thresholds.astype(np.float32)
    cuts = np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    return [float(str(cut)) for cut in cuts]
