"""What a study answers. `Result` is the layout of `result.json`."""

import operator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

Verdict = Literal["better", "no clear difference", "worse"]


def _is_absent(value: Any) -> bool:
    """A part that does not apply is left out of the file, so that a stored result is shown as it was stored."""
    return value is None


class Interval(BaseModel):
    """A figure with an approximate 95% interval. In a study it is the mean of `folds`.

    Those are the outer folds' own figures or, where the folds are pooled, the jackknife's pseudo-values.
    """

    mean: float
    low: float
    high: float
    folds: list[float] = []

    @property
    def verdict(self) -> Verdict:
        """Of a difference."""
        if self.low > 0:
            return "better"
        return "worse" if self.high < 0 else "no clear difference"

    @property
    def is_clear(self) -> bool:
        """Of a difference: whether the interval leaves out 0."""
        return self.verdict != "no clear difference"


class Point(BaseModel):
    """What the study would answer under a limit on the size or, with costs, on the cost."""

    limit: float
    features: list[str]
    # A result of format 1 has only its own `model`, and is shown as it was stored.
    model: str | None = Field(default=None, exclude_if=_is_absent)
    params: dict[str, Any]
    cost: float | None
    search_score: float
    estimate: Interval | None = None
    difference: Interval | None = None  # From the all-columns baseline.

    @property
    def price(self) -> float:
        """The cost or, in a study without costs, the number of columns."""
        return len(self.features) if self.cost is None else self.cost


class FamilyResult(BaseModel):
    """The best that one of several model families gave."""

    model: str
    features: list[str]
    params: dict[str, Any]
    cost: float | None
    search_score: float
    estimate: Interval | None = None
    outer_wins: int | None = None  # How many of the outer searches chose this family.


class Stability(BaseModel):
    # The share of the outer searches that chose each column, for those that any search chose.
    frequency: dict[str, float]
    # Nogueira's index: 1 if all chose alike, about 0 if at random. None if all chose every column.
    index: float | None
    # For a chosen column, the others that follow it closely, with their rank correlation.
    stand_ins: dict[str, dict[str, float]]


class Weighting(BaseModel):
    column: str
    effective_rows: float  # How many rows of equal weight would say as much.


class RiskGroup(BaseModel):
    """Rows that were given a similar risk, by a model that had not seen them."""

    name: str
    rows: int
    events: int  # By the horizon, as are the two risks.
    predicted: float
    observed: Interval
    # The Kaplan-Meier curve, and the rows that were still followed.
    times: list[float]
    event_free: list[float]
    at_risk: list[int]


class Horizon(BaseModel):
    """With follow-up, the positive class is the event by this time."""

    column: str
    time: float
    censored: int  # The rows whose follow-up ended earlier, without the event. They are in neither class.
    risk_groups: list[RiskGroup] = []


class CalibrationCheck(BaseModel):
    """Whether predictions mean what they say. Of more than two classes, the probability of the predicted one."""

    observed: Interval  # The share that had the outcome, or a quantity's mean.
    expected: float  # The mean probability, or the mean prediction.
    ratio: Interval | None = None  # Observed over expected. A quantity has none.
    intercept: Interval | None = None  # With the slope held at 1. Above 0, the predictions are too low.
    slope: Interval | None = None  # Below 1, they are too extreme.
    by_class: dict[str, "CalibrationCheck"] | None = Field(default=None, exclude_if=_is_absent)


class NetBenefit(BaseModel):
    """Of treating the rows whose probability reaches a threshold. Treating none has 0."""

    threshold: float
    model: Interval
    treat_all: float
    lead: Interval  # Over the better of treating all and treating none.
    lead_over_reference: Interval | None = None


class DecisionCurve(BaseModel):
    """The net benefit at each threshold, and at a few of them with intervals."""

    thresholds: list[float]
    model: list[float]
    treat_all: list[float]
    reference: list[float] | None = None
    marks: list[NetBenefit]


class ReferenceModel(BaseModel):
    """A basic model on the --reference columns, tested on the same rows as the study's."""

    columns: list[str]
    model: str
    params: dict[str, Any]  # As tuned on the study's whole table.
    metrics: dict[str, Interval]
    added: dict[str, Interval]  # The study's model minus this one, paired.


class Subgroup(BaseModel):
    name: str
    withheld: Literal["too small", "followed too briefly"] | None = None  # Why it has no figures.
    rows: int | None = None
    positives: int | None = None
    # Whether it also holds a few rows of groups that are too small, which subtraction would else give away.
    holds_others: bool = False
    metrics: dict[str, Interval] = {}
    calibration: CalibrationCheck | None = None

    @property
    def figures(self) -> dict[str, Interval]:
        """Its metrics and its calibration, by the names that `Breakdown.spread` has."""
        check = self.calibration
        calibration = {"ratio": check.ratio, "intercept": check.intercept, "slope": check.slope} if check else {}
        return self.metrics | {name: interval for name, interval in calibration.items() if interval}


