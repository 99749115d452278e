"""Finds a signal that lies in the differences between near twins, as in a spectrum, or in a total and its parts.

The rankings cannot see it: ranks blur a small difference, and a twin of a column that is taken adds nothing there.
So these steps are plain least squares, on the columns as a linear model gets them.
"""

import numpy as np

from swarmsift.trainables.selection.ranks import RankedRows
from swarmsift.trainables.selection.relevance import products
from swarmsift.trainables.weighted import design_effect, relative

MAX_STEPS, ROWS_A_STEP = 15, 5
MAX_PAIRED = 200
MAX_CELLS = 10_000_000  # The steps need a copy of the table in double precision.
# Ridge penalties, as shares of a column's variance. The heavy one shrinks any difference between twins away.
SLIGHT_PENALTY, HEAVY_PENALTY = 1e-7, 0.1
PAIR_PENALTY = 1e-5  # Above the rounding error of `products`.
# The share of the target's variance that the heavy penalty must lose.
LEAST_LOSS = 0.05
DECIMALS = 7  # Gains are rounded, so that last bits decide no tie.


def leading_features(rows: RankedRows, usual_order: np.ndarray) -> list[int]:
    """The features of a least-squares fit that depends on such differences, best first. Most tables have none."""
    fold = rows.fold
    if fold.target.score_columns > 1 or len(fold.train) < 2 or rows.table.size > MAX_CELLS:
        return []
    sample = _one_row_a_subject(rows)
    weights = relative(fold.target.take(sample).weights)
    n_rows = len(sample) / design_effect(weights)
    steps = min(MAX_STEPS, int(n_rows / ROWS_A_STEP))
    if steps < 2:
        return []
    table = _unit_series(fold.train[:, sample], weights)
    (target,) = _unit_series(fold.target.labels[None, sample], weights)
    # What choosing one of so many columns gains by chance, in the logarithm of the share that is left.
    charge = 2 * np.log(max(len(table), 3)) / n_rows

    taken = _forward(table, target, steps)
    order, shares_left = _backward(table[taken], target)
    size = 1 + int((shares_left * np.exp(charge * np.arange(1, len(order) + 1))).argmin())
    columns = np.array(taken)[order[:size]]
    usual_columns = usual_order.argsort()[fold.column_feature].argsort(kind="stable")[:size]

    shares = 1 / len(target) if weights is None else weights / weights.sum()
    with_differences = _left_out_error(table[columns], target, shares, SLIGHT_PENALTY) * np.exp(charge * size)
    without_them = min(_left_out_error(table[own], target, shares, HEAVY_PENALTY) for own in (columns, usual_columns))
    if without_them - with_differences < LEAST_LOSS:
        return []
    return list(dict.fromkeys(fold.column_feature[columns].tolist()))


def _one_row_a_subject(rows: RankedRows) -> np.ndarray:
    """Least squares could learn a few subjects by heart, and their other rows would then vouch for it."""
    fold = rows.fold
    sample = np.arange(len(fold.target))[rows.sample]
    if fold.subjects is None:
        return sample
    shuffled = np.random.default_rng(fold.seed).permutation(sample)
    _, first_of_each = np.unique(fold.subjects[shuffled], return_index=True)
    return np.sort(shuffled[first_of_each])


def _unit_series(series: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Centred, and of length 1 unless constant. Their plain products are then the weighted correlations."""
    centred = series.astype(float)
    centred -= np.average(centred, axis=1, weights=weights)[:, None]
    centred[np.ptp(series, axis=1) == 0] = 0
    if weights is not None:
        centred *= np.sqrt(weights)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(lengths > 0, lengths, 1)


def _best_pair(table: np.ndarray, covariances: np.ndarray) -> list[int]:
    """The two columns that gain most from each other. Alone, neither may be worth a step."""
    columns = np.argsort(-np.abs(covariances).round(DECIMALS), kind="stable")[:MAX_PAIRED]
    scaled, own = table[columns] * np.sqrt(table.shape[1]), covariances[columns]
    sums = products(scaled, scaled)
    lengths = np.sqrt(sums.diagonal()).clip(1)
    correlations = sums / np.outer(lengths, lengths)
    # What the second of each pair adds to the first, less what it explains alone.
    added = (own - correlations * own[:, None]) ** 2 / ((1 - correlations**2).clip(0) + PAIR_PENALTY)
    gains = (added - own**2).round(DECIMALS)
    np.fill_diagonal(gains, -np.inf)
    return columns[list(np.unravel_index(gains.argmax(), gains.shape))].tolist()


def _forward(table: np.ndarray, target: np.ndarray, steps: int) -> list[int]:
    """After the best pair, each step takes the column that explains most of what is left."""
    covariances, variances = _products(table, target), table.any(axis=1).astype(float)
    factor = np.empty((0, len(table)))
    pair, taken = _best_pair(table, covariances), list[int]()
    for step in range(min(steps, len(table))):
        gains = (covariances**2 / (variances + SLIGHT_PENALTY)).round(DECIMALS)
        gains[taken] = -1
        column = pair[step] if step < len(pair) else int(gains.argmax())
        scale = np.sqrt(variances[column] + SLIGHT_PENALTY)
        row = (_products(table, table[column]) - _products(factor.T, factor[:, column])) / scale
        covariances = covariances - row * covariances[column] / scale
        variances = (variances - row**2).clip(0)
        factor = np.vstack([factor, row])
        taken.append(column)
    return taken


def _backward(table: np.ndarray, target: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The columns, the last to be dropped first, and the share of the target that each first few leave.

    A forward step may take a column only because its twin has not come up yet.
    """
    gram, covariances = _gram(table, SLIGHT_PENALTY), _products(table, target)
    left, dropped, shares_left = list(range(len(table))), [], []
    while left:
        inverse = np.linalg.inv(gram[np.ix_(left, left)])
        coefficients = inverse @ covariances[left]
        shares_left.append(1 - coefficients @ covariances[left])
        losses = (coefficients**2 / inverse.diagonal()).round(DECIMALS)
        dropped.append(left.pop(int(losses.argmin())))
    return dropped[::-1], np.array(shares_left[::-1])


def _left_out_error(table: np.ndarray, target: np.ndarray, shares: np.ndarray | float, penalty: float) -> float:
    """Of a ridge regression, with each row left out in turn. Twins that differ in one odd row gain nothing there.

    `shares` are the rows' shares of the weight, and so their leverage on the intercept.
    """
    solved = np.einsum("ij,jk->ik", np.linalg.inv(_gram(table, penalty)), table)
    residuals = target - _products(table.T, _products(solved, target))
    leverages = shares + (table * solved).sum(axis=0)
    return float(np.square(residuals / (1 - leverages)).sum())


def _products(table: np.ndarray, series: np.ndarray) -> np.ndarray:
    """Not through BLAS, whose sums depend on its threads."""
    return np.einsum("ij,j->i", table, series)


def _gram(table: np.ndarray, penalty: float) -> np.ndarray:
    return np.einsum("ik,jk->ij", table, table) + penalty * np.eye(len(table))
