"""Newton's method for logistic regression, with a penalty of half the squared coefficients.

Conjugate gradients find each step. Their preconditioner is the Hessian's block for each class, which for two classes
is the whole Hessian, and it is kept for as long as that is cheaper than a new one.

Two classes have one row of scores, against a 0 for the first class. More classes have a row each.
"""

import numpy as np

from swarmsift.trainables.kernels.compiling import entry, inner
from swarmsift.trainables.kernels.design import factorise_hessian, zeros
from swarmsift.trainables.kernels.lanes import LANES, Lanes, highest, load, multiply_add, spread, store, summed, where
from swarmsift.trainables.kernels.matrices import (
    add_multiple,
    add_products,
    clear,
    divide,
    divide_by_transpose,
    dot,
    multiply,
)

TOLERANCE = 1e-4  # The last step moves no score by more, and leaves a small part of that to go.
MAX_STEPS = 200
MAX_CONJUGATE_STEPS = 200
MAX_LENGTHS = 50
MIN_EXPONENT = -64.0
SQUARINGS = 8


@inner(forceinline=True)
def _exp(x: Lanes) -> Lanes:
    """exp(x) for x <= 0, to 13 digits."""
    small, series = max(x, MIN_EXPONENT) * 0.5**SQUARINGS, spread(1.0)
    for term in range(11, 0, -1):
        series = multiply_add(series, small * (1 / term), 1.0)
    for _ in range(SQUARINGS):
        series = series * series
    return series


@inner
def _set_errors(
    scores: np.ndarray, moves: np.ndarray, length: float, truth: np.ndarray, weights: np.ndarray, errors: np.ndarray
) -> float:
    """Set the probabilities less the truth at `scores + length * moves`. Return the loss's slope along the moves."""
    n_tiles, n_scores, span = scores.shape
    slope = spread(0.0)
    for tile in range(n_tiles):
        for t in range(0, span, LANES):
            places = range(tile * n_scores * span + t, (tile + 1) * n_scores * span, span)
            top = spread(0.0)  # Several scores sum to 0, so the highest is no lower.
            for at in places:
                top = max(top, multiply_add(load(moves, at), length, load(scores, at)))
            total = wrong = _exp(top * -1.0) if n_scores == 1 else spread(0.0)
            for at in places:
                odds = _exp(multiply_add(load(moves, at), length, load(scores, at)) - top)
                total, wrong = total + odds, where(load(truth, at) >= 1.0, wrong, wrong + odds)
                store(errors, at, odds)
            share, weight = spread(1.0) / total, load(weights, tile * span + t)
            for at in places:
                # Taking 1 from a probability would round away the errors of classes that lie far apart.
                error = where(load(truth, at) >= 1.0, wrong * -1.0, load(errors, at)) * share
                slope = multiply_add(error * weight, load(moves, at), slope)
                store(errors, at, error)
    return summed(slope)


