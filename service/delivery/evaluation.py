"""A study's delivered model and threshold, scored on a new labelled table."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from swarmsift.delivery.metric_intervals import measure_with_intervals
from swarmsift.delivery.new_covariates import read_covariates
from swarmsift.delivery.outcome_shift import find_outcome_shift
from swarmsift.delivery.predict import DeliveredModel
from swarmsift.delivery.predictor import Predictor
from swarmsift.delivery.shift import find_shifts, seen_before
from swarmsift.errors import InputError, listing
from swarmsift.study.appraisal import Covariates, appraise
from swarmsift.study.influence import difference, measure
from swarmsift.study.reference_model import compared_metrics
from swarmsift.study.result import Evaluation, Horizon, ReferenceModel, Weighting
from swarmsift.study.risk_groups import risk_groups
from swarmsift.study.tested_rows import TestedRows, subjects_among
from swarmsift.tables.audit.groups import link_rows, repeated_rows
from swarmsift.tables.new_rows import NO_KEY, NewRows, identifier_keys
from swarmsift.tables.read.sources import Data
from swarmsift.tables.schema import Note, Schema
from swarmsift.tables.settings import EvaluationSettings
from swarmsift.trainables.follow_up import FollowUp
from swarmsift.trainables.target import effective_size

FEW_GROUPS = 30  # Below this, drawing whole groups understates the spread. One group has none at all.


class Evaluated(NamedTuple):
    """An evaluation, and what else its report needs."""

    evaluation: Evaluation
    tested: TestedRows
    notes: list[Note]
    shifts: dict[str, str]  # As the evaluation's, but without any row's value.


def evaluate(
    model: DeliveredModel,
    data: Data,
    settings: EvaluationSettings,
    studied: Covariates,
    fit_reference: Callable[[], Predictor],
    note: Callable[[str], None],
) -> Evaluated:
    """`studied` are the study's own covariates. Those that the new table has are used again."""
    result, schema, training = model.result, model.schema, model.training
    new = model.read(data, settings, labelled=True)
    covariates = read_covariates(new, settings.by, studied, schema)
    keys = identifier_keys(new.identifiers, schema, new.decimal)
    tested = _test(model, new, keys)
    for remark in new.notes:
        note(remark.text)
    copies, same_identifier = seen_before(training, new.features, keys)
    shifts = find_shifts(training.features[result.inputs], new.features)
    evaluation = Evaluation(
        rows=len(tested),
        metric=result.metric,
        metrics=measure_with_intervals(tested, result.metric),
        estimates=result.metrics,
        classes={name: int((tested.truth.counted_labels == label).sum()) for label, name in enumerate(schema.classes)},
        positive=result.positive,
        threshold=result.threshold,
        rows_in_training=copies,
        identifiers_in_training=same_identifier,
        shifts={name: shift.detailed for name, shift in shifts.items()},
        outcome_shift=find_outcome_shift(
            training.target,
            tested.truth,
            tested.answers,
            list(schema.classes),
            is_calibrated=not result.equal_classes,
            subjects=(_if_many(training.groups), _if_many(tested.subjects)),
        ),
    )
    _add_weighting(evaluation, tested, new, schema)
    reference_answers = None
    if result.reference and not covariates.reference.empty:
        reference_answers, predicted = fit_reference().apply(covariates.reference)
        theirs = replace(tested, answers=reference_answers, predicted=predicted)
        evaluation.reference = _compare(result.reference, tested, theirs)
    appraise(evaluation, tested, covariates, slice(None), reference_answers)
    return Evaluated(evaluation, tested, new.notes, {name: shift.for_sharing for name, shift in shifts.items()})


def _test(model: DeliveredModel, new: NewRows, keys: dict[str, np.ndarray]) -> TestedRows:
    assert new.outcomes is not None
    truth, rows = new.outcomes.as_target(model.schema), len(new.features)
    codes = {name: np.where(key == NO_KEY, -1, pd.factorize(key)[0]) for name, key in keys.items()}
    subjects = subjects_among([link_rows([key]) for key in codes.values() if (key >= 0).any()], rows)
    answers, predicted = model.apply(new.features[model.inputs])
    tested = TestedRows(truth, answers, predicted, _groupings(codes, rows, new.notes), subjects)
    if isinstance(truth, FollowUp) and tested.is_followed_too_briefly:
        raise InputError(
            f"The model predicts the risk by {truth.horizon:g}, and only {truth.sizes[0]} of these {rows:,} rows are "
            "followed for that long without the event. Check that the durations are in the study's unit, or run a "
            "study with an earlier --horizon."
        )
    return tested


def _if_many(groups: np.ndarray) -> np.ndarray | None:
    return groups if effective_size(np.bincount(groups)) >= FEW_GROUPS else None


def _add_weighting(evaluation: Evaluation, tested: TestedRows, new: NewRows, schema: Schema) -> None:
    truth = tested.truth
    if new.outcomes and new.outcomes.weights is not None:
        (column,) = schema.named("weights")
        evaluation.weighting = Weighting(column=column, effective_rows=effective_size(new.outcomes.weights))
    if isinstance(truth, FollowUp):
        evaluation.horizon = Horizon(
            column=schema.named("duration")[0],
            time=truth.horizon,
            censored=int(truth.is_censored.sum()),
            risk_groups=risk_groups(truth, tested.answers[:, 0]),
        )


def _compare(studied: ReferenceModel, ours: TestedRows, theirs: TestedRows) -> ReferenceModel:
    measured = {name: measure(name, theirs) for name in compared_metrics(ours.truth)}
    metrics = {name: interval for name, interval in measured.items() if interval}
    added = {name: difference(name, ours, theirs) for name in metrics}
    return studied.model_copy(update={"metrics": metrics, "added": added})


def _groupings(codes: dict[str, np.ndarray], rows: int, notes: list[Note]) -> list[np.ndarray]:
    """The ways to resample, each a group number for every row."""
    keys = {name: key for name, key in codes.items() if repeated_rows(key)}
    if not keys:
        return [np.arange(rows)]
    groups = link_rows(list(keys.values()))
    if _if_many(groups) is not None:  # One huge group among many small ones counts as few.
        return [groups]
    count = "one group" if not groups.any() else f"{groups.max() + 1:,} groups"
    text = (
        f"By {listing([repr(name) for name in keys])}, the rows form {count}: too few, or too uneven, to show how "
        "results vary between groups. Each interval is the widest from resampling rows or groups, and may be too "
        "narrow for other groups."
    )
    notes.append(Note(text))
    groupings = [groups, *(link_rows([key]) for key in keys.values())]
    distinct = {grouping.tobytes(): grouping for grouping in groupings if grouping.any()}
    return [*distinct.values(), np.arange(rows)]
