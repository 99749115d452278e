"""Splitting rows into inner and outer folds."""

import warnings
from dataclasses import dataclass

import numpy as np

HELD_OUT = -1


@dataclass(frozen=True)
class Folds:
    """Each row's inner fold in one scope: scope 0 is the whole table, scope k the kth outer fold's.

    The rows that an outer fold holds out are marked `HELD_OUT`, and take no part in its inner folds.
    """

    assignment: np.ndarray

    @property
    def count(self) -> int:
        return int(self.assignment.max()) + 1

    def split(self, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """Training and test rows. `HELD_OUT` gives the outer split."""
        test = self.assignment == fold
        return np.flatnonzero(~test & (self.assignment != HELD_OUT)), np.flatnonzero(test)

    def inner_splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [self.split(fold) for fold in range(self.count)]


class TooFewRowsError(ValueError):
    """Some fold would hold a single class."""


def make_scopes(labels: np.ndarray, groups: np.ndarray, inner: int, outer: int, seed: int) -> list[Folds]:
    """Stratified folds that keep each group whole: for the whole table, then inside each outer fold."""
    outer_seed, *inner_seeds = np.random.SeedSequence(seed).generate_state(outer + 2).tolist()
    scope_rows = [np.arange(len(labels))]
    if outer:
        outer_fold = _assign(labels, groups, outer, outer_seed)
        scope_rows += [np.flatnonzero(outer_fold != fold) for fold in range(outer)]
    scopes = []
    for rows, inner_seed in zip(scope_rows, inner_seeds, strict=True):
        assignment = np.full(len(labels), HELD_OUT, np.int16)
        assignment[rows] = _assign(labels[rows], groups[rows], inner, inner_seed)
        scopes.append(Folds(assignment))
    return scopes


def _assign(labels: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    n_groups = len(np.unique(groups))
    if n_groups < count or np.bincount(labels).max() < count:
        raise TooFewRowsError
    splitter = StratifiedKFold if n_groups == len(groups) else StratifiedGroupKFold
    assignment = np.empty(len(labels), np.int16)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # About classes rarer than `count`.
        splits = splitter(count, shuffle=True, random_state=seed).split(labels, labels, groups)
        for fold, (_, test) in enumerate(splits):
            if len(np.unique(labels[test])) < 2:
                raise TooFewRowsError
            assignment[test] = fold
    return assignment
