"""Logistic and ridge regression with an L2 penalty.

The tables have a row for each column, as in `svm`. Weights are positive, and scale each row's loss.
"""

import numpy as np

from swarmsift.trainables.kernels import logistic
from swarmsift.trainables.kernels.compiling import entry
from swarmsift.trainables.kernels.design import Design, factorise_hessian, whole_lanes, zeros
from swarmsift.trainables.kernels.matrices import add_products, divide, divide_by_transpose


def _fit_logistic(
    design: Design, labels: np.ndarray, n_classes: int, C: float, weights: np.ndarray | None
) -> np.ndarray:
    log_totals = np.log(np.bincount(labels, weights, n_classes))
    if n_classes == 2:
        scored, intercepts = np.array([1]), log_totals[1] - log_totals[0]
    else:
        scored, intercepts = np.arange(n_classes), log_totals - log_totals.mean()
    truth = np.ascontiguousarray(design.tiled(labels == scored[:, None]).swapaxes(0, 1))
    coef = zeros(len(scored), whole_lanes(design.intercept + 1))
    coef[:, design.intercept] = intercepts
    scaled = np.full(len(labels), C) if weights is None else C * weights
    logistic.solve(design.tiles, truth, design.tiled(scaled), coef)
    return coef


def fit_and_decide(
    train: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    test: np.ndarray,
    columns: np.ndarray,
    C: float,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """scikit-learn's `LogisticRegression.decision_function`: one column for two classes, else one each."""
    design = Design(train, columns)
    return design.scores(_fit_logistic(design, labels, n_classes, C, weights), test)


def logistic_coefficients(
    train: np.ndarray, labels: np.ndarray, n_classes: int, C: float, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """scikit-learn's `coef_` and `intercept_`, on all columns of a table that may be float64."""
    design = Design(train, np.arange(len(train)))
    coef = _fit_logistic(design, labels, n_classes, C, weights)
    slopes = design.for_columns(coef)[:, : len(train)]
    return slopes, coef[:, design.intercept] - (slopes * design.means).sum(axis=1)


@entry
def _least_squares(
    tiles: np.ndarray,
    weighted: np.ndarray,
    weights: np.ndarray,
    scratch: np.ndarray,
    factor: np.ndarray,
    coef: np.ndarray,
) -> None:
    factorise_hessian(tiles, weights, scratch, factor)
    for tile in range(len(tiles)):
        add_products(weighted[tile : tile + 1], tiles[tile], coef, np.bool_(False))
    divide_by_transpose(factor, coef[0])
    divide(factor, coef[0])


def fit_and_predict(
    train: np.ndarray,
    targets: np.ndarray,
    test: np.ndarray,
    columns: np.ndarray,
    alpha: float,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """scikit-learn's `Ridge.predict`, for an alpha above 0."""
    design, mean = Design(train, columns), targets.mean()
    _, width, span = design.tiles.shape
    scaled = design.tiled(np.full(len(targets), 1 / alpha) if weights is None else weights / alpha)
    coef, factor = zeros(1, whole_lanes(width)), zeros(width, whole_lanes(width))
    _least_squares(design.tiles, scaled * design.tiled(targets - mean), scaled, zeros(width, span), factor, coef)
    return design.scores(coef, test)[:, 0] + mean
