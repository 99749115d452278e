"""The peers that choose a few columns.

Each takes standardised `values`, and in `owners` the original column behind each of them. For each of `sizes` it
returns that many original columns, so a category counts once, however many of its dummies are used.
"""

import abess
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, lasso_path
from sklearn.svm import l1_min_c

PATH_STEPS = 100
# From the strongest penalty to the weakest.
PATH_RANGE = 1000


def lasso(values, owners, problem, sizes):
    """The first columns to enter a lasso path. Many classes are each set against the rest."""
    path = _linear_path if problem.regression else _logistic_path
    order = []
    for weights in path(values, problem):
        entered = np.argsort(-weights)[: np.count_nonzero(weights)]
        order = list(dict.fromkeys([*order, *owners[entered]]))
        if len(order) >= max(sizes):
            break
    return [order[:size] for size in sizes]


def _linear_path(values, problem):
    _, weights, _ = lasso_path(values, _responses(problem)[:, 0], eps=1 / PATH_RANGE, alphas=PATH_STEPS)
    return np.abs(weights.T)


def _logistic_path(values, problem):
    members = [response > 0 for response in _responses(problem).T]
    # liblinear penalises the intercept, unless it is scaled up.
    settings = {"l1_ratio": 1, "solver": "liblinear", "intercept_scaling": 100, "random_state": problem.seed}
    lowest = min(l1_min_c(values, member, loss="log", fit_intercept=False) for member in members)
    for C in np.geomspace(lowest, lowest * PATH_RANGE, PATH_STEPS):
        yield sum(np.abs(LogisticRegression(C=C, **settings).fit(values, member).coef_[0]) for member in members)


def forward(values, owners, problem, sizes):
    """Forward steps by AIC, as in R's `step`. They use least squares for classes too, which wide tables need."""
    residuals, remaining, order = _responses(problem), list(np.unique(owners)), []
    while len(order) < max(sizes):
        bases = {column: _basis(values[:, owners == column]) for column in remaining}
        best = min(remaining, key=lambda column: _aic(bases[column], residuals))
        values, residuals = _without(bases[best], values), _without(bases[best], residuals)
        remaining.remove(best)
        order.append(best)
    return [order[:size] for size in sizes]


def _basis(block):
    """Orthonormal, and empty for a column that those already taken explain."""
    directions, lengths, _ = np.linalg.svd(block, full_matrices=False)
    return directions[:, lengths > 1e-6]


def _without(basis, values):
    return values - basis @ (basis.T @ values)


def _aic(basis, residuals):
    parameters = basis.shape[1]
    if parameters == 0:
        return np.inf
    return len(residuals) * np.log(np.square(_without(basis, residuals)).sum()) + 2 * parameters


def best_subset(values, owners, problem, sizes):
    """abess, with a category's dummies as one group."""
    # Its fits have no penalty, so each category gives up one dummy.
    owned = pd.Series(owners)
    kept = (owned.duplicated() | ~owned.duplicated(keep=False)).to_numpy()
    values, owners = values[:, kept], owners[kept]
    groups = np.unique(owners, return_inverse=True)[1]
    if problem.regression:
        kind, target = abess.LinearRegression, problem.target.to_numpy(float)
    else:
        kind = abess.LogisticRegression if problem.target.nunique() == 2 else abess.MultinomialRegression
        target = np.unique(problem.target, return_inverse=True)[1]
    subsets = []
    for size in sizes:
        weights = kind(support_size=[size], group=groups).fit(values, target).coef_
        subsets.append(np.unique(owners[weights.reshape(len(owners), -1).any(axis=1)]))
    return subsets


def _responses(problem):
    """Centred: the target, the positive class's indicator, or each class's."""
    if problem.regression:
        responses = problem.target.to_frame()
    else:
        responses = pd.get_dummies(problem.target, drop_first=problem.target.nunique() == 2)
    responses = responses.to_numpy(float)
    return responses - responses.mean(axis=0)
