"""Gradient boosting that grows LightGBM's trees (Ke et al., 2017), without the library's cost for each fit and tree.

It follows LightGBM 4.7 with `LIBRARY_SETTINGS` down to the random streams and the rounding, and the raw scores
agree within 1e-9 of their size. Where the library rounds otherwise, a tie between splits may go the other way, and
later trees then differ. That can happen on another type of processor, or with a setting of more than 15 digits,
which the library may read one bit off.
"""

import math

import numpy as np

from swarmsift.trainables.kernels.binning import Bins
from swarmsift.trainables.kernels.boosting_settings import Settings
from swarmsift.trainables.kernels.compiling import entry, inner
from swarmsift.trainables.kernels.draws import ROWS_PER_STREAM, draw_columns, draw_rows, first_states
from swarmsift.trainables.kernels.growing import Tree, empty_tree, grow
from swarmsift.trainables.kernels.histograms import COLUMN
from swarmsift.trainables.kernels.splits import EPSILON


def boost(
    bins: Bins,
    columns: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    weights: np.ndarray | None,
    seed: int,
    settings: Settings,
    last_only: bool = False,
) -> np.ndarray:
    """The test rows' raw scores after each round: (rounds, test rows, a score for each of three or more classes or 1).

    With `last_only`, only the last round's.
    `n_classes` is 0 for a quantity. A class that training lacks keeps a score of about -34.5.
    """
    if settings.num_leaves < 2:
        raise ValueError(f"num_leaves must be at least 2, not {settings.num_leaves}")
    # One type for each setting, or the kernel would be compiled again for each mix.
    settings = Settings._make(type(default)(given) for default, given in zip(Settings(), settings, strict=True))
    n_train, n_rows = len(labels), bins.codes.shape[1]
    labels = np.array(labels, np.float32)
    weights = np.ones(n_train, np.float32) if weights is None else np.array(weights, np.float32)
    first_scores, learns = _first_scores(labels, n_classes, weights)
    row_state, column_state, threshold_state = first_states(int(seed))
    usable = _usable_columns(bins, np.asarray(columns, np.int64), threshold_state)
    staged = np.empty((1 if last_only else settings.n_estimators, n_rows - n_train, len(first_scores)))
    if not len(usable):
        staged[:] = first_scores
        return staged
    n_drawn = min(max(1, int(len(usable) * settings.colsample_bytree + 0.5)), len(usable))
    tree = empty_tree(usable, n_drawn, settings.num_leaves, n_rows)
    scores = np.repeat(first_scores[:, None], n_rows, axis=1)
    row_states = row_state + np.arange(math.ceil(n_train / ROWS_PER_STREAM))
    _boost(
        tree,
        bins.codes,
        labels,
        int(n_classes),
        weights,
        learns,
        row_states,
        column_state,
        settings,
        scores,
        staged,
        rows=np.arange(n_rows, dtype=np.uint32),
        taken=np.zeros(len(usable), bool),
        pairs=np.empty((len(scores), n_train), complex),
        odds=np.empty(len(scores)),
    )
    return staged


def _usable_columns(bins: Bins, columns: np.ndarray, threshold_state: int) -> np.ndarray:
    columns = columns[bins.n_bins[columns] > 1]
    usable = np.empty(len(columns), COLUMN)
    usable["index"], usable["stream"] = columns, threshold_state + np.arange(len(columns))
    for name in ("n_bins", "implied_bin", "has_gaps", "is_category"):
        usable[name] = getattr(bins, name)[columns]
    return usable


def _first_scores(labels: np.ndarray, n_classes: int, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best constant scores, and whether each has anything to learn. `cumsum` adds in order, as LightGBM does."""
    weights = weights.astype(float)
    total = weights.cumsum()[-1]
    if n_classes == 0:
        return (labels * weights).cumsum()[-1:] / total, np.array([True])
    shares = np.bincount(labels.astype(int), weights, n_classes) / total
    if n_classes == 2:
        share = min(max(shares[1], EPSILON), 1 - EPSILON)
        return np.array([math.log(share / (1 - share))]), np.array([labels.min() < labels.max()])
    return np.array([math.log(max(share, EPSILON)) for share in shares]), (shares > EPSILON) & (shares < 1 - EPSILON)


@inner(forceinline=True)
def _pair(gradient: float, hessian: float, weight: float) -> complex:
    """LightGBM keeps both in single precision."""
    return complex(np.float64(np.float32(gradient * weight)), np.float64(np.float32(hessian * weight)))


@inner
def _differentiate(
    scores: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    weights: np.ndarray,
    bag: np.ndarray,
    pairs: np.ndarray,
    odds: np.ndarray,
) -> None:
    """Write the loss's gradient and hessian for each score of each row in `bag`."""
    if n_classes == 0:
        for row in bag:
            pairs[0, row] = _pair(np.float32(scores[0, row] - labels[row]), 1.0, weights[row])
    elif n_classes == 2:
        for row in bag:
            sign = 2.0 * labels[row] - 1.0
            error = 1.0 / (1.0 + math.exp(sign * scores[0, row]))
            pairs[0, row] = _pair(-sign * error, error * (1.0 - error), weights[row])
    else:
        redundancy = n_classes / (n_classes - 1)
        for row in bag:
            highest, total = -np.inf, 0.0
            for label in range(n_classes):
                highest = max(highest, scores[label, row])
            for label in range(n_classes):
                odds[label] = math.exp(scores[label, row] - highest)
                total += odds[label]
            for label in range(n_classes):
                chance = odds[label] / total
                gradient = chance - (label == labels[row])
                pairs[label, row] = _pair(gradient, redundancy * chance * (1.0 - chance), weights[row])


@entry
def _boost(
    tree: Tree,
    codes: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    weights: np.ndarray,
    learns: np.ndarray,
    row_states: np.ndarray,
    column_state: int,
    settings: Settings,
    scores: np.ndarray,
    staged: np.ndarray,
    rows: np.ndarray,
    taken: np.ndarray,
    pairs: np.ndarray,
    odds: np.ndarray,
) -> None:
    """Fill `staged` with the last rounds that it has room for. The last four arrays are working space."""
    n_train = n_bagged = len(labels)
    column_state = draw_columns(column_state, taken, tree.drawn)  # LightGBM draws once before the first tree.
    first_kept = settings.n_estimators - len(staged)
    for stage in range(settings.n_estimators):
        # LightGBM stops drawing rows once it has drawn them all.
        if settings.subsample < 1 and (stage == 0 or n_bagged < n_train):
            n_bagged = draw_rows(row_states, settings.subsample, rows[:n_train])
        _differentiate(scores, labels, n_classes, weights, rows[:n_bagged], pairs, odds)
        for output in range(len(scores)):
            if learns[output]:
                column_state = draw_columns(column_state, taken, tree.drawn)
                grow(tree, codes, pairs[output], rows, n_bagged, settings, scores[output])
            if stage >= first_kept:
                for row in range(staged.shape[1]):
                    staged[stage - first_kept, row, output] = scores[output, n_train + row]
