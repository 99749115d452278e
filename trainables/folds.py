"""Splitting rows into inner and outer folds."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from swarmsift.trainables.target import Target

# A split gives each row one of these, or 0 if the row takes no part.
TRAIN, TEST = 1, 2
# The study's own partition into folds, and its reshuffles. A long table's scores are steady without any.
PARTITIONS, LONG_TABLE = 4, 5000
# In a race, each sample of the training rows is this many times smaller than the next, down to so many rows.
SAMPLE_RATIO, SMALLEST_SAMPLE = 4, 1500
MOST_SAMPLES = 3
# A sample keeps at least so many of the test rows, and on each side so many of each class.
FEWEST_TESTED, FEWEST_OF_A_CLASS = 5000, 100
# With one outer fold, the share of the rows that it tests, and the blocks of those that give its intervals.
HELD_OUT_SHARE, HELD_OUT_BLOCKS = 0.2, 10
FEW_GROUPS = 200
TARGET_BANDS = 10


class Scope(NamedTuple):
    """The rows of one search: scope 0 is the whole table, scope k the kth outer fold's."""

    outer: np.ndarray  # The split of the winner's last fit. In scope 0 it has no test rows.
    inner: np.ndarray  # The splits of those training rows, by partition and fold.

    @property
    def training_rows(self) -> np.ndarray:
        return rows_of(self.outer)[0]

    @property
    def test_rows(self) -> np.ndarray:
        return rows_of(self.outer)[1]

    @property
    def training_sizes(self) -> list[int]:
        """Of each partition's first fold."""
        return np.count_nonzero(self.inner[:, 0] & TRAIN, axis=1).tolist()

    @property
    def sample_sizes(self) -> list[int]:
        """The `training_sizes`, if the later partitions are samples of the first."""
        sizes = self.training_sizes
        return sizes if sizes[-1] < sizes[0] / 2 else []

    def splits(self, partition: int = 0) -> list[tuple[np.ndarray, np.ndarray]]:
        return [rows_of(split) for split in self.inner[partition]]


