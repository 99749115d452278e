"""Support vector machines with an RBF kernel: for classes, boosted, and for numbers.

Each function fits on `columns` of `train` and answers for `test`. Weights are positive, and scale C.
"""

import threading

import numpy as np

from swarmsift.trainables.kernels import pairs, samme
from swarmsift.trainables.kernels.compiling import entry
from swarmsift.trainables.kernels.lanes import CACHE_LINE, LANES, aligned
from swarmsift.trainables.kernels.rows import MIN_SLOTS, Rows, whole_rows
from swarmsift.trainables.kernels.smo import CEILING, COEF, FLOOR, RESIDUAL, solve
from swarmsift.trainables.kernels.ties import untied

# From so many classes, solving each pair on its own samples saves more than sharing one cache of rows does.
PAIRED_APART_FROM = 8

_thread = threading.local()


def _memory(cache_bytes: int, n_samples: int) -> np.ndarray:
    """Each thread reuses one block: fresh pages would cost more than the rows that fill them."""
    size = max(cache_bytes // 4, MIN_SLOTS * (n_samples + LANES))
    if len(getattr(_thread, "memory", ())) != size:
        block = np.empty(size + CACHE_LINE, np.float32)
        _thread.memory = block[-block.ctypes.data % CACHE_LINE // 4 :][:size]
    return _thread.memory


def _rows(train: np.ndarray, test: np.ndarray, columns: np.ndarray, gamma: float, cache_bytes: int) -> Rows:
    return whole_rows(train, test, columns, gamma, _memory(cache_bytes, train.shape[1] + test.shape[1]))


@entry
def _classify(rows: Rows, labels: np.ndarray, limits: np.ndarray, max_iterations: int, scores: np.ndarray) -> None:
    """One class against one. `scores` comes in as zeros, with a row for each class, and ends as scikit-learn's."""
    n_classes, total = scores.shape
    state, votes = aligned(4, rows.values.shape[1], np.float64), aligned(n_classes, total, np.float64)
    for a in range(n_classes):
        for t in range(total):
            votes[a, t] = 0
    targets = np.empty(state.shape[1], np.float64)
    for a in range(n_classes):
        for b in range(a + 1, n_classes):
            for t in range(len(targets)):
                label, limit = (labels[t], limits[t]) if t < len(labels) else (-1, 0.0)
                targets[t] = state[RESIDUAL, t] = 1.0 if label == a else -1.0 if label == b else 0.0
                state[COEF, t] = 0.0
                state[FLOOR, t], state[CEILING, t] = -limit if label == b else 0.0, limit if label == a else 0.0
            intercept = solve(rows, state, 0.0, max_iterations)
            for t in range(total):
                decision = targets[t] - state[RESIDUAL, t] + intercept
                votes[a if decision >= 0 else b, t] += 1
                scores[a, t] += decision
                scores[b, t] -= decision
    for a in range(n_classes if n_classes > 2 else 0):
        for t in range(total):
            scores[a, t] = pairs.class_score(votes[a, t], scores[a, t])


def fit_and_decide(
    train: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    test: np.ndarray,
    columns: np.ndarray,
    C: float,
    gamma: float,
    max_iterations: int,
    cache_bytes: int,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """scikit-learn's `SVC.decision_function`: one column for two classes, else one each."""
    count = len(labels)
    limits = np.full(count, C, float) if weights is None else C * weights
    if n_classes >= PAIRED_APART_FROM:
        train, test, memory = train[columns], test[columns], _memory(cache_bytes, count)
        return pairs.fit_and_decide(train, labels, n_classes, test, limits, gamma, max_iterations, memory)
    scores = np.zeros((n_classes, count + test.shape[1]))
    _classify(_rows(train, test, columns, gamma, cache_bytes), labels, limits, max_iterations, scores)
    return scores[1 if n_classes == 2 else 0 :, count:].T.copy()


def boost_and_decide(
    train: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    test: np.ndarray,
    columns: np.ndarray,
    C: float,
    gamma: float,
    max_iterations: int,
    cache_bytes: int,
    rounds: int,
    learning_rate: float,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """`decision_function` of `AdaBoostClassifier(SVC(C, break_ties=True))`, whose weights sum to 1."""
    count, tests = len(labels), np.arange(test.shape[1])
    rows, weights = _rows(train, test, columns, gamma, cache_bytes), samme.first_weights(count, weights)
    votes, total_say = np.zeros((n_classes, len(tests))), 0.0
    for _ in range(rounds):
        scores = np.zeros((n_classes, count + len(tests)))
        _classify(rows, labels, C * untied(weights, labels), max_iterations, scores)
        predicted = scores[1] >= 0 if n_classes == 2 else scores.argmax(axis=0)
        say, shrinkage = samme.reweigh(weights, (predicted[:count] != labels).astype(float), n_classes, learning_rate)
        votes[predicted[count:].astype(int), tests] += say
        total_say += say
        if not shrinkage:
            break
    if not total_say:
        raise ValueError("AdaBoost's first SVM is no better than chance")
    return samme.decisions(votes, total_say)


def fit_and_predict(
    train: np.ndarray,
    targets: np.ndarray,
    test: np.ndarray,
    columns: np.ndarray,
    C: float,
    gamma: float,
    epsilon: float,
    max_iterations: int,
    cache_bytes: int,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """scikit-learn's `SVR.predict`."""
    count, rows = len(targets), _rows(train, test, columns, gamma, cache_bytes)
    state = np.zeros((4, rows.values.shape[1]))
    limits = C if weights is None else C * weights
    state[RESIDUAL, :count], state[FLOOR, :count], state[CEILING, :count] = targets, -limits, limits
    intercept = solve(rows, state, epsilon, max_iterations)
    return intercept - state[RESIDUAL, count : count + test.shape[1]]
