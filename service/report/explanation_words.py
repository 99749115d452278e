"""The sentences and tables that explain a model. The terminal and the report both use these."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from swarmsift.explanation.record import (
    Categories,
    Contributions,
    CurvePoint,
    Equation,
    Explanation,
    Line,
    Spline,
    Term,
    in_full,
)
from swarmsift.report.names import inline, labels
from swarmsift.report.words import Scale, count, joined
from swarmsift.trainables.metrics import describe

NO_CONTRIBUTIONS = "There are too few rows or groups to measure on held-out ones what each column contributes."
NO_EQUATION = "This model is not linear, so it has no equation. A study with --model {} has one."
BUILT_IN_LINEAR = {"logistic", "ridge", "lda"}
# More of them would trace the table's own values.
MOST_SHARED_KNOTS = 9


class Case(NamedTuple):
    """A line of an equation."""

    condition: str
    points: list[float] | None  # None where they are withheld.


def loss_scale(contributions: Contributions) -> Scale:
    return Scale.of(contributions.metric, max(abs(one.loss.mean) for one in contributions.columns))


def loss_title(contributions: Contributions) -> str:
    metric = describe(contributions.metric)
    return f"Rise in {metric.loss.title}" if metric.loss else f"Loss of {metric.title}"


def on_contributions(explanation: Explanation) -> str:
    contributions = explanation.contributions
    if not contributions:
        return NO_CONTRIBUTIONS
    sample = f", to about {contributions.sampled_rows:,} rows each" if contributions.sampled_rows else ""
    sentences = [
        f"The model was fitted again in {contributions.folds} folds{sample}, and each column was shuffled among the "
        "rows that were held out. Columns that say the same share the credit."
    ]
    if any(one.outer_choices is None for one in contributions.columns):
        sentences.append(
            "The columns were chosen on these same rows, and no outer search checks that choice, so the figures "
            "are optimistic."
        )
    else:
        check = "the outer search also chose" if contributions.outer_searches == 1 else "the outer searches agree on"
        sentences.append(
            f"The columns were chosen on these same rows, so an interval reaches 0 unless {check} the column or a "
            "stand-in for it."
        )
    if others := len(explanation.features) - len(contributions.columns):
        sentences.append(f"Not measured: the {count(others, 'column')} least correlated with the target.")
    return " ".join(sentences)


def predicted(explanation: Explanation) -> str:
    """What the curves give."""
    if explanation.task == "regression":
        return f"predicted {inline(explanation.target, 40)}"
    if len(explanation.outputs) > 1:
        return "probability of each class"
    return f"probability of {_outcome(explanation)}"


def _outcome(explanation: Explanation) -> str:
    outcome, horizon = f"{inline(explanation.target, 30)} = {inline(explanation.outputs[0], 30)}", explanation.horizon
    return f"{outcome} by {inline(horizon.column, 30)} {in_full(horizon.time)}" if horizon else outcome


def on_curves(explanation: Explanation) -> str:
    return (
        f"The mean {predicted(explanation)}, if every row had that value and kept its others. "
        "This is what the model does, not what changing the value would cause."
    )


def labelled_predictions(points: list[CurvePoint], width: int) -> list[tuple[str, list[float]]]:
    names = [point.value if isinstance(point.value, str) else in_full(point.value) for point in points]
    label = labels(names, width)
    return [(label[name], point.predicted) for name, point in zip(names, points, strict=True)]


def no_equation(explanation: Explanation) -> str:
    return NO_EQUATION.format("ridge" if explanation.task == "regression" else "logistic")


def effects_title(equation: Equation) -> str:
    return "Coefficients" if equation.reference_class is None else "Odds ratios"


def on_effects(explanation: Explanation, equation: Equation) -> str:
    if equation.reference_class is None:
        what = f"The change in {predicted(explanation)}"
    elif len(equation.scores) == 1:
        what = f"How the odds of {_outcome(explanation)} change"
    else:
        what = f"How the odds of each class change against {inline(equation.reference_class)}"
    if explanation.model in BUILT_IN_LINEAR:
        shrunk = "The coefficients are penalised"
    else:
        shrunk = "The coefficients are penalised if the estimator is"
    return (
        f"{what}, with the other columns held fixed. {shrunk}, and the columns were chosen on the same rows, "
        "so the usual intervals and p-values would be false and none is given."
    )


def effect_figures(coefficients: list[float], odds_ratios: list[float] | None) -> list[str]:
    if odds_ratios is None:
        return [three_digits(coefficient, "+") for coefficient in coefficients]
    return [three_digits(ratio) for ratio in odds_ratios]


def three_digits(number: float, sign: str = "") -> str:
    return f"{number:{sign},.0f}" if 99.95 <= abs(number) < 1e12 else f"{number:{sign}z#.3g}"


def formula(explanation: Explanation, equation: Equation) -> list[str]:
    """From the scores to the prediction."""
    first = inline(equation.scores[0])
    if equation.reference_class is None:
        return [f"Predicted {first} = score"]
    if equation.threshold is not None:
        return [
            f"P({_outcome(explanation)}) = 1 / (1 + exp(-score))",
            f"Predict {first} if P is at least {in_full(equation.threshold)}",
        ]
    return [
        "P(class) = exp(its score) / the sum of exp(score) over all classes",
        f"The score of {inline(equation.reference_class)} is 0. Predict the most probable class",
    ]


def on_equation(equation: Equation) -> str:
    """How to read the table of points."""
    kinds = {type(term.value) for term in equation.terms}
    sentences = ["A score is the constant plus each column's points."]
    if Line in kinds:
        sentences.append('For "per 1 above C", multiply by the value minus C.')
    if any(isinstance(term.value, Line) and term.value.limits for term in equation.terms):
        sentences.append('A value outside "within" counts as the nearer limit.')
    if Spline in kinds:
        sentences.append('Between two "at" values, interpolate linearly; beyond them all, take the nearest.')
    return " ".join(sentences)


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def cases(term: Term, for_sharing: bool = False) -> list[Case]:
    """`for_sharing` withholds what rests on so few rows that it could give one away."""
    found = list(_value_cases(term, for_sharing))
    gap = joined(["gap", *map(_quoted, term.gap_marks)], "or")
    if isinstance(term.gap, list):
        return [*found, Case(gap, term.gap)]
    helper = inline(term.gap.column)
    if for_sharing:
        return [*found, Case(f"{gap}: by {helper}", None)]
    return found + [Case(f"{gap}, and {helper}: {case.condition}", case.points) for case in cases(term.gap)]


def _value_cases(term: Term, for_sharing: bool) -> Iterator[Case]:
    value = term.value
    if isinstance(value, Line):
        within = ", within {} to {}".format(*map(in_full, value.limits)) if value.limits else ""
        yield Case(f"per 1 above {in_full(value.centre)}{within}", value.slope)
    elif isinstance(value, Spline) and for_sharing and len(value.knots) > MOST_SHARED_KNOTS:
        yield Case(f"a line through {len(value.knots)} values", None)
    elif isinstance(value, Spline):
        yield from (Case(f"at {in_full(knot.value)}", knot.points) for knot in value.knots)
    elif isinstance(value, Categories):
        withheld = set(value.rare) if for_sharing else set()
        yield from (Case(f"is {_quoted(name)}", own) for name, own in value.points.items() if name not in withheld)
        if withheld:
            yield Case(count(len(withheld), "rare category", "rare categories"), None)
        yield Case("any other", value.other)
    else:
        for number, step in enumerate(value.steps):
            condition = "any value" if step.up_to is None else f"up to {in_full(step.up_to)}"
            yield Case(f"else {condition}" if number else condition, step.points)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
