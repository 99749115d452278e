"""`Explanation` is the layout of `swarmsift explain --json`."""

from __future__ import annotations

from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, Field

from swarmsift.study.result import Horizon, Interval

# One number for each of the equation's `scores`.
Points = list[float]


def in_full(number: float) -> str:
    """With every digit that it has, and no exponent."""
    return f"{Decimal(str(number)).normalize():f}"


class Contribution(BaseModel):
    column: str
    # How much worse the metric gets on held-out rows when the column is shuffled.
    loss: Interval
    # How many outer searches chose the column or a stand-in for it. None with --outer 0.
    outer_choices: int | None


class Contributions(BaseModel):
    metric: str
    folds: int
    outer_searches: int
    # The most rows that a fold's model was fitted on, if those were a sample of its training rows.
    sampled_rows: int | None
    columns: list[Contribution]  # The largest first.


class CurvePoint(BaseModel):
    value: float | str
    predicted: list[float]  # For each of the explanation's `outputs`.


class Curve(BaseModel):
    """The mean prediction if every row had one value in this column."""

    column: str
    unit: str
    kind: Literal["range", "values", "categories"]  # Only a range has values between its points.
    points: list[CurvePoint]
    other_categories: list[float] | None  # All those without a point of their own, together.
    gap: list[float] | None


class Line(BaseModel):
    """`slope` times the value's distance above `centre`. A value beyond a limit counts as that limit."""

    kind: Literal["line"] = "line"
    slope: Points
    centre: float
    limits: tuple[float, float] | None


class Knot(BaseModel):
    value: float
    points: Points


class Spline(BaseModel):
    """Straight from knot to knot, and level beyond the first and the last."""

    kind: Literal["spline"] = "spline"
    knots: list[Knot]


class Categories(BaseModel):
    kind: Literal["categories"] = "categories"
    points: dict[str, Points]  # The commonest first.
    other: Points  # For a category that the table did not have.
    rare: list[str]  # So few rows have these that a name might be someone's.


class Step(BaseModel):
    up_to: float | None
    points: Points


class Steps(BaseModel):
    """The first step holds whose `up_to` is at least the value. The last has none."""

    kind: Literal["steps"] = "steps"
    steps: list[Step]


class Term(BaseModel):
    """The points that one column adds to the scores."""

    column: str
    unit: str
    value: Line | Spline | Categories | Steps = Field(discriminator="kind")
    gap: Points | Term  # With --impute-by, a gap's points depend on another column.
    gap_marks: list[str]  # What is a gap in this column, beside an empty cell and the usual words.


class Effect(BaseModel):
    """How the scores change from one value of a column to another, while all else stays."""

    column: str
    comparison: str
    coefficients: Points
    odds_ratios: Points | None


class Equation(BaseModel):
    """Each score is the intercept plus every term's points.

    A quantity's one score is the prediction. A class's is its log-odds against the `reference_class`.
    """

    scores: list[str]
    reference_class: str | None
    threshold: float | None
    intercept: Points
    terms: list[Term]
    effects: list[Effect]


class Explanation(BaseModel):
    """What each chosen column contributes to a study's model, how it acts, and a linear model's equation.

    Attributes:
        target: The column that is predicted.
        task: "classification" or "regression".
        horizon: With follow-up, a probability is that of the event by this time.
        model: The model family.
        features: The chosen columns.
        outputs: What is predicted, which is the probability of the positive class or of each class, or the quantity.
        mean_prediction: The mean of each of the outputs.
        contributions: How much worse the metric gets without each column's values. None if the table is too small to
            hold rows out.
        curves: For each column, the mean prediction at each of its values.
        equation: The model in full. None unless it is linear.
    """

    target: str
    task: Literal["classification", "regression"]
    horizon: Horizon | None
    model: str
    features: list[str]
    outputs: list[str]
    mean_prediction: list[float]
    contributions: Contributions | None
    curves: list[Curve]
    equation: Equation | None
