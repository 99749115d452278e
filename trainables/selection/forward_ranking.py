"""Ranks features by what each adds to those already taken: forward steps of a ridge regression on normal scores.

A feature offers the chi-squares of its terms against the residual, less a charge for each, so a category pays for
its levels. The penalty is heavy, which keeps a step from chasing what the earlier ones left by chance.
"""

import numpy as np
from scipy.special import ndtri

from swarmsift.trainables.preparation import ColumnKind
from swarmsift.trainables.prepared_fold import PreparedFold
from swarmsift.trainables.selection.ranks import RankedRows
from swarmsift.trainables.selection.relevance import Relevance, bends_of, standardised
from swarmsift.trainables.target import Classes
from swarmsift.trainables.weighted import design_effect, excess_design_effects, weighted

# Past this many features or terms, the rest are ranked by what they offered last.
MAX_STEPS, MAX_TERMS = 30, 150
# The ridge penalty for each row, where the columns explain nothing. It falls with the share that they leave.
PENALTY, LEAST_PENALTY = 0.5, 0.01
MOSTLY_EXPLAINED = 0.5
# What a term's chi-square must exceed: as in Akaike's criterion, and more for a bend, which few columns have.
CHARGE, BEND_CHARGE = 2.0, 8.0
# From this squared correlation with a term that is taken, a term's offer fades to nothing.
TWIN = 0.8
# A kind of feature is put off only by as much as its prior's logarithm lies further than this below the other's.
PRIOR_SLACK = 1.5
LIKELY_PAIR = 0.9
DECIMALS = 5  # Offers are rounded, so that last bits decide no tie.


def rank(rows: RankedRows, kept: np.ndarray | None = None) -> np.ndarray:
    """The features' indices, best first. Those marked as `kept` lead, so that their twins fall behind."""
    targets = _normal_scores(rows.target_ranks, rows.weights)
    terms = _Terms(rows.fold, _normal_scores(rows.ranks, rows.weights), targets, rows.weights)
    bonus = _bonus(rows.fold, rows.relevance)
    bonus[rows.fold.by_feature(np.abs(rows.table).max(axis=1)) == 0] = -1e9  # Constant columns come last.
    if kept is not None:
        bonus[kept] = 1e9
    order, taken = _forward(terms, targets, bonus, PENALTY)
    unexplained = _unexplained(terms.values[taken], targets, rows.weights, len(terms.values))
    if unexplained < MOSTLY_EXPLAINED:
        order, _ = _forward(terms, targets, bonus, max(PENALTY * unexplained, LEAST_PENALTY))
    return order


class _Terms:
    """Each column, and each number's bend."""

    def __init__(self, fold: PreparedFold, table: np.ndarray, targets: np.ndarray, weights: np.ndarray | None) -> None:
        self.row_weights, bends = weights, bends_of(table, weights)
        is_bent = (fold.column_kind == ColumnKind.NUMBER) & bends.any(axis=1)
        n_bends, is_level = is_bent.sum(), fold.column_kind == ColumnKind.LEVEL
        levels = np.bincount(fold.column_feature, is_level).clip(2)[fold.column_feature]

        self.values = np.concatenate([table, bends[is_bent]])
        self.feature = np.concatenate([fold.column_feature, fold.column_feature[is_bent]])
        self.charge = np.repeat([CHARGE, BEND_CHARGE], [len(table), n_bends])
        # A category's levels add up to a constant, so they have one degree of freedom less.
        self.weight = np.concatenate([np.where(is_level, (levels - 1) / levels, 1), np.ones(n_bends)])
        # A bend or a gap marker counts only if it pays for itself.
        self.is_optional = np.concatenate([fold.column_kind == ColumnKind.GAP, np.ones(n_bends, bool)])
        # How many times too large each term's chi-square is, for each target.
        excess = np.outer(excess_design_effects(targets, weights), excess_design_effects(self.values, weights))
        self.inflation = np.full((len(targets), len(self.values)), design_effect(weights) * excess, np.float32)
        if isinstance(fold.target, Classes):
            # A rare value that happens to meet a rare class has a far larger chi-square than it is worth.
            squares = np.square(weighted(targets, weights))
            fourth_moments = np.einsum("tr,cr->tc", squares, np.square(self.values)) / targets.shape[1]
            self.inflation *= np.sqrt((fourth_moments / self.inflation).clip(1))


