"""An SVM for many classes: each pair of them is solved on its own samples, which are few among all.

The samples are sorted by class, and class c has those from `starts[c]` to `starts[c + 1]`. As in libsvm,
`coef[c, sample]` is a sample's coefficient in the pair of its own class and class c.
"""

import numpy as np

from swarmsift.trainables.kernels.compiling import compiled, entry, inner
from swarmsift.trainables.kernels.lanes import LANES, Lanes, aligned, load, multiply_add, padded, spread, store, where
from swarmsift.trainables.kernels.rows import fill_block, whole_rows
from swarmsift.trainables.kernels.smo import CEILING, COEF, FLOOR, RESIDUAL, solve


@inner(forceinline=True)
def class_score(votes: float, total: float) -> float:
    """As in scikit-learn, the total of a class's decisions only breaks ties between votes."""
    return votes + total / (3 * (abs(total) + 1))


@compiled
def _pair_table(train: np.ndarray, starts: np.ndarray, a: int, b: int) -> np.ndarray:
    size_a, size_b = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
    table = np.empty((len(train), size_a + size_b), np.float32)
    for f in range(len(train)):
        from_a, from_b, first, second = train[f, starts[a] :], train[f, starts[b] :], table[f], table[f, size_a:]
        for t in range(size_a):
            first[t] = from_a[t]
        for t in range(size_b):
            second[t] = from_b[t]
    return table


@entry
def _solve_pairs(
    train: np.ndarray,
    starts: np.ndarray,
    limits: np.ndarray,
    gamma: float,
    max_iterations: int,
    memory: np.ndarray,
    columns: np.ndarray,
    coef: np.ndarray,
    intercepts: np.ndarray,
) -> None:
    no_tests = np.empty((len(train), 0), np.float32)
    for a in range(len(coef)):
        for b in range(a + 1, len(coef)):
            table, size_a = _pair_table(train, starts, a, b), starts[a + 1] - starts[a]
            count = table.shape[1]
            state = aligned(4, padded(count), np.float64)
            for t in range(0, state.size, LANES):
                store(state, t, spread(0.0))
            for t in range(size_a):
                state[RESIDUAL, t], state[CEILING, t] = 1.0, limits[starts[a] + t]
            for t in range(size_a, count):
                state[RESIDUAL, t], state[FLOOR, t] = -1.0, -limits[starts[b] + t - size_a]
            intercepts[a, b] = solve(whole_rows(table, no_tests, columns, gamma, memory), state, 0.0, max_iterations)
            for t in range(size_a):
                coef[b, starts[a] + t] = state[COEF, t]
            for t in range(size_a, count):
                coef[a, starts[b] + t - size_a] = state[COEF, t]


@inner(forceinline=True)
def _weighted_sum(values: np.ndarray, coef: np.ndarray, start: int, end: int) -> Lanes:
    total = spread(0.0)
    for sample in range(start, end):
        total = multiply_add(load(values, sample * LANES), coef[np.uint64(sample)], total)
    return total


@entry
def _vote(
    samples: np.ndarray,
    starts: np.ndarray,
    coef: np.ndarray,
    intercepts: np.ndarray,
    gamma: float,
    blocks: np.ndarray,
    scores: np.ndarray,
) -> None:
    """`blocks` and `scores` hold `LANES` test samples at a time: column after column, and class after class."""
    n_classes, one, zero = len(coef), spread(1.0), spread(0.0)
    values, votes = aligned(len(samples), LANES, np.float32), aligned(n_classes, LANES, np.float64)
    for block in range(len(blocks)):
        fill_block(samples, blocks[block], gamma, values)
        totals = scores[block]
        for a in range(n_classes):
            store(votes, a * LANES, zero)
        for a in range(n_classes):
            for b in range(a + 1, n_classes):
                decision = _weighted_sum(values, coef[b], starts[a], starts[a + 1])
                decision = decision + _weighted_sum(values, coef[a], starts[b], starts[b + 1]) + intercepts[a, b]
                store(votes, a * LANES, load(votes, a * LANES) + where(decision >= 0.0, one, zero))
                store(votes, b * LANES, load(votes, b * LANES) + where(decision >= 0.0, zero, one))
                store(totals, a * LANES, load(totals, a * LANES) + decision)
                store(totals, b * LANES, load(totals, b * LANES) - decision)
            for t in range(LANES):
                totals[a, t] = class_score(votes[a, t], totals[a, t])


def fit_and_decide(
    train: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    test: np.ndarray,
    limits: np.ndarray,
    gamma: float,
    max_iterations: int,
    memory: np.ndarray,
) -> np.ndarray:
    """scikit-learn's `SVC.decision_function`, on all the columns. `limits` holds each sample's C."""
    order = labels.argsort(kind="stable")
    train, starts = train.take(order, axis=1), np.append(0, np.bincount(labels, minlength=n_classes).cumsum())
    coef, intercepts = np.zeros((n_classes, len(labels))), np.zeros((n_classes, n_classes))
    _solve_pairs(train, starts, limits[order], gamma, max_iterations, memory, np.arange(len(train)), coef, intercepts)

    width, n_tests = test.shape
    blocks = np.pad(test, [(0, 0), (0, -n_tests % LANES)]).reshape(width, -1, LANES).swapaxes(0, 1).copy()
    scores = np.zeros((len(blocks), n_classes, LANES))
    _vote(train.T.copy(), starts, coef, intercepts, gamma, blocks, scores)
    return scores.swapaxes(1, 2).reshape(-1, n_classes)[:n_tests]
