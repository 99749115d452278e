"""A study's frozen model and threshold, scored on a new labelled table."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

from swarmsift.delivery.predict import Frozen
from swarmsift.delivery.shift import find_shifts, seen_before
from swarmsift.study.estimate import CONFIDENCE, no_narrower_than_counts
from swarmsift.study.folder import StudyFolder
from swarmsift.study.objects import Objects, is_label
from swarmsift.study.parts import find_metric
from swarmsift.study.result import Evaluation, Interval
from swarmsift.study.snapshot import load_snapshot
from swarmsift.tables.grid import Data
from swarmsift.tables.groups import link_rows
from swarmsift.tables.new_rows import read_new_rows
from swarmsift.tables.settings import FileSettings
from swarmsift.trainables.metrics import RATES, measure_all, rate_counts
from swarmsift.trainables.scorers import judge, judges_labels

RESAMPLES, FEWEST_RESAMPLES, RESAMPLED_ROWS = 1000, 200, 5_000_000
ONE_CLASS_METRICS = ("accuracy", "brier")


def evaluate(
    folder: StudyFolder, data: Data, settings: FileSettings, trust: bool, note: Callable[[str], None]
) -> Evaluation:
    frozen, training = Frozen(folder, trust), load_snapshot(folder)
    result, schema = frozen.result, frozen.schema
    new = read_new_rows(data, settings, schema, result.inputs, labelled=True)
    for message in new.notes:
        note(message)
    assert new.labels is not None
    answers, predicted = frozen.apply(new.features[result.inputs])
    keys = [pd.factorize(column.replace("", None))[0] for _, column in new.identifiers.items()]
    groups = link_rows(keys or [np.arange(len(predicted))])
    copies, same_identifier = seen_before(training, new)
    return Evaluation(
        rows=len(predicted),
        metric=result.metric,
        metrics=_measure(new.labels, answers, predicted, len(schema.classes), groups, result.metric),
        estimates=result.metrics,
        classes={name: int((new.labels == number).sum()) for number, name in enumerate(schema.classes)},
        positive=result.positive,
        threshold=result.threshold,
        rows_in_training=copies,
        identifiers_in_training=same_identifier,
        shifts=find_shifts(training.features[result.inputs], new.features),
    )


def _measure(
    labels: np.ndarray, answers: np.ndarray, predicted: np.ndarray, n_classes: int, groups: np.ndarray, metric: str
) -> dict[str, Interval]:
    """Percentile bootstrap intervals. The rows of one identifier are drawn together."""
    scorer = None if is_label(metric) else find_metric(metric, not n_classes, Objects())[1]

    def measure(rows: np.ndarray | slice) -> dict[str, float]:
        truth, given, called = labels[rows], answers[rows], predicted[rows]
        figures = measure_all(truth, given, called, n_classes)
        if scorer and (not n_classes or len(np.unique(truth)) == n_classes or judges_labels(scorer)):
            figures[metric] = judge(
                scorer, truth, np.arange(n_classes), predict=lambda: called, predict_proba=lambda: given
            )
        return figures

    with warnings.catch_warnings(action="ignore"):
        measured = measure(slice(None))
        varied = np.ptp(labels) > 0
        if not varied:  # Nothing can be ranked, and the other class has no rate.
            own_rate = [("specificity", "sensitivity")[int(labels[0])]] if n_classes == 2 else []
            measured = {
                name: measured[name] for name in [*ONE_CLASS_METRICS, *own_rate, "rmse", "mae"] if name in measured
            }
        rng, n_groups = np.random.default_rng(0), groups.max() + 1
        draws: list[dict[str, float]] = []
        while len(draws) < min(max(RESAMPLED_ROWS // len(labels), FEWEST_RESAMPLES), RESAMPLES):
            times = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)
            rows = np.arange(len(labels)).repeat(times[groups])
            if np.ptp(labels[rows]) > 0 or not varied:
                draws.append(measure(rows))
    intervals = {}
    for name, value in measured.items():
        low, high = np.quantile(
            [draw[name] for draw in draws if name in draw], [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
        )
        intervals[name] = Interval(mean=value, low=min(low, value), high=max(high, value))
        if name in RATES and n_classes == 2:
            intervals[name] = no_narrower_than_counts(intervals[name], *rate_counts(name, labels, predicted))
        elif name == "accuracy":
            intervals[name] = no_narrower_than_counts(intervals[name], int((labels == predicted).sum()), len(labels))
    return intervals
