"""A study's delivered model and threshold, scored on a new labelled table."""

import warnings
from collections.abc import Callable, Iterator
from math import isnan

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer

from swarmsift.delivery.outcome_shift import find_outcome_shift
from swarmsift.delivery.predict import DeliveredModel
from swarmsift.delivery.shift import find_shifts, seen_before
from swarmsift.errors import listing
from swarmsift.settings.objects import is_label
from swarmsift.study.intervals import CONFIDENCE, no_narrower_than_counts
from swarmsift.study.result import Evaluation, Interval
from swarmsift.tables.audit.groups import link_rows, repeated_rows
from swarmsift.tables.new_rows import identifier_keys
from swarmsift.tables.read.sources import Data
from swarmsift.tables.settings import FileSettings
from swarmsift.trainables.metrics import METRICS, Metric, describe, measure_all
from swarmsift.trainables.scorers import ScorerMetric
from swarmsift.trainables.target import Target

RESAMPLES, FEWEST_RESAMPLES, RESAMPLED_ROWS = 1000, 200, 5_000_000
FEW_GROUPS = 30  # Below this, drawing whole groups understates the spread. One group has none at all.


def evaluate(model: DeliveredModel, data: Data, settings: FileSettings, note: Callable[[str], None]) -> Evaluation:
    result, schema, training = model.result, model.schema, model.training
    new = model.read(data, settings, labelled=True)
    for remark in new.notes:
        note(remark.text)
    assert new.outcomes is not None
    answers, predicted = model.apply(new.features[result.inputs])
    units = _units(identifier_keys(new.identifiers, schema, new.decimal), len(predicted), note)
    target = new.outcomes.as_target(schema)
    copies, same_identifier = seen_before(training, new)
    return Evaluation(
        rows=len(predicted),
        metric=result.metric,
        metrics=_measure(target, answers, predicted, units, result.metric),
        estimates=result.metrics,
        classes={name: int((target.counted_labels == number).sum()) for number, name in enumerate(schema.classes)},
        positive=result.positive,
        threshold=result.threshold,
        rows_in_training=copies,
        identifiers_in_training=same_identifier,
        shifts=find_shifts(training.features[result.inputs], new.features),
        outcome_shift=find_outcome_shift(
            training.target, target, answers, list(schema.classes), not result.equal_classes
        ),
    )


def _units(identifiers: dict[str, np.ndarray], rows: int, note: Callable[[str], None]) -> list[np.ndarray]:
    """The ways to resample, each a group number for every row."""
    codes = {name: pd.factorize(values)[0] for name, values in identifiers.items()}
    keys = {name: key for name, key in codes.items() if repeated_rows(key)}
    if not keys:
        return [np.arange(rows)]
    groups = link_rows(list(keys.values()))
    sizes = np.bincount(groups)
    # The effective number: one huge group among many small ones counts as few.
    if rows**2 / (sizes**2).sum() >= FEW_GROUPS:
        return [groups]
    count = "one group" if len(sizes) == 1 else f"{len(sizes):,} groups"
    note(
        f"By {listing([repr(name) for name in keys])}, the rows form {count}: too few, or too uneven, to show how "
        "results vary between groups. Each interval is the widest from resampling rows or groups, and may be too "
        "narrow for other groups."
    )
    units = [groups, *(link_rows([key]) for key in keys.values())]
    distinct = {unit.tobytes(): unit for unit in units if unit.any()}
    return [*distinct.values(), np.arange(rows)]


def _measure(
    target: Target, answers: np.ndarray, predicted: np.ndarray, units: list[np.ndarray], metric: str
) -> dict[str, Interval]:
    """Percentile bootstrap intervals, which span those of all the `units`. A group's rows are drawn together."""
    scorer = None
    if metric not in METRICS and not is_label(metric):
        scorer = ScorerMetric.of(metric, get_scorer(metric))
        # A mean over classes is of those that the table has.
        scorer = scorer if scorer.needs == "labels" and target.score_columns > 1 else scorer.for_folds()

    def measure(rows: np.ndarray | slice) -> dict[str, float]:
        truth, given, called = target.take(rows), answers[rows], predicted[rows]
        figures = measure_all(truth, given, called)
        if scorer:
            figures[metric] = scorer.judge(truth, given, called)
        return {name: value for name, value in figures.items() if not isnan(value)}

    with warnings.catch_warnings(action="ignore"):
        measured = measure(slice(None))
        resamples = [[measure(rows) for rows in _draw(target.labels, groups)] for groups in units]
    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    intervals = {}
    for name, value in measured.items():
        drawn = [[draw[name] for draw in draws if name in draw] or [value] for draws in resamples]
        ends = np.array([np.quantile(values, tails) for values in drawn])
        interval = Interval(mean=value, low=min(ends.min(), value), high=max(ends.max(), value))
        counts = _counts(describe(name), target, predicted)
        intervals[name] = no_narrower_than_counts(interval, *counts) if counts else interval
    return intervals


def _counts(metric: Metric, truth: Target, predicted: np.ndarray) -> tuple[int, int] | None:
    """For a metric that is a share of some rows: those that were right, and all of them."""
    if metric.is_share_right:
        return int((truth.labels == predicted).sum()), len(truth)
    return metric.counts(truth, predicted)


def _draw(labels: np.ndarray, groups: np.ndarray) -> Iterator[np.ndarray]:
    """The rows of each resample. If the labels vary, so do those of every resample."""
    rng = np.random.default_rng(0)
    n_groups = groups.max() + 1
    varied = np.ptp(labels) > 0
    left = min(max(RESAMPLED_ROWS // len(labels), FEWEST_RESAMPLES), RESAMPLES)
    while left:
        times = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)
        rows = np.arange(len(labels)).repeat(times[groups])
        if np.ptp(labels[rows]) > 0 or not varied:
            left -= 1
            yield rows
