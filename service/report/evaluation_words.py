"""The sentences that state an evaluation, for the terminal and the report."""

from swarmsift.report.words import Scale, percent
from swarmsift.study.result import Evaluation, OutcomeShift
from swarmsift.trainables.metrics import ALIASES, METRICS

ALL_IS_WELL = "No row was in the training table, and neither the outcome nor any column has shifted."
# A loss is shown as it is, and not again under the name by which it is maximised.
NEGATED_LOSSES = {ALIASES[name] for name, metric in METRICS.items() if metric.is_loss}


def shown_metrics(evaluation: Evaluation) -> list[str]:
    return [name for name in evaluation.metrics if name not in NEGATED_LOSSES]


def weighting(evaluation: Evaluation) -> list[str]:
    found = []
    if horizon := evaluation.horizon:
        found.append(
            f"The outcome is the event by {horizon.column} {horizon.time:g}. {horizon.censored:,} rows were censored "
            "earlier, and the others stand in for them."
        )
    if weights := evaluation.weighting:
        found.append(f"Weighted by {weights.column}, they are as good as {weights.effective_rows:,.0f} equal rows.")
    return found


def cautions(evaluation: Evaluation) -> list[str]:
    found, copies = [], evaluation.rows_in_training
    if copies:
        found.append(f"{copies:,} of these rows were in the training table, so the figures are too good.")
    if evaluation.outcome_shift:
        found.append(_outcome_shift(evaluation.outcome_shift))
    found += [f"Column {name!r} has shifted: {change}." for name, change in evaluation.shifts.items()]
    return found + [
        f"{count:,} rows have a value of {name!r} that the training table has. If they are the same cases, "
        "this is no independent test."
        for name, count in evaluation.identifiers_in_training.items()
        if count > copies
    ]


def _outcome_shift(shift: OutcomeShift) -> str:
    error = shift.error
    direction = "high" if error.mean > 0 else "low"
    least, most = sorted((abs(error.low), abs(error.high)))
    if shift.label is None:
        scale = Scale.of("mae", error.high - error.low)
        now, then, predicted = map(scale.number, (shift.observed, shift.training, shift.predicted))
        heading = "The outcome has shifted" if shift.has_shifted else "The model is off on these rows"
        facts = f"its mean is {now} here, against {then} in training. The mean prediction is {predicted}"
        if not error.is_clear:
            return f"{heading}: {facts}, so the model has followed it."
        span = f"{scale.number(least)} to {scale.number(most)}"
        return f"{heading}: {facts}: too {direction} by {scale.number(abs(error.mean))} ({span})."
    heading = "The outcome's rate has shifted" if shift.has_shifted else "The model is off on these rows"
    now, then, predicted = (percent(share, 1) for share in (shift.observed, shift.training, shift.predicted))
    facts = f"{now} are {shift.label} here, against {then} in training. The model's mean probability is {predicted}"
    if not error.is_clear:
        return f"{heading}: {facts}, so it has followed. PPV and NPV move with the rate."
    span = f"{100 * least:.1f} to {100 * most:.1f}"
    return (
        f"{heading}: {facts}: too {direction} by {100 * abs(error.mean):.1f} points ({span}). "
        "Its probabilities, and the study's PPV and NPV, do not hold for these rows."
    )
