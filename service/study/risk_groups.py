"""What became of the rows that were given a low, a middle and a high risk."""

from dataclasses import replace

import numpy as np

from swarmsift.study.intervals import wilson
from swarmsift.study.result import Interval, RiskGroup
from swarmsift.trainables.follow_up import FollowUp
from swarmsift.trainables.target import effective_size

NAMES = {2: ("lower", "higher"), 3: ("low", "middle", "high")}
FEWEST_ROWS, FEWEST_AT_RISK = 20, 10
# A curve has its values at even steps, and not at each event, so that it shows no row's own time.
STEPS_TO_HORIZON, HORIZONS = 10, 2


def risk_groups(truth: FollowUp, risks: np.ndarray) -> list[RiskGroup]:
    """Thirds of the rows by their risk, or halves, or none if they are too few. Equal risks share a group."""
    for count in (3, 2):
        cuts = np.quantile(risks, np.arange(1, count) / count)
        groups = cuts.searchsorted(risks)
        if np.bincount(groups, minlength=count).min() >= FEWEST_ROWS:
            return [
                _describe(name, truth.take(groups == number), risks[groups == number])
                for number, name in enumerate(NAMES[count])
            ]
    return []


def observed_risk(truth: FollowUp) -> Interval:
    """By the horizon. The interval is Wilson's, for as many uncensored rows as have Greenwood's (1926) variance."""
    weights = truth.case_weights
    truth = replace(truth, case_weights=weights * effective_size(weights) / weights.sum())
    table = truth.life_table()
    free = float(truth.survival().at(truth.horizon))
    rows = truth.case_weights[~truth.is_censored].sum()
    if 0 < free < 1:
        at_risk, events = (column[table.times <= truth.horizon] for column in (table.at_risk, table.events))
        rows = (1 - free) / (free * (events / (at_risk * (at_risk - events))).sum())
    low, high = wilson(round((1 - free) * round(rows)), round(rows))
    return Interval(mean=1 - free, low=min(low, 1 - free), high=max(high, 1 - free))


def _describe(name: str, truth: FollowUp, risks: np.ndarray) -> RiskGroup:
    times = truth.horizon * np.arange(STEPS_TO_HORIZON * HORIZONS + 1) / STEPS_TO_HORIZON
    at_risk = len(truth) - np.sort(truth.durations).searchsorted(times)
    shown = at_risk >= FEWEST_AT_RISK
    return RiskGroup(
        name=name,
        rows=len(truth),
        events=int(truth.labels.sum()),
        predicted=np.average(risks, weights=truth.case_weights),
        observed=observed_risk(truth),
        times=times[shown].tolist(),
        event_free=truth.survival().at(times[shown]).tolist(),
        at_risk=at_risk[shown].tolist(),
    )
