"""The chance that each column bears on the target: by a slope, by a bend, or in a pair with another.

Tables have a row for each column, with mean 0 and variance 1. Each test is a chi-square on one degree of
freedom, turned into a Bayes factor. No sum depends on how many threads BLAS has.

Weights have a mean of 1. With them, a chi-square is that of the effective sample size.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from swarmsift.trainables.weighted import design_effect, excess_design_effects, weighted

# What a real effect may add to the expected chi-square of 1. A pair has to be strong to stand out among so many.
EFFECTS, PAIR_EFFECTS = (1, 4, 16), (32,)
# The prior share of effects that bend, and of those that show only beside other columns.
BENT = CONDITIONAL = 0.25
MAX_STEPS = 20
# Above 2 log(tests), about the largest chi-square that chance gives, by this much: a step, and a correlation.
STEP_MARGIN, LINK_MARGIN = 2, 8
# Each column is paired with the most promising ones: all of them, as far as these limits allow.
PAIR_PRODUCTS, MAX_PAIRS, MIN_ANCHORS = 400_000_000, 1_000_000, 32
BLOCK = 1024
EM_ROUNDS = 30
FIXED_POINT = 1024.0


def standardised(table: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """A constant column becomes all 0."""
    if weights is not None:  # Else rounding would set a constant apart from its weighted mean.
        table = table - table[..., [weights.argmax()]]
    centred = table - weighted(table, weights).mean(axis=-1, keepdims=True)
    spread = np.sqrt(weighted(np.square(centred), weights).mean(axis=-1, keepdims=True))
    return (centred / np.where(spread > 1e-4, spread, np.inf)).astype(np.float32, copy=False)


def products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right.T` in whole numbers, which add up to the same in any order."""
    left, right = (np.rint(side * FIXED_POINT).astype(float) for side in (left, right))
    return left @ right.T / FIXED_POINT**2


class Relevance(NamedTuple):
    """Each has a value for each column."""

    alone: np.ndarray  # The chance that it matters by itself. A feature's columns divide one chance between them.
    in_pair: np.ndarray  # The chance that it matters in a product with another.
    pair_chi_square: np.ndarray  # Of its best product.
    prior: np.ndarray  # The share of relevant features among those of its kind: correlated with others, or not.

    @property
    def chance(self) -> np.ndarray:
        return self.alone + self.in_pair - self.alone * self.in_pair


def bends_of(table: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """The part of each column's square that its slope does not hold."""
    squares = np.square(table)
    return standardised(squares - table * weighted(squares * table, weights).mean(axis=1, keepdims=True), weights)


def relevance(
    table: np.ndarray, targets: np.ndarray, owner: np.ndarray, weights: np.ndarray | None = None
) -> Relevance:
    """`owner` gives each column's feature."""
    bends = bends_of(table, weights)
    evidence, residuals = zip(*(_alone(table, bends, target, weights) for target in targets), strict=True)
    by_column = np.logaddexp.reduce(evidence) - np.log(len(targets))
    linked, paired, n_pairs = _in_pairs(table, np.array(residuals), owner, by_column, weights)

    widths, total = np.bincount(owner), np.full(owner.max() + 1, -np.inf)
    np.logaddexp.at(total, owner, by_column)
    groups = (np.bincount(owner, linked) > 0).astype(int)
    chances, shares = _posterior(total - np.log(widths), groups)
    alone = chances[owner] * np.exp(by_column - total[owner])
    in_pair = expit(_log_bayes_factor(paired, PAIR_EFFECTS) - np.log(n_pairs) - 1)
    return Relevance(alone, in_pair, paired, shares[groups][owner])


def _alone(
    table: np.ndarray, bends: np.ndarray, target: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's log Bayes factor, and what the clearest effects leave of the target."""
    by_shape = np.array([excess_design_effects(shape, weights) for shape in (table, bends)]).reshape(2, -1)
    variances = len(target) * design_effect(weights) * by_shape

    def chi_squares(values: np.ndarray) -> np.ndarray:
        sums = np.array([np.einsum("ij,j->i", shape, weighted(values, weights)) for shape in (table, bends)], float)
        return sums**2 / (variances * excess_design_effects(values, weights))

    marginal = current = chi_squares(target)
    taken, residual = np.zeros_like(marginal), target
    for _ in range(MAX_STEPS):  # Matching pursuit: a strong column would otherwise drown the weak ones.
        best = np.unravel_index(current.argmax(), current.shape)
        if current[best] < 2 * np.log(current.size) + STEP_MARGIN:
            break
        taken[best] = max(taken[best], current[best])
        is_bend, column = best
        shape = bends[column] if is_bend else table[column]
        residual = standardised(residual - shape * weighted(shape * residual, weights).mean(), weights)
        current = chi_squares(residual)
    both = np.array([marginal, np.maximum(current, taken)])
    slope, bend = _log_bayes_factor(both, EFFECTS).swapaxes(0, 1)
    plain, conditional = slope + _mixed(0.0, bend, BENT)
    return _mixed(plain, conditional, CONDITIONAL), residual


def _in_pairs(
    table: np.ndarray, residuals: np.ndarray, owner: np.ndarray, promise: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, float]:
    """Whether each column is correlated with another feature, its best product's chi-square, and the tests made."""
    width, n_rows = table.shape
    count = max(min(PAIR_PRODUCTS // (width * residuals.size), MAX_PAIRS // width), MIN_ANCHORS)
    anchors = np.argsort(-promise, kind="stable")[:count]
    closest, paired = np.zeros((2, width))

    def keep_largest(best: np.ndarray, block: slice, statistics: np.ndarray) -> None:
        statistics[owner[anchors, None] == owner[block]] = 0
        best[block] = np.maximum(best[block], statistics.max(axis=0))
        best[anchors] = np.maximum(best[anchors], statistics.max(axis=1))

    for start in range(0, width, BLOCK):
        block = slice(start, start + BLOCK)
        sums = products(weighted(table[anchors], weights), table[block])
        keep_largest(closest, block, sums**2 / (n_rows * design_effect(weights)))
        for residual in residuals:
            factors = table[anchors] * weighted(residual, weights)
            # The observed variance, since a product of sparse or correlated columns has heavy tails.
            variance = products(factors**2, table[block] ** 2)
            keep_largest(paired, block, products(factors, table[block]) ** 2 / (variance + 1))
    is_correlated = closest > 2 * np.log(width) + LINK_MARGIN
    n_tests = len(residuals) * len(anchors) * width / 2
    return is_correlated, paired, n_tests


def _posterior(evidence: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's chance, and the share of relevant features in each of two groups, estimated by EM.

    This is the noise floor. Features that are correlated with others and those that stand alone each get
    their own, so the table itself says whether one kind is more often relevant.
    """
    shares, sizes = np.full(2, 0.2), np.bincount(groups, minlength=2)
    for _ in range(EM_ROUNDS):
        chances = expit(evidence + logit(shares)[groups])
        shares = (np.bincount(groups, chances, 2) + 0.5) / (sizes + 1)
    return chances, shares


def _log_bayes_factor(chi_square: np.ndarray, effects: tuple[int, ...]) -> np.ndarray:
    each = [(chi_square * effect / (1 + effect) - np.log1p(effect)) / 2 for effect in effects]
    return np.logaddexp.reduce(each) - np.log(len(effects))


def _mixed(usual: np.ndarray | float, other: np.ndarray, share: float) -> np.ndarray:
    return np.logaddexp(usual + np.log1p(-share), other + np.log(share))