class _Ridge:
    """A ridge regression that takes in one term at a time, by a growing Cholesky factor."""

    def __init__(self, values: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, penalty: float) -> None:
        self._values, self._n_rows, self._weights, self._penalty = values, values.shape[1], weights, penalty
        self._factor = np.empty((0, len(values)))
        # For each term: its covariance with each residual, its variance that is left, and its closest taken term.
        self._covariances = np.array([self._with(target) for target in targets])
        self._variances = values.any(axis=1).astype(float)
        self._closest = np.zeros(len(values))
        self.unexplained = np.ones(len(targets))

    def take(self, term: int) -> None:
        correlations = self._with(self._values[term])
        scale = np.sqrt(self._variances[term] + self._penalty)
        row = (correlations - np.einsum("ij,i->j", self._factor, self._factor[:, term])) / scale
        steps = self._covariances[:, term] / scale
        self._factor = np.vstack([self._factor, row])
        self._covariances -= np.outer(steps, row)
        self._variances = (self._variances - row**2).clip(0)
        self._closest = np.maximum(self._closest, correlations**2)
        self.unexplained = (self.unexplained - steps**2).clip(1e-6)

    def offers(self, terms: _Terms) -> np.ndarray:
        """Each term's chi-square, summed over the targets, less its charge for the freedom that it would get."""
        room = self._variances + self._penalty
        chi_squares = (
            self._n_rows * (self._covariances**2 / terms.inflation / self.unexplained[:, None]).sum(axis=0) / room
        )
        novelty = ((1 - self._closest) / (1 - TWIN)).clip(0, 1)
        n_targets = len(self.unexplained)
        return novelty * chi_squares - (n_targets - 1 + terms.charge) * self._variances / room

    def _with(self, series: np.ndarray) -> np.ndarray:
        # Not through BLAS, whose sums depend on its threads.
        return np.einsum("ij,j->i", self._values, weighted(series, self._weights)).astype(float) / self._n_rows


def _forward(terms: _Terms, targets: np.ndarray, bonus: np.ndarray, penalty: float) -> tuple[np.ndarray, list[int]]:
    """All the features in order, and the terms that were taken."""
    ridge = _Ridge(terms.values, targets, terms.row_weights, penalty)
    order: list[int] = []
    taken: list[int] = []
    while True:
        gains = ridge.offers(terms) * terms.weight
        counts = ~terms.is_optional | (gains > 0)
        offers = (np.bincount(terms.feature, gains * counts) + bonus).round(DECIMALS)
        offers[order] = -np.inf
        if len(order) == min(MAX_STEPS, len(offers)) or len(taken) >= MAX_TERMS:
            rest = np.argsort(-offers, kind="stable")[: len(offers) - len(order)]
            return np.concatenate([order, rest]).astype(int), taken
        order.append(int(offers.argmax()))
        for term in np.flatnonzero((terms.feature == order[-1]) & counts).tolist():
            ridge.take(term)
            taken.append(term)


def _bonus(fold: PreparedFold, tested: Relevance) -> np.ndarray:
    """What a linear step cannot see, as a chi-square: a feature's half of a product, and the prior for its kind."""
    in_pair = np.where(tested.in_pair > LIKELY_PAIR, tested.in_pair * tested.pair_chi_square / 2, 0)
    unlikely = np.minimum(np.log(tested.prior / tested.prior.max()) + PRIOR_SLACK, 0)
    return fold.by_feature(in_pair + 4 * unlikely)


def _unexplained(taken: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, n_terms: int) -> float:
    """The least share that the first terms leave, once what choosing them among so many gains by chance is added."""
    n_rows = round(targets.shape[1] / design_effect(weights))
    ridge, shares = _Ridge(taken, targets, weights, LEAST_PENALTY), [1.0]
    for term in range(min(len(taken), n_rows // 10)):
        ridge.take(term)
        shares.append(ridge.unexplained.mean() * np.exp(2 * (term + 1) * np.log(n_terms) / n_rows))
    return float(min(shares))


def _normal_scores(ranks: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Ranks are whole or half numbers, or with weights are rounded to them, so a small table holds all their scores."""
    n_rows = ranks.shape[1]
    scores = ndtri(np.arange(2 * n_rows + 1).clip(1, 2 * n_rows - 1) / (2 * n_rows)).astype(np.float32)
    return standardised(scores[np.rint(2 * ranks).astype(np.intp)], weights)