def rows_of(split: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.flatnonzero(split & TRAIN), np.flatnonzero(split & TEST)


def as_splits(n_rows: int, pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """From what a scikit-learn splitter yields."""
    splits = []
    for train, test in pairs:
        splits.append(np.zeros(n_rows, np.int8))
        splits[-1][train] |= TRAIN
        splits[-1][test] |= TEST
    return np.array(splits)


class TooFewRowsError(ValueError):
    """Some fold would hold a single class, or under two rows."""


@dataclass(frozen=True)
class Splitter:
    """Stratified splits that keep each group whole. With `times`, training rows come before test rows.

    With `sites`, each is an outer fold's test rows.
    """

    target: Target
    groups: np.ndarray
    times: np.ndarray | None = None
    # Which of some rows may be trained on.
    inliers: Callable[[np.ndarray], np.ndarray] = lambda rows: rows
    sites: np.ndarray | None = None

    def scopes(self, folds: int, outer: int, seed: int, repeats: int = 1, holdout: float | None = None) -> list[Scope]:
        """`holdout` is the share of a single test split, which then stands in for the inner folds."""
        everything = np.arange(len(self.target))
        partitions = PARTITIONS if self.times is None and len(everything) <= LONG_TABLE else 1
        outer_splits = [as_splits(len(everything), [(everything, everything[:0])])[0]]
        if outer and self.sites is not None:
            outer_splits += list(self._by_site(self.sites))
        elif outer:
            share = HELD_OUT_SHARE if outer == 1 else None
            outer_splits += list(self._split(everything, outer, share, np.random.default_rng([seed, 0])))
            if outer == 1 and len(np.unique(self.groups[rows_of(outer_splits[1])[1]])) < HELD_OUT_BLOCKS:
                raise TooFewRowsError
        scopes = []
        for number, split in enumerate(outer_splits, start=1):
            rows, held_out = rows_of(split)
            rows, rng = self.inliers(rows), np.random.default_rng([seed, number])
            inner = [self._split(rows, folds, holdout, rng) for _ in range(partitions * repeats)]
            whole = as_splits(len(everything), [(rows, held_out)])[0]
            scopes.append(Scope(whole, np.reshape(inner, (partitions, -1, len(everything)))))
        return scopes

    def with_samples(self, scopes: list[Scope], seed: int) -> list[Scope]:
        """After each scope's first partition, ever smaller samples of it. Each is within the one before."""
        training_rows = scopes[0].training_sizes[0]
        shares = [SAMPLE_RATIO**-steps for steps in range(1, MOST_SAMPLES + 1)]
        shares = [share for share in shares if share * training_rows >= SMALLEST_SAMPLE]
        order = np.random.default_rng([seed, len(self.target)]).permutation(len(self.target))
        strata = self.target.strata(bands=1)[order]

        def sample(split: np.ndarray, share: float) -> np.ndarray:
            sampled, tested = np.zeros_like(split), np.count_nonzero(split & TEST)
            for side, kept in ((TRAIN, share), (TEST, max(share, FEWEST_TESTED / tested))):
                is_on_side = (split[order] & side) > 0
                for stratum in np.unique(strata):
                    rows = order[is_on_side & (strata == stratum)]
                    sampled[rows[: max(round(kept * len(rows)), FEWEST_OF_A_CLASS)]] |= side
            return sampled

        def partitions(whole: np.ndarray) -> np.ndarray:
            return np.array([whole, *([sample(split, share) for split in whole] for share in shares)])

        sampled = [scope._replace(inner=partitions(scope.inner[0])) for scope in scopes]
        return sampled if sampled[0].sample_sizes else scopes  # With many small classes, a sample saves nothing.

    def _by_site(self, sites: np.ndarray) -> np.ndarray:
        """In the order of their names. A subject who is tested at one site is not trained on at another."""
        tests = [sites == site for site in np.unique(sites)]
        pairs = [(~np.isin(self.groups, self.groups[test]), test) for test in tests]
        if not all(self.target.take(train).is_learnable for train, _ in pairs):
            raise TooFewRowsError
        return as_splits(len(sites), pairs)

    def _split(self, rows: np.ndarray, count: int, holdout: float | None, rng: np.random.Generator) -> np.ndarray:
        # Uneven groups can leave a fold with one class by bad luck alone.
        for _ in range(20 if self.times is None else 1):
            if self.times is None:
                pairs = self._shuffled(rows, count, holdout, int(rng.integers(2**32)))
            else:
                pairs = self._in_order(rows, self.times[rows], count, holdout)
            if all(self.target.take(rows[side]).is_learnable for pair in pairs for side in pair):
                return as_splits(len(self.target), [(rows[train], rows[test]) for train, test in pairs])
        raise TooFewRowsError

    def _shuffled(self, rows: np.ndarray, count: int, holdout: float | None, seed: int) -> list[tuple]:
        from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, StratifiedShuffleSplit

        group = np.unique(self.groups[rows], return_inverse=True)[1]
        n_groups = group.max() + 1
        strata = self.target.take(rows).strata(bands=min(max(n_groups // (4 * count), 1), TARGET_BANDS))
        # A group counts as its rarest class, since that is the one that a fold may lack.
        rarest_last = np.argsort(-np.bincount(strata)[strata], kind="stable")
        of_group = np.empty(n_groups, int)
        of_group[group[rarest_last]] = strata[rarest_last]
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # About classes rarer than `count`.
                if holdout:
                    sizes = np.bincount(of_group)
                    of_group[sizes[of_group] < 2] = sizes.argmax()
                    splitter = StratifiedShuffleSplit(1, test_size=holdout, random_state=seed)
                elif n_groups < min(len(rows), FEW_GROUPS):  # It balances rows too, but takes long over each group.
                    return list(StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(rows, strata, group))
                else:
                    splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
                tests = [np.isin(group, test) for _, test in splitter.split(of_group, of_group)]
        except ValueError as error:
            raise TooFewRowsError from error
        return [(~test, test) for test in tests]

    def _in_order(self, rows: np.ndarray, times: np.ndarray, count: int, holdout: float | None) -> list[tuple]:
        """Each period but the first is tested on all before it. Equal times share a period."""
        distinct, sizes = np.unique(times, return_counts=True)
        shares = np.array([1 - holdout]) if holdout else np.arange(1, count + 1) / (count + 1)
        if len(distinct) <= len(shares):
            raise TooFewRowsError
        before = (sizes.cumsum() - sizes) / len(times)
        starts = [0]
        for left, share in zip(range(len(shares), 0, -1), shares, strict=True):
            starts.append(int(np.clip(np.abs(before - share).argmin(), starts[-1] + 1, len(distinct) - left)))
        period, groups = distinct[starts].searchsorted(times, "right") - 1, self.groups[rows]
        tests = [period == number for number in range(1, len(starts))]
        return [((period <= n) & ~np.isin(groups, groups[test]), test) for n, test in enumerate(tests)]
