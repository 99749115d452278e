"""The results for each subgroup of a column, or for each site, and how far they differ."""

import numpy as np
from scipy.special import chdtrc

from swarmsift.study.calibration_check import check_calibration
from swarmsift.study.influence import has_closed_form, measure
from swarmsift.study.intervals import NORMAL_QUANTILE
from swarmsift.study.result import Breakdown, Interval, Spread, Subgroup
from swarmsift.study.subgrouping import REST, Subgrouping
from swarmsift.study.tested_rows import TestedRows
from swarmsift.trainables.metrics import METRICS, headline_metrics
from swarmsift.trainables.target import Classes

# Each of these rests on the rows of one class. Any other metric of classes needs two.
RATE_OF_CLASS = {"sensitivity": 1, "specificity": 0}


def describe_group(name: str, tested: TestedRows, own_metric: str) -> Subgroup:
    truth, group = tested.truth, Subgroup(name=name, rows=len(tested))
    if tested.is_followed_too_briefly:
        group.withheld = "followed too briefly"
        return group
    if tested.is_binary:
        group.positives = int((truth.labels == 1).sum())
    measured = {metric: measure(metric, tested) for metric in _supported_metrics(tested, own_metric)}
    group.metrics = {metric: interval for metric, interval in measured.items() if interval}
    group.calibration = check_calibration(tested)
    return group


def break_down(column: str, parts: Subgrouping, tested: TestedRows, overall: Subgroup, own_metric: str) -> Breakdown:
    groups = [
        describe_group(name, tested.take(np.flatnonzero(parts.of_row == place)), own_metric)
        for place, name in enumerate(parts.names)
    ]
    if parts.host is not None:
        groups[parts.host].holds_others = True
    spread = _spreads([group for group in groups if group.name != REST])
    groups += [Subgroup(name=name, withheld="too small") for name in parts.too_small]
    return Breakdown(column=column, overall=overall, groups=groups, spread=spread)


def _supported_metrics(tested: TestedRows, own_metric: str) -> list[str]:
    """Those that rest on several subjects."""
    truth = tested.truth
    sizes = truth.sizes.tolist() if isinstance(truth, Classes) else []
    names = [truth.default_metric, *(metric.name for metric in headline_metrics(sizes))]
    if has_closed_form(own_metric) and not METRICS[own_metric].loss:
        names.append(own_metric)
    if not sizes:
        return list(dict.fromkeys(names))
    is_large = [tested.has_several(truth.labels == label) for label in range(len(sizes))]

    def is_supported(name: str) -> bool:
        if tested.is_binary and name in RATE_OF_CLASS:
            return is_large[RATE_OF_CLASS[name]]
        if tested.is_binary and name in ("precision", "npv"):
            return tested.has_several(tested.predicted == (name == "precision"))
        return name in ("accuracy", "brier") or sum(is_large) > 1

    return [name for name in dict.fromkeys([*names, "brier"]) if is_supported(name)]


def _spreads(groups: list[Subgroup]) -> dict[str, Spread]:
    by_figure: dict[str, list[Interval]] = {}
    for group in groups:
        for name, interval in group.figures.items():
            by_figure.setdefault(name, []).append(interval)
    return {name: _spread(name, intervals) for name, intervals in by_figure.items() if len(intervals) > 1}


def _spread(name: str, intervals: list[Interval]) -> Spread:
    figures = np.array([[interval.low, interval.mean, interval.high] for interval in intervals])
    lows, means, highs = _steadied(name, figures).T
    precisions = np.square(2 * NORMAL_QUANTILE / np.maximum(highs - lows, 1e-12))
    cochrans_q = precisions @ np.square(means - np.average(means, weights=precisions))
    values = figures[:, 1]
    return Spread(
        groups=len(values),
        lowest=values.min(),
        highest=values.max(),
        sd=values.std(ddof=1),
        p_value=chdtrc(len(values) - 1, cochrans_q),
    )


def _steadied(name: str, figures: np.ndarray) -> np.ndarray:
    """On a scale where a figure's error depends little on its size."""
    if name == "r2":
        return -np.log(np.maximum(1 - figures, 1e-12))
    if name == "ratio":
        return np.sqrt(figures)
    if name not in METRICS or METRICS[name].lowest < 0:
        return figures
    return np.log(np.maximum(figures, 1e-300)) if METRICS[name].is_loss else np.arcsin(np.sqrt(figures))
