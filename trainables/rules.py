"""Rules: subsets that are picked from training rows, so that cross-validating them leaks nothing."""

import threading
from collections.abc import Callable
from functools import cached_property

import numpy as np

from swarmsift.spaces import Rule, SearchSpace
from swarmsift.trainables import correlations, ranking
from swarmsift.trainables.preparation import PreparedFold

# A wish for a mask, and a preference in [0, 1] that settles what the limits add or take away.
Wish = tuple[np.ndarray, np.ndarray]
_LIBLINEAR = threading.Lock()  # Its random stream belongs to the whole process.


class Picker:
    """Applies rules to one fold, and remembers what it has worked out."""

    def __init__(self, fold: Callable[[], PreparedFold], space: SearchSpace) -> None:
        self._fold, self._space = fold, space
        self._masks: dict[Rule, np.ndarray] = {}
        self._lock = threading.Lock()
        self._order: np.ndarray | None = None

    def pick(self, rule: Rule) -> np.ndarray:
        with self._lock:
            if rule not in self._masks:
                wanted, preference = getattr(self, f"_{rule.name}")(rule.level)
                self._masks[rule] = np.packbits(self._space.repair(wanted[None], preference[None])[0])
        return np.unpackbits(self._masks[rule], count=self._space.n_features).view(bool)

    def _top(self, size: float) -> Wish:
        return self._first(self._ranked(), size)

    def _thrifty(self, size: float) -> Wish:
        """As `_top`, with the ranking weighed against what each feature would add to the cost."""
        return self._first(self._by_value, size)

    def _l1(self, C: float) -> Wish:
        """The features with a weight in an L1-penalised linear SVM, or for a numeric target in a lasso."""
        from sklearn.linear_model import Lasso
        from sklearn.svm import LinearSVC

        fold = self._fold()
        if len(fold.classes):
            model, target = LinearSVC(penalty="l1", dual=False, C=C, random_state=fold.seed), fold.train_labels
        else:  # The same objective, with the squared error of a standardised target for the squared hinge.
            model = Lasso(alpha=1 / (2 * C * len(fold.train_labels)))
            target = fold.train_labels / (fold.train_labels.std() or 1)
        with _LIBLINEAR:
            model.fit(fold.train.T.astype(float), target)
        weights = fold.by_feature(np.abs(np.atleast_2d(model.coef_)).max(axis=0))
        return weights > 0, _preference(np.lexsort((-correlations.with_target(fold), -weights)))

    def _correlation(self, _: float) -> Wish:
        """Each feature is paired with its most correlated partner. Of each pair, the closer to the target stays."""
        fold = self._fold()
        merit = _preference(np.argsort(-correlations.with_target(fold), kind="stable"))
        features, partners = np.arange(len(merit)), correlations.closest_partners(fold)
        return np.isin(features, np.where(merit > merit[partners], features, partners)), merit

    def _ranked(self) -> np.ndarray:
        if self._order is None:
            self._order = ranking.rank(self._fold(), self._space.kept)
        return self._order

    @cached_property
    def _by_value(self) -> np.ndarray:
        costs, order = self._space.costs, self._ranked()
        assert costs is not None
        worth = np.empty(len(order))
        worth[order] = 1 / np.arange(1, len(order) + 1)
        # Without this floor, any free column of noise would come before every useful one.
        floor = costs.total(np.ones(len(order), bool)) / len(order) / 4 or 1.0
        taken, chosen = self._space.kept.copy(), np.flatnonzero(self._space.kept).tolist()
        while len(chosen) < len(order):
            chosen.append(int(np.where(taken, -1, worth / (costs.to_add(taken) + floor)).argmax()))
            taken[chosen[-1]] = True
        return np.array(chosen)

    def _first(self, order: np.ndarray, size: float) -> Wish:
        kept = self._space.kept
        wanted = kept.copy()
        wanted[order[~kept[order]][: max(int(size) - kept.sum(), 0)]] = True
        return wanted, _preference(order)


def _preference(order: np.ndarray) -> np.ndarray:
    preference = np.empty(len(order))
    preference[order] = np.linspace(1, 0, len(order))
    return preference