class Spread(BaseModel):
    """Of one figure, over the groups that have it."""

    groups: int
    lowest: float
    highest: float
    sd: float
    p_value: float  # Of Cochran's Q: how often chance alone would spread them as far.


class Breakdown(BaseModel):
    """The results for each subgroup of a column, or for each site."""

    column: str
    overall: Subgroup  # All the rows, measured as a group is.
    groups: list[Subgroup]  # Empty if, beside those of earlier columns, they would give a few rows away.
    spread: dict[str, Spread] = {}  # By metric, and for "ratio", "intercept" and "slope".


class Result(BaseModel):
    """The chosen columns and parameters, and how well that way of choosing does on unseen rows.

    Each figure has a `mean`, and the `low` and `high` of an approximate 95% interval. With `outer=0` there are none.
    A loss is negated, so higher is always better. What does not apply is None.

    Attributes:
        rows: How many rows the table has.
        metric: What the search maximised.
        features: The chosen columns.
        params: The chosen parameters.
        search_score: The search's own score. It is optimistic, so report `estimate`.
        estimate: The metric on unseen rows.
        baseline: The same for the study's model on all columns.
        difference: The estimate minus the baseline, paired.
        metrics: Every metric that is defined, on unseen rows.
        verdict: Whether the estimate is "better" or "worse" than the baseline, or there is "no clear difference".
        size_in_doubt: The figures are of the outer searches' answers within the delivered size or cost or, if this is
            set, of their own.
        undefined_folds: How many outer folds have no score of their own, such as the PPV where none was called
            positive.
        linear: The estimate for a penalised linear model on all columns and the same folds.
        linear_difference: The estimate minus that.
        outer_features: The subset that each outer search chose.
        stability: How far the outer searches agree on the columns.
        front: The study's answer under each limit on the size or the cost. `pick` takes one.
        pick: The limit of the point that was taken in place of the search's own choice.
        cost: What the chosen columns cost.
        inputs: What the model reads, which is the features and any column that fills their gaps.
        informative_gaps: The features whose gaps bear on the target, and count in the model.
        target: The column that is predicted.
        task: "classification" or "regression".
        classes: How many rows each class has.
        class_shares: With weights or follow-up, the share that each class stands for.
        weighting: With row weights, their column and the effective number of rows.
        horizon: With follow-up, the time by which the event is predicted, and the risk groups.
        positive: Of two classes, the positive one.
        threshold: The probability from which it is predicted.
        threshold_rule: How the threshold was chosen.
        min_sensitivity: The share of the positives that it is meant to find.
        equal_classes: Whether more than two classes are predicted as if they were equally common.
        available_features: How many columns there were to choose from.
        left_out: For each column that was left out, the reason.
        leaks: For each column that may leak the target, the reason.
        searcher: The search method.
        model: The model family. Of several, the one that won.
        families: Of several families, the best that each gave.
        seed: The random seed.
        budget: How many candidates each search could propose.
        proposals: How many the main search did propose.
        race: On a long table, the sizes of the samples that `sift` raced its candidates on, up to all the training
            rows.
        stopped_by: "time limit" or "stall", if the budget was not used up.
        gave_up_estimate: Whether the time limit left no time for an estimate.
        failed_candidates: How many candidates failed.
        version: The version of swarmsift that ran the study.
        calibration: Whether the predictions mean what they say.
        decision_curve: The net benefit of acting on them, at each threshold.
        reference: The comparison with a basic model on the `reference` columns.
        sites: The results for each site.
        subgroups: The results for each subgroup of the `by` columns.
    """

    rows: int
    metric: str
    features: list[str]
    params: dict[str, Any]
    search_score: float
    estimate: Interval | None = None
    baseline: Interval | None = None
    difference: Interval | None = None
    metrics: dict[str, Interval] | None = None
    verdict: Verdict | None = None
    size_in_doubt: bool = False
    undefined_folds: int = 0
    linear: Interval | None = None
    linear_difference: Interval | None = None
    outer_features: list[list[str]] = []
    stability: Stability | None = None
    front: list[Point] = []
    pick: float | None = None
    cost: float | None = None
    inputs: list[str]
    informative_gaps: list[str] = []

    target: str
    task: Literal["classification", "regression"]
    classes: dict[str, int]
    class_shares: list[float] | None = Field(default=None, exclude_if=_is_absent)
    weighting: Weighting | None = Field(default=None, exclude_if=_is_absent)
    horizon: Horizon | None = Field(default=None, exclude_if=_is_absent)
    positive: str | None = None
    threshold: float | None = None
    threshold_rule: Literal["even", "half", "metric", "sensitivity"] | None = None
    min_sensitivity: float | None = None
    equal_classes: bool = False
    available_features: int
    left_out: dict[str, str] = {}
    leaks: dict[str, str] = {}
    searcher: str
    model: str
    families: list[FamilyResult] = []
    seed: int
    budget: int
    proposals: int
    race: list[int] | None = Field(default=None, exclude_if=_is_absent)
    stopped_by: str | None
    gave_up_estimate: bool = Field(default=False, exclude_if=operator.not_)
    failed_candidates: int
    version: str

    calibration: CalibrationCheck | None = Field(default=None, exclude_if=_is_absent)
    decision_curve: DecisionCurve | None = Field(default=None, exclude_if=_is_absent)
    reference: ReferenceModel | None = Field(default=None, exclude_if=_is_absent)
    sites: Breakdown | None = Field(default=None, exclude_if=_is_absent)
    subgroups: list[Breakdown] | None = Field(default=None, exclude_if=_is_absent)

    @property
    def has_one_outer_fold(self) -> bool:
        """Then the figures are of a held-out fifth, and their intervals are over blocks of its rows."""
        return len(self.outer_features) == 1

    @property
    def class_totals(self) -> list[float]:
        """In proportion to what each class stands for."""
        return self.class_shares or list(self.classes.values())

    @property
    def price(self) -> float:
        """The cost or, in a study without costs, the number of columns."""
        return len(self.features) if self.cost is None else self.cost


