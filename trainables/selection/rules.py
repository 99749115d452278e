"""Rules pick a subset from a fold's training rows, so that cross-validating them leaks nothing."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from swarmsift.spaces import SearchSpace
from swarmsift.trainables.models.liblinear import random_stream_lock
from swarmsift.trainables.prepared_fold import PreparedFold
from swarmsift.trainables.selection import combined_ranking, correlations, forward_ranking, tree_ranking
from swarmsift.trainables.selection.ranks import RankedRows
from swarmsift.trainables.target import Classes
from swarmsift.trainables.unlocked import unlocked_cached_property

# From a fold, and the features that must be kept, to all the features' indices, best first.
Ranking = Callable[[RankedRows, np.ndarray], np.ndarray]
LoadFold = Callable[[], PreparedFold]
RANKINGS: dict[str, Ranking] = {
    "combined": combined_ranking.rank,
    "forward": forward_ranking.rank,
    "trees": tree_ranking.rank,
}


class Selection(NamedTuple):
    """A mask, before the limits on the subset are applied."""

    mask: np.ndarray
    preference: np.ndarray  # In [0, 1]. It settles what the limits add or take away.


class TrainingRows:
    """What the rules of one fold share. The fold is loaded whenever it is needed, since it may leave the cache."""

    def __init__(
        self, load_fold: LoadFold, space: SearchSpace, ranking: Ranking, load_sample: LoadFold | None = None
    ) -> None:
        """`load_sample` gives the ranking, which needs few of a long table's rows, a fold of its own."""
        self.load_fold, self.space, self._ranking = load_fold, space, ranking
        self._load_sample = load_sample or load_fold

    @unlocked_cached_property
    def order(self) -> np.ndarray:
        return self._ranking(RankedRows(self._load_sample()), self.space.kept)


class SelectionRule(ABC):
    """One rule on one fold."""

    def __init__(self, rows: TrainingRows) -> None:
        self._rows, self._space = rows, rows.space

    @abstractmethod
    def select(self, level: float) -> Selection:
        """`level` is a size or a penalty's strength."""


class Top(SelectionRule):
    """The first features of a ranking. The level is their number."""

    def select(self, level: float) -> Selection:
        kept, order = self._space.kept, self.order
        others = order[~kept[order]]
        n_added = max(int(level) - kept.sum(), 0)
        mask = kept.copy()
        mask[others[:n_added]] = True
        return Selection(mask, _preference(order))

    @property
    def order(self) -> np.ndarray:
        return self._rows.order


class Thrifty(Top):
    """As `Top`, with the ranking weighed against what each feature would add to the cost."""

    @unlocked_cached_property
    def order(self) -> np.ndarray:
        costs, order = self._space.costs, self._rows.order
        assert costs is not None
        worth = np.empty(len(order))
        worth[order] = 1 / np.arange(1, len(order) + 1)
        # Without this floor, any free column of noise would come before every useful one.
        floor = costs.total(np.ones(len(order), bool)) / len(order) / 4 or 1.0
        taken, chosen = self._space.kept.copy(), np.flatnonzero(self._space.kept).tolist()
        while len(chosen) < len(order):
            worth_per_cost = worth / (costs.to_add(taken) + floor)
            best = int(np.where(taken, -1, worth_per_cost).argmax())
            chosen.append(best)
            taken[best] = True
        return np.array(chosen)


class L1(SelectionRule):
    """The features with a coefficient in an L1-penalised linear SVM, or for a quantity in a lasso. The level is C."""

    def select(self, level: float) -> Selection:
        from sklearn.linear_model import Lasso
        from sklearn.svm import LinearSVC

        fold = self._rows.load_fold()
        labels, weights = fold.target.labels, fold.target.weights
        if isinstance(fold.target, Classes):
            model = LinearSVC(penalty="l1", dual=False, C=level, random_state=fold.seed)
        else:  # The same objective, with the squared error of a standardised target for the squared hinge.
            model = Lasso(alpha=1 / (2 * level * fold.target.row_weights.sum()))
            labels = labels / (np.sqrt(fold.target.variance(labels)) or 1)
        with random_stream_lock(model):
            model.fit(fold.train.T.astype(float), labels, sample_weight=weights)
        sizes = fold.by_feature(np.abs(np.atleast_2d(model.coef_)).max(axis=0))
        order = np.lexsort((-correlations.with_target(fold), -sizes))  # By size, and ties by correlation.
        return Selection(sizes > 0, _preference(order))


class Correlation(SelectionRule):
    """Each feature is paired with its most correlated partner. Of each pair, the closer to the target stays."""

    def select(self, level: float) -> Selection:
        fold = self._rows.load_fold()
        merit = _preference(np.argsort(-correlations.with_target(fold), kind="stable"))
        features, partners = np.arange(len(merit)), correlations.closest_partners(fold)
        winners = np.where(merit > merit[partners], features, partners)
        return Selection(np.isin(features, winners), merit)


# By the name that a candidate's rule has.
RULES: dict[str, type[SelectionRule]] = {"top": Top, "thrifty": Thrifty, "l1": L1, "correlation": Correlation}


def _preference(order: np.ndarray) -> np.ndarray:
    preference = np.empty(len(order))
    preference[order] = np.linspace(1, 0, len(order))
    return preference
