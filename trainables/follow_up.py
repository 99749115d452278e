"""An event by a set time, where follow-up of some rows ends before that time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from swarmsift.trainables.target import Classes, Rows

CENSORED = 2  # A stratum beside the two classes.
LEAST_FOLLOWED = 0.1


class StepCurve(NamedTuple):
    """Starts at 1, and takes each value from its time on."""

    times: np.ndarray
    values: np.ndarray

    def at(self, times: np.ndarray | float) -> np.ndarray:
        return np.append(1.0, self.values)[self.times.searchsorted(times, "right")]

    def before(self, times: np.ndarray | float) -> np.ndarray:
        return np.append(1.0, self.values)[self.times.searchsorted(times, "left")]


class LifeTable(NamedTuple):
    """At each time that occurs, the weight of the rows that are still followed, and of those that end there."""

    times: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class FollowUp(Classes):
    """The label says whether the event came by the horizon.

    A row that was censored before then has no known label, and weight 0. The other rows stand in for it: each is
    weighted by the inverse of its chance of staying uncensored (Vock et al., 2016).
    """

    durations: np.ndarray
    events: np.ndarray  # Whether follow-up ended with the event, at any time.
    horizon: float
    case_weights: np.ndarray  # Those that the rows have apart from censoring.

    @classmethod
    def until(
        cls, horizon: float, durations: np.ndarray, events: np.ndarray, case_weights: np.ndarray | None = None
    ) -> Self:
        unweighted = cls(
            (events & (durations <= horizon)).astype(int),
            np.arange(2),
            durations=durations,
            events=events,
            horizon=horizon,
            case_weights=np.ones(len(durations)) if case_weights is None else case_weights,
        )
        return unweighted.weighed_by(slice(None))

    @property
    def is_censored(self) -> np.ndarray:
        """Before the horizon. A row that was followed up to exactly then is known to be free of the event."""
        return ~self.events & (self.durations < self.horizon)

    def take(self, rows: Rows) -> Self:
        return replace(
            super().take(rows),
            durations=self.durations[rows],
            events=self.events[rows],
            case_weights=self.case_weights[rows],
        )

    def weighed_by(self, rows: Rows) -> Self:
        censoring = self.take(rows).censoring()
        uncensored = censoring.before(np.minimum(self.durations, self.horizon))
        # Another row may have been followed for longer than any of these.
        uncensored = uncensored.clip(censoring.values[censoring.values > 0].min(initial=1))
        return replace(self, weights=np.where(self.is_censored, 0, self.case_weights / uncensored))

    def own_weights(self) -> np.ndarray:
        weights = self.weighed_by(slice(None)).row_weights
        free = int(np.count_nonzero((self.labels == 0) & ~self.is_censored))
        return np.zeros(len(self)) if self.is_too_brief(self.horizon, free, fewest=1) else weights

    def is_too_brief(self, horizons: np.ndarray | float, free: np.ndarray | int, fewest: int) -> np.ndarray:
        """Whether nearly all rows are lost by a horizon, and too few are left `free` of the event to stand in for them.

        Then hardly any but the events count, and the risk would seem certain.
        """
        return (self.censoring().before(horizons) < LEAST_FOLLOWED) & (free < fewest)

    def survival(self) -> StepCurve:
        """Kaplan and Meier's (1958) estimate of the share that is still free of the event."""
        times, at_risk, events, _ = self.life_table()
        return StepCurve(times, np.cumprod(1 - events / at_risk))

    def censoring(self) -> StepCurve:
        """The same for the share that is still followed. At one time, events come before censoring."""
        times, at_risk, events, censored = self.life_table()
        left = np.maximum(at_risk - events, censored)
        return StepCurve(times, np.cumprod(1 - censored / np.where(censored, left, 1)))

    def life_table(self) -> LifeTable:
        times, time_of_row = np.unique(self.durations, return_inverse=True)
        events = np.bincount(time_of_row, self.case_weights * self.events)
        censored = np.bincount(time_of_row, self.case_weights * ~self.events)
        return LifeTable(times, (events + censored)[::-1].cumsum()[::-1], events, censored)

    def strata(self, bands: int) -> np.ndarray:
        return np.where(self.is_censored, CENSORED, self.labels)


def concordance(truth: FollowUp, risks: np.ndarray) -> float:
    """Harrell's C: of the pairs in which one row is known to have had the event first, the share ranked rightly."""
    # Longest first, so that a row with the event is compared with all rows ahead of those that had it at its time.
    order = np.lexsort((truth.events, -truth.durations))
    durations, events, weights = truth.durations[order], truth.events[order], truth.case_weights[order]
    ranks, rows = np.unique(risks[order, 0], return_inverse=True)[1], len(order)
    begins_a_tie = np.append(True, (np.diff(durations) != 0) | np.diff(events))
    ahead = np.maximum.accumulate(np.where(begins_a_tie, np.arange(rows), 0))[events]

    def weight_ahead(bands: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """For each row with the event, that of the rows ahead of it in its `wanted` band."""
        by_band = bands.argsort(kind="stable")
        keys, totals = bands[by_band] * rows + by_band, np.append(0, weights[by_band].cumsum())
        return totals[keys.searchsorted(wanted * rows + ahead)] - totals[keys.searchsorted(wanted * rows)]

    outranked = weight_ahead(ranks, ranks[events]) / 2
    # All ranks below a given one lie in a few bands, one for each binary digit that is 1.
    for digit in range(int(ranks.max()).bit_length()):
        bands = ranks >> digit
        outranked += np.where(bands[events] % 2, weight_ahead(bands, bands[events] - 1), 0)
    pairs = weights[events] @ np.append(0, weights.cumsum())[ahead]
    return weights[events] @ outranked / pairs if pairs else np.nan