class Contender(NamedTuple):
    """A searcher and a model in a comparison."""

    name: str  # What sets it apart from the others.
    searcher: str
    model: str | None  # None where all have the model of the comparison's settings.


class Standing(BaseModel):
    """One searcher and model among several, over the seeds that all have finished."""

    name: str  # The searcher, the model or both: whichever the comparison varies.
    searcher: str
    model: str | None  # None unless the comparison was given `models`.
    estimate: Interval
    baseline: Interval  # Its own model on all columns.
    against_baseline: Interval
    against_first: Interval | None
    n_features: float
    search_score: float


class OutcomeShift(BaseModel):
    """A class's share or a quantity's mean, where a new table's differs from the training table's or the model's."""

    label: str | None  # The class.
    has_shifted: bool  # Whether `observed` differs from `training`.
    training: float
    observed: float
    predicted: float  # The mean probability, or the mean prediction.
    error: Interval  # Predicted minus observed.


class Evaluation(BaseModel):
    """A delivered model on a new labelled table.

    Attributes:
        rows: How many rows were scored.
        metric: The study's own metric.
        metrics: Each metric on these rows, with its 95% interval.
        estimates: What the study had estimated for the same metrics.
        classes: How many rows each class has. With follow-up, it leaves out the censored rows.
        positive: Of two classes, the positive one.
        threshold: The probability from which it is predicted.
        rows_in_training: How many rows copy a training row.
        identifiers_in_training: By identifier column, how many rows have a training row's value there.
        shifts: For each column whose values differ from the training table's, how they do.
        outcome_shift: How the outcome's rate or mean differs from the training table's or the model's.
        horizon: With follow-up, the time by which the event is predicted, and the risk groups.
        weighting: With row weights, their column and the effective number of rows.
        calibration: Whether the predictions mean what they say.
        decision_curve: The net benefit of acting on them, at each threshold.
        reference: The comparison with a basic model on the `reference` columns.
        sites: The results for each site.
        subgroups: The results for each subgroup of the `by` columns.
        report: The HTML report, if one was written.
    """

    rows: int
    metric: str
    metrics: dict[str, Interval]
    estimates: dict[str, Interval] | None
    classes: dict[str, int]
    positive: str | None
    threshold: float | None
    rows_in_training: int
    identifiers_in_training: dict[str, int]
    shifts: dict[str, str]
    outcome_shift: OutcomeShift | None = None
    horizon: Horizon | None = Field(default=None, exclude_if=_is_absent)
    weighting: Weighting | None = Field(default=None, exclude_if=_is_absent)
    calibration: CalibrationCheck | None = Field(default=None, exclude_if=_is_absent)
    decision_curve: DecisionCurve | None = Field(default=None, exclude_if=_is_absent)
    reference: ReferenceModel | None = Field(default=None, exclude_if=_is_absent)
    sites: Breakdown | None = Field(default=None, exclude_if=_is_absent)
    subgroups: list[Breakdown] | None = Field(default=None, exclude_if=_is_absent)
    report: Path | None = Field(default=None, exclude_if=_is_absent)

    def __eq__(self, other: object) -> bool:
        """Wherever their reports were written."""
        return isinstance(other, Evaluation) and dict(self, report=None) == dict(other, report=None)
