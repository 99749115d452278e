"""Calibration, net benefit, the reference model and subgroups, in sentences. The terminal uses these too."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from swarmsift.report.names import inline, listed
from swarmsift.report.words import Scale, capital, count, joined, paragraph, percent
from swarmsift.study.result import Breakdown, CalibrationCheck, DecisionCurve, Interval, ReferenceModel
from swarmsift.trainables.metrics import METRICS, describe

SIGNIFICANCE_LEVEL = 0.05
CALIBRATION_TITLES = {
    "ratio": "observed / expected",
    "intercept": "calibration intercept",
    "slope": "calibration slope",
}


class Format(NamedTuple):
    """How one kind of figure is headed and written."""

    title: str
    number: Callable[[float], str]
    is_negated: bool = False

    def span(self, interval: Interval) -> str:
        ends = (interval.high, interval.low) if self.is_negated else (interval.low, interval.high)
        return " to ".join(map(self.number, ends))

    def with_interval(self, interval: Interval) -> str:
        return f"{self.number(interval.mean)} ({self.span(interval)})"


def format_of(name: str, typical: float, sign: str = "") -> Format:
    """For a metric, or a figure of calibration. `typical` is about how large such figures are."""
    if name in CALIBRATION_TITLES:
        sign = "+" if name == "intercept" else ""
        return Format(CALIBRATION_TITLES[name], lambda value: f"{value:{sign}z,.2f}")
    scale = Scale.of(name, typical)
    return Format(scale.title, lambda value: scale.number(value, sign), scale.is_negated)


def calibration_formats(check: CalibrationCheck) -> dict[str, Format]:
    """For `observed`, which serves `expected` too, and for the figures of `CALIBRATION_TITLES`."""
    formats = {name: format_of(name, 1) for name in CALIBRATION_TITLES}
    if check.ratio:
        return formats | {"observed": Format("observed", lambda share: percent(share, 1))}
    scale = Scale.of("mae", check.observed.high - check.observed.low)
    error = Format("mean error", lambda value: scale.number(value, "+"))
    return formats | {"observed": Format("observed", scale.number), "intercept": error}


def threshold(value: float) -> str:
    return f"{100 * value:.3g}%"


def calibration(check: CalibrationCheck, positive: str | None) -> str:
    write = calibration_formats(check)["observed"].number
    observed, expected = write(check.observed.mean), write(check.expected)
    if not check.ratio:
        facts = f"The mean prediction was {expected}, and the actual mean {observed}."
        what = "predictions"
    elif positive is None:
        facts = f"The model expected {expected} of its predictions to be right, and {observed} were."
        what = "probabilities for the predicted class"
    else:
        facts = f"The model expected {expected} of the rows to be positive, and {observed} were."
        what = "probabilities"
    return paragraph(facts, _faults(check, what))


def _faults(check: CalibrationCheck, what: str) -> str:
    faults = []
    if check.intercept and check.intercept.is_clear:
        faults.append("too low on average" if check.intercept.mean > 0 else "too high on average")
    if check.slope and not check.slope.low <= 1 <= check.slope.high:
        faults.append("too extreme" if check.slope.mean < 1 else "too close to the average")
    if faults:
        return f"Its {what} are {joined(faults)}."
    if not check.intercept:
        return "Too few rows have one of the outcomes to say more."
    return f"Its {what} are not clearly off."


def net_benefit(curve: DecisionCurve) -> str:
    useful = useful_thresholds(curve)
    if not useful:
        return "At no threshold did acting on the model beat both treating all rows and treating none."
    low, high = map(threshold, useful)
    where = f"at a threshold of {low}" if low == high else f"at thresholds from {low} to {high}"
    doubt = "" if any(mark.lead.low > 0 for mark in curve.marks) else ", though that may be chance"
    return f"Acting on the model beat both treating all rows and treating none {where}{doubt}."


def useful_thresholds(curve: DecisionCurve) -> tuple[float, float] | None:
    """The ends of the run of thresholds over which the model gains most on treating all and on treating none."""
    leads = [ours - max(everyone, 0) for ours, everyone in zip(curve.model, curve.treat_all, strict=True)]
    runs = [list(run) for gains, run in groupby(range(len(leads)), lambda place: leads[place] > 1e-12) if gains]
    best = max(runs, key=lambda run: sum(leads[place] for place in run), default=None)
    return (curve.thresholds[best[0]], curve.thresholds[best[-1]]) if best else None


def reference_name(reference: ReferenceModel) -> str:
    return f"{reference.model} regression on {listed(reference.columns, 6, 40)}"


def reference_figures(reference: ReferenceModel, metric: str) -> str:
    """Its score, and the study's model's difference from that."""
    theirs, difference = reference.metrics[metric], reference.added[metric]
    plain, signed = format_of(metric, theirs.mean), format_of(metric, theirs.mean, "+")
    return f"{plain.with_interval(theirs)}, difference {signed.with_interval(difference)}"


def added_value(reference: ReferenceModel) -> str:
    """By the first of its metrics, which is the study's own where that was compared."""
    name, added = next(iter(reference.added.items()))
    scale, rival = Scale.of(name, reference.metrics[name].mean), reference_name(reference)
    if not added.is_clear:
        return f"The model is not clearly better or worse than {rival}, by {scale.title}."
    is_better = added.mean < 0 if describe(name).is_loss else added.mean > 0
    if is_better:
        return f"The model beat {rival}, by {scale.amount(added.mean)}."
    return f"The model did worse than {rival}, by {scale.amount(added.mean)}."


def leading_metric(breakdown: Breakdown) -> str:
    """Of discrimination."""
    check = breakdown.overall.calibration
    return "r2" if check and not check.ratio else "roc_auc"


def leading_calibration(breakdown: Breakdown) -> str:
    return "intercept" if leading_metric(breakdown) == "r2" else "ratio"


def formats_of(breakdown: Breakdown) -> dict[str, Format]:
    overall = breakdown.overall
    formats = {name: format_of(name, 1) for name in METRICS}
    formats |= {name: format_of(name, interval.mean) for name, interval in overall.metrics.items()}
    for name, metric in METRICS.items():
        if metric.rate or name in ("accuracy", "balanced_accuracy"):
            formats[name] = Format(metric.title, percent)
    return formats | (calibration_formats(overall.calibration) if overall.calibration else {})


def spread(breakdown: Breakdown, noun: str) -> str:
    """`noun` is what a group is called."""
    if not breakdown.groups:
        return (
            f"The groups of {inline(breakdown.column)} are withheld. They differ from those above by so few rows "
            "that subtraction would give those rows away. Ask for this column alone."
        )
    formats, sentences = formats_of(breakdown), []
    for name in (leading_metric(breakdown), leading_calibration(breakdown)):
        if found := breakdown.spread.get(name):
            title, write, _ = formats[name]
            reading = "more than" if found.p_value < SIGNIFICANCE_LEVEL else "no more than"
            p_value = "p < 0.001" if found.p_value < 0.001 else f"p = {found.p_value:.2g}"
            sentences.append(
                f"{capital(title)} runs from {write(found.lowest)} to {write(found.highest)} over "
                f"{count(found.groups, noun)} (SD {write(found.sd).lstrip('+')}), {reading} chance explains "
                f"({p_value})."
            )
    return paragraph(*sentences) or f"Too few {noun}s are large enough to be compared."
