"""A model's answers for rows that it never saw, and how far a figure of theirs would move with other rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp, inf, sqrt

import numpy as np
from scipy.special import stdtrit

from swarmsift.study.intervals import CONFIDENCE, NORMAL_QUANTILE, wilson
from swarmsift.study.result import Interval
from swarmsift.trainables.follow_up import FollowUp
from swarmsift.trainables.target import Classes, Rows, Target, effective_size

FEW_SUBJECTS = 5  # No figure rests on fewer, and nothing that fewer share is named.
# A column with fewer values than this tells sites or batches apart, and not subjects.
FEWEST_NAMED_SUBJECTS = 10


@dataclass(frozen=True, eq=False)
class TestedRows:
    """Intervals are worked out from each row's influence: its weight times the figure's derivative by that weight.

    The variance is the sum of the squared influences, once those of a subject's rows have been added up.
    """

    __test__ = False  # For pytest, which goes by the name.

    truth: Target
    answers: np.ndarray  # Probabilities, with one column for two classes; or a quantity's values.
    predicted: np.ndarray
    # The ways in which rows belong together, each a number for every row.
    groupings: Sequence[np.ndarray] = ()
    known_subjects: np.ndarray | None = None
    folds: np.ndarray | None = None  # Where each outer fold's rows were answered by a model of its own.

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Rows) -> TestedRows:
        """They may have been followed up differently from the rest, so their censoring weights are learnt anew."""
        truth = self.truth.take(rows).weighed_by(slice(None))
        groupings = [grouping[rows] for grouping in self.groupings]
        folds = None if self.folds is None else self.folds[rows]
        return TestedRows(truth, self.answers[rows], self.predicted[rows], groupings, self.subjects[rows], folds)

    @property
    def is_binary(self) -> bool:
        return isinstance(self.truth, Classes) and self.truth.is_binary

    @cached_property
    def shares(self) -> np.ndarray:
        """Each row's share of all the weight."""
        return self.truth.row_weights / self.truth.row_weights.sum()

    @cached_property
    def subjects(self) -> np.ndarray:
        """A number for each row. Unless they are known, they are those of the finest grouping."""
        return subjects_among(self._groups, len(self)) if self.known_subjects is None else self.known_subjects

    def has_several(self, marked: np.ndarray) -> bool:
        """Whether the marked rows that count are of enough subjects for a figure."""
        return self._count_subjects(marked) >= FEW_SUBJECTS

    @property
    def is_followed_too_briefly(self) -> bool:
        truth = self.truth
        if not isinstance(truth, FollowUp):
            return False
        return bool(truth.is_too_brief(truth.horizon, self._count_subjects(truth.labels == 0), FEW_SUBJECTS))

    def mean(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Of a value for each row, and each row's influence on it."""
        mean = float(self.truth.mean(values))
        return mean, self.shares * (values - mean)

    def margin(self, influence: np.ndarray) -> float:
        """Half the interval's width: the widest, from the rows alone and from each grouping."""
        influence = self._with_censoring(influence)
        return max([_margin(influence, len(self)), *self._margins_of_groups(influence)])

    def allowance_for(self, marked: np.ndarray) -> float:
        """How many times wider Student's interval is than the normal one, if its variance is learnt from these rows."""
        subjects = max(effective_size(np.bincount(self.subjects, self.shares * marked)), FEW_SUBJECTS)
        return _margin(np.ones(1), subjects) / NORMAL_QUANTILE

    def interval(self, value: float, influence: np.ndarray, lowest: float = -inf, highest: float = inf) -> Interval:
        margin = self.margin(influence)
        return Interval(mean=value, low=max(value - margin, lowest), high=min(value + margin, highest))

    def log_interval(self, value: float, influence: np.ndarray) -> Interval:
        """For a ratio or a mean error, which is not negative and is less certain upwards."""
        factor = exp(min(self.margin(influence) / value, 20)) if value > 0 else 1
        return Interval(mean=value, low=value / factor, high=value * factor)

    def share_interval(self, share: float, influence: np.ndarray, among: np.ndarray | None = None) -> Interval:
        """Wilson's, on as many independent rows as would give this variance.

        A share of 0 or 1 shows no variance. It is then taken to rest on the subjects `among` whom it is a share.
        """
        share, influence = min(max(share, 0.0), 1.0), self._with_censoring(influence)
        errors = [margin / NORMAL_QUANTILE for margin in self._margins_of_groups(influence)]
        variance, spread = max([influence @ influence, *np.square(errors)]), share * (1 - share)
        if spread > 1e-12 and variance > 1e-24:
            rows = spread / variance
        else:
            rows = effective_size(np.bincount(self.subjects, self.shares if among is None else self.shares * among))
        low, high = wilson(share * rows, rows)
        return Interval(mean=share, low=np.clip(low, 0, share), high=np.clip(high, share, 1))

    @cached_property
    def _groups(self) -> list[np.ndarray]:
        """Those groupings that put some rows together, but not all. Each is numbered from 0."""
        numbered = [np.unique(grouping, return_inverse=True)[1] for grouping in self.groupings]
        return [groups for groups in numbered if 0 < groups.max() < len(self) - 1]

    def _count_subjects(self, marked: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.subjects[marked & (self.truth.row_weights > 0)])))

    def _margins_of_groups(self, influence: np.ndarray) -> Iterator[float]:
        for groups in self._groups:
            yield _margin(np.bincount(groups, influence), effective_size(np.bincount(groups)))

    def _with_censoring(self, influence: np.ndarray) -> np.ndarray:
        """A row also acts through the censoring weights that it helped to learn. For a risk, this gives Greenwood's."""
        truth = self.truth
        if not isinstance(truth, FollowUp) or not truth.is_censored.any():
            return influence
        time, is_censored = self._time_of_row, truth.is_censored
        # At each time, the weight and the influence of the rows that are followed beyond it.
        left, later = (_after_each(np.bincount(time, values)) for values in (truth.case_weights, influence))
        at_risk = left + np.bincount(time, truth.case_weights * is_censored)
        by_leaving = np.divide(later, at_risk, out=np.zeros_like(later), where=left > 0)
        by_staying = by_leaving - np.divide(later, left, out=np.zeros_like(later), where=left > 0)
        stayed = np.append(0, by_staying.cumsum())[time]
        return influence + truth.case_weights * (is_censored * by_leaving[time] + stayed)

    @cached_property
    def _time_of_row(self) -> np.ndarray:
        assert isinstance(self.truth, FollowUp)
        return np.unique(self.truth.durations, return_inverse=True)[1]


def subjects_among(groupings: Sequence[np.ndarray], rows: int) -> np.ndarray:
    """The finest of some groupings that are numbered from 0, unless even that is too coarse to tell subjects apart."""
    finest = max(groupings, key=np.max, default=None)
    return np.arange(rows) if finest is None or finest.max() + 1 < FEWEST_NAMED_SUBJECTS else finest


def _margin(influences: np.ndarray, count: float) -> float:
    """Student's, for `count` independent units."""
    degrees = max(count - 1, 1)
    return float(stdtrit(degrees, (1 + CONFIDENCE) / 2)) * sqrt(influences @ influences * (1 + 1 / degrees))


def _after_each(totals: np.ndarray) -> np.ndarray:
    return np.append(totals[:0:-1].cumsum()[::-1], 0.0)