@inner
def _bend(moves: np.ndarray, errors: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> None:
    """Replace a tile's moves of the scores by the change that they make in its weighted errors."""
    span = len(weights)
    for t in range(0, span, LANES):
        own = mean = spread(0.0)
        for at in range(t, moves.size, span):
            own = multiply_add(load(truth, at), load(moves, at), own)
            mean = multiply_add(load(errors, at), load(moves, at), mean)
        for at in range(t, moves.size, span):
            probability = load(errors, at) + load(truth, at)
            store(moves, at, (load(moves, at) - own - mean) * probability * load(weights, t))


@inner
def _set_curvatures(errors: np.ndarray, truth: np.ndarray, weights: np.ndarray, k: int, out: np.ndarray) -> None:
    """The weights times p (1 - p), for one class."""
    n_tiles, n_scores, span = errors.shape
    for tile in range(n_tiles):
        for t in range(0, span, LANES):
            at = (tile * n_scores + k) * span + t
            error, is_own = load(errors, at), load(truth, at)
            variance = (error + is_own) * (spread(1.0) - is_own - error)
            store(out, tile * span + t, variance * load(weights, tile * span + t))


@inner
def _set_penalty(coef: np.ndarray, width: int, out: np.ndarray) -> None:
    """The penalty's gradient, which spares the intercepts."""
    add_multiple(coef, 0.0, coef, out)
    for k in range(len(out)):
        out[k, width - 1] = 0


@inner
def _centre(coef: np.ndarray) -> None:
    """Adding the same to every class changes no probability, so steps are kept from doing that."""
    n_scores, span = coef.shape
    for t in range(0, span if n_scores > 1 else 0, LANES):
        total = spread(0.0)
        for at in range(t, coef.size, span):
            total = total + load(coef, at)
        for at in range(t, coef.size, span):
            store(coef, at, multiply_add(total, -1 / n_scores, load(coef, at)))


@inner
def _largest(array: np.ndarray) -> float:
    top = spread(0.0)
    for t in range(0, array.size, LANES):
        top = max(top, max(load(array, t), load(array, t) * -1.0))
    return highest(top)


@inner
def _find_step(
    design: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    errors: np.ndarray,
    factors: np.ndarray,
    accuracy: float,
    gradient: np.ndarray,
    step: np.ndarray,
    work: np.ndarray,
    moves: np.ndarray,
) -> tuple[int, float]:
    """Solve for the Newton step, using up the gradient. Return the iterations, and the objective's slope on it."""
    direction, bent, divided = work[0], work[1], work[2]
    clear(step)
    clear(direction)
    goal, previous, slope = 0.0, 1.0, 0.0
    for iteration in range(MAX_CONJUGATE_STEPS):
        _centre(gradient)
        add_multiple(gradient, 0.0, gradient, divided)
        for k in range(len(factors)):
            divide_by_transpose(factors[k], divided[k])
        size = dot(divided, divided)
        if iteration == 0:
            goal = accuracy**2 * size
        if not size > goal:
            return iteration, slope
        for k in range(len(factors)):
            divide(factors[k], divided[k])
        _centre(divided)
        add_multiple(divided, size / previous, direction, direction)
        _set_penalty(direction, design.shape[1], bent)
        for tile in range(len(design)):
            multiply(direction, design[tile], moves)
            _bend(moves, errors[tile], truth[tile], weights[tile])
            add_products(moves, design[tile], bent, np.bool_(False))
        curvature = dot(direction, bent)
        if not curvature > 0:
            return iteration, slope
        add_multiple(step, -size / curvature, direction, step)
        add_multiple(gradient, -size / curvature, bent, gradient)
        previous, slope = size, slope - size * size / curvature
    return MAX_CONJUGATE_STEPS, slope


@entry
def _minimise(
    design: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    coef: np.ndarray,
    by_row: np.ndarray,
    by_column: np.ndarray,
    factors: np.ndarray,
    curvatures: np.ndarray,
    scratch: np.ndarray,
) -> None:
    scores, moves, errors = by_row[0], by_row[1], by_row[2]
    step, gradient, penalty = by_column[3], by_column[4], by_column[5]
    n_tiles, width, span = design.shape
    for tile in range(n_tiles):
        multiply(coef, design[tile], scores[tile])
    _set_errors(scores, moves, 0.0, truth, weights, errors)
    price = width // 8  # Of new factors, in iterations of conjugate gradients.
    spent, moved = price, 1.0
    for _ in range(MAX_STEPS):
        if spent >= price:
            spent = 0
            for k in range(len(factors)):
                _set_curvatures(errors, truth, weights, k, curvatures)
                factorise_hessian(design, curvatures, scratch, factors[k])
        _set_penalty(coef, width, gradient)
        weighted = moves[0]
        for tile in range(n_tiles):
            for at in range(0, weighted.size, LANES):
                store(weighted, at, load(errors[tile], at) * load(weights[tile], at % span))
            add_products(weighted, design[tile], gradient, np.bool_(False))
        accuracy = min(0.2, np.sqrt(moved))
        iterations, first_slope = _find_step(
            design, truth, weights, errors, factors, accuracy, gradient, step, by_column, moves[0]
        )
        spent += iterations
        for tile in range(n_tiles):
            multiply(step, design[tile], moves[tile])
        moved = _largest(moves)
        if not moved > TOLERANCE:
            add_multiple(coef, 1.0, step, coef)
            break

        # Look for a length at which the objective is nearly level.
        _set_penalty(step, width, penalty)
        penalty_slope, penalty_curvature = dot(penalty, coef), dot(penalty, step)
        short, short_slope, long, long_slope = 0.0, first_slope, 0.0, 0.0
        length = following = 1.0
        for _ in range(MAX_LENGTHS):
            length = following
            slope = _set_errors(scores, moves, length, truth, weights, errors)
            slope += penalty_slope + length * penalty_curvature
            if 0.1 * first_slope <= slope <= -0.02 * first_slope:
                break
            if slope < 0:
                short, short_slope = length, slope
            else:
                long, long_slope = length, slope
            share = min(max(short_slope / (short_slope - long_slope), 0.1), 0.9)
            following = short + share * (long - short) if long else 2 * length
        add_multiple(coef, length, step, coef)
        add_multiple(scores, length, moves, scores)


def solve(design: np.ndarray, truth: np.ndarray, weights: np.ndarray, coef: np.ndarray) -> None:
    """Move `coef` to the optimum. `truth` is 1 where a score is for the row's own class, and else 0."""
    by_row, by_column = zeros(3, *truth.shape), zeros(6, *coef.shape)
    factors = zeros(len(coef), design.shape[1], coef.shape[1])
    _minimise(design, truth, weights, coef, by_row, by_column, factors, zeros(*weights.shape), zeros(*design.shape[1:]))
