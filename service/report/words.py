"""The sentences that state a result. The terminal, the report and a notebook all use these."""

import math
from dataclasses import dataclass
from typing import Any

from swarmsift.report.names import short
from swarmsift.study import conclusions
from swarmsift.study.conclusions import Baseline, Skipping, StabilityBand
from swarmsift.study.result import Interval, Result
from swarmsift.trainables.metrics import ALIASES, OBJECT_PREFIX, describe

NEGATED = "neg_"  # How scikit-learn names the scorer of a loss.
STABILITY_READINGS = {
    StabilityBand.HIGH: "The choice depends little on the rows at hand.",
    StabilityBand.FAIR: "Part of the choice depends on the rows at hand.",
    StabilityBand.LOW: (
        "The choice depends much on the rows at hand: take it as one set among many, not as the only one."
    ),
}


@dataclass(frozen=True)
class Scale:
    """Writes a metric's figures, all with as many decimals as suit its size.

    A search maximises, so a result holds a loss negated. It is written as the loss, and so is a difference of it.
    """

    title: str
    decimals: int
    is_negated: bool

    @classmethod
    def of(cls, name: str, typical: float) -> "Scale":
        metric = describe(name)
        decimals = 3
        has_fixed_size = 0 < metric.highest < math.inf
        if not has_fixed_size and 0 < abs(typical) < math.inf:
            decimals = min(max(2 - math.floor(math.log10(abs(typical))), 0), 12)  # Three significant digits.
        is_negated = name.startswith(NEGATED)
        return cls(short(_loss_title(name) if is_negated else metric.title, 40), decimals, is_negated)

    @property
    def heading(self) -> str:
        return f"{self.title} (lower is better)" if self.is_negated else self.title

    def shown(self, value: Any) -> Any:
        """A stored figure, or an array of them, as a reader is to see it."""
        return -value if self.is_negated else value

    def number(self, value: float, sign: str = "") -> str:
        return f"{self.shown(value):{sign}z,.{self.decimals}f}"

    def span(self, interval: Interval, sign: str = "") -> str:
        first, last = sorted((interval.low, interval.high), key=self.shown)
        return f"{self.number(first, sign)} to {self.number(last, sign)}"

    def amount(self, difference: float) -> str:
        return f"{abs(difference):,.{self.decimals}f} of {self.title}"


def _loss_title(name: str) -> str:
    """For one of scikit-learn's negated scorers."""
    own_names = {scorer: alias for alias, scorer in ALIASES.items()}
    if name in own_names:
        return describe(own_names[name]).title
    return name.removeprefix(NEGATED).replace("_", " ")


def scale_of(result: Result) -> Scale:
    if result.estimate and result.estimate.mean:
        return Scale.of(result.metric, result.estimate.mean)
    return Scale.of(result.metric, result.search_score)


def count(number: int, noun: str, plural: str = "") -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def percent(share: float, decimals: int = 0) -> str:
    """A rare outcome is not rounded to 0%, and only all is 100%."""
    if 0 < share < 0.01:
        return f"{round(100 * share, 4):.2g}%"
    if 0.995 <= share < 1:
        return f"{min(share, 0.999):.1%}"
    return f"{share:.{decimals}%}"


def capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[0].upper() + text[1:]


def plain(value: Any) -> str:
    """A parameter's value, a price or a model's name."""
    if isinstance(value, float):
        return f"{value:,.10g}"
    return str(value).removeprefix(OBJECT_PREFIX)


def joined(parts: list[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def paragraph(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def assignments(params: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {plain(value)}" for name, value in params.items())


def chosen(result: Result) -> str:
    """Such as "5 of 19 columns"."""
    size, available = len(result.features), result.available_features
    if size < available:
        return f"{size:,} of {available:,} columns"
    return f"all {available:,} columns" if available > 1 else "1 column"


def no_estimate(result: Result) -> str:
    cause = "the time limit left no time for one" if result.gave_up_estimate else "--outer was 0"
    return f"There is no estimate for unseen rows, since {cause}."


def answer(result: Result) -> str:
    scale = scale_of(result)
    if not result.estimate:
        return (
            f"{no_estimate(result)} "
            f"The search's own {scale.title}, {scale.number(result.search_score)}, is optimistic: do not report it."
        )
    estimate = result.estimate
    meaning = "lower is better" if scale.is_negated else describe(result.metric).meaning
    return (
        f"On rows that it has not seen, expect the model's {scale.title} to be about {scale.number(estimate.mean)} "
        f"(95% interval {scale.span(estimate)}; {meaning})."
    )


def verdict(result: Result) -> str:
    """What choosing columns did, against using them all. Empty without an estimate."""
    estimate, baseline, difference = result.estimate, result.baseline, result.difference
    if not (estimate and baseline and difference):
        return ""
    sentences = [_against_all_columns(result, baseline, difference)]
    if conclusions.may_be_chance(result):
        sentences.append(f"The model is not clearly better than chance ({conclusions.chance_level(result):.3g}).")
    if estimate.low == estimate.high:
        part = "block of the held-out rows" if result.has_one_outer_fold else "fold"
        sentences.append(f"Every {part} gave the same score, so the interval is narrower than the real uncertainty.")
    return " ".join(sentences)


def against_linear(result: Result) -> str:
    difference = result.linear_difference
    if not difference:
        return ""
    scale, rival = scale_of(result), f"{linear_model(result)} on all columns"
    if difference.verdict == "better":
        return f"The model beat {rival}, by {scale.amount(difference.mean)}."
    if difference.verdict == "worse":
        return f"The model did worse than {rival}, by {scale.amount(difference.mean)}: consider that instead."
    if conclusions.beat_ours(result, Baseline.LINEAR):
        behind = f"The model scored {_behind(scale)} than {rival}, by {scale.amount(difference.mean)}."
        return f"{behind} That may be chance, but consider that model too."
    return f"The model is not clearly better or worse than {rival}."


def _behind(scale: Scale) -> str:
    return "worse" if scale.is_negated else "lower"


def lost_to_linear(result: Result) -> str:
    """For a short answer, which speaks of the linear model only if that won."""
    return against_linear(result) if conclusions.beat_ours(result, Baseline.LINEAR) else ""


def own_score(result: Result) -> str:
    score = scale_of(result).number(result.search_score)
    if result.estimate and result.search_score <= result.estimate.mean:
        return f"The search's own score, {score}, only served to choose the model: do not report it."
    return f"The search's own score, {score}, is optimistic: do not report it."


def linear_model(result: Result) -> str:
    return "penalised logistic regression" if result.classes else "ridge regression"


def as_picked(result: Result) -> str:
    """With costs, the point's limit is only a step of the front, and may be far above what the panel costs."""
    assert result.pick is not None
    if result.cost is None:
        return f"as the best within {count(int(result.pick), 'column')}"
    return f"as the front's panel at a cost of {plain(result.cost)}"


def remarks(result: Result) -> list[str]:
    """What set this study apart from a plain, complete one."""
    found = []
    if result.pick is not None:
        picked = f"This model was picked by hand, {as_picked(result)}."
        if result.estimate:
            picked += " If it was picked for its estimate, that estimate is a little optimistic."
        found.append(picked)
    if result.undefined_folds and result.estimate:
        found.append(_undefined_folds(result))
    if result.stopped_by:
        why = "its score had stopped improving" if result.stopped_by == "stall" else "the study ran out of time"
        found.append(f"The search ended after {result.proposals:,} of {count(result.budget, 'proposal')}: {why}.")
    if result.failed_candidates:
        found.append(f"{count(result.failed_candidates, 'candidate')} failed. The causes are in candidates.csv.")
    return found


def _undefined_folds(result: Result) -> str:
    title = scale_of(result).title
    if result.has_one_outer_fold:
        return f"The held-out fifth had no {title} of its own, so the estimate is what guessing would give."
    folds = f"{result.undefined_folds} of the {len(result.outer_features)} outer folds"
    return f"{folds} had no {title} of their own, and none counts as 0. {_pooling(result)}"


def _pooling(result: Result) -> str:
    has_others = len(result.outer_features) - result.undefined_folds > 1
    if result.sites and has_others and not describe(result.metric).is_of_counts():
        return "The estimate is the mean of the other sites, each by its size."
    if result.metric.startswith(OBJECT_PREFIX):
        return "The estimate pools the folds or, if the scorer needs a model, leaves those out."
    if result.metric in ("precision", "npv", "mcc") and result.undefined_folds == len(result.outer_features):
        return "The estimate pools their rows. If one class was never predicted, it is what guessing would give."
    return "The estimate pools all the folds' rows."


def tested_on(result: Result) -> str:
    """The rows behind the estimate."""
    return "held-out fifth" if result.has_one_outer_fold else f"{len(result.outer_features)} outer folds"


def stability_index(index: float) -> str:
    return f"{index:z.2f} (0 is chance, 1 is the same columns each time)"


def stability(result: Result) -> str:
    assert result.stability
    sizes, index = [len(features) for features in result.outer_features], result.stability.index
    if result.has_one_outer_fold:
        found, _ = conclusions.always_chosen(result)
        return (
            f"The search was repeated once, on four fifths of the rows, and chose {count(sizes[0], 'column')}, among "
            f"them {found:,} of this model's {len(result.features):,}. The estimate is the score of that search's "
            "model on the other fifth. A stability index needs --outer 2 or more."
        )
    repeats = f"The search was repeated on {len(sizes)} different parts of the table"
    if index is None:
        return f"{repeats}, and kept every column each time."
    size = count(sizes[0], "column") if min(sizes) == max(sizes) else f"{min(sizes):,} to {max(sizes):,} columns"
    return paragraph(
        f"{repeats}, and chose {size}. The estimate is the score of those searches' models on the rows that they left "
        "out.",
        _always_chosen(result),
        f"Over all the table's columns, the stability index is {stability_index(index)}.",
        _stability_reading(result, index),
    )


def _always_chosen(result: Result) -> str:
    """A low index beside many columns that were always chosen makes sense only with what chance would give."""
    found, by_chance = conclusions.always_chosen(result)
    return (
        f"Of this model's {count(len(result.features), 'column')}, {found:,} came up in all those searches, where "
        f"picking as many at random would give about {by_chance:,.0f}."
    )


def _stability_reading(result: Result, index: float) -> str:
    size, band = len(result.features), conclusions.stability_band(index)
    if size == result.available_features:
        return "On the whole table, the search kept every column."
    if band is StabilityBand.HIGH:
        return STABILITY_READINGS[band]
    if conclusions.always_chosen(result)[0] == size:
        return "The searches differed only in the columns that they added to this model's."
    if 2 * size > result.available_features:
        return "Most columns are kept, and which few are left out depends on the rows at hand."
    return STABILITY_READINGS[band]


def _against_all_columns(result: Result, baseline: Interval, difference: Interval) -> str:
    scale, available = scale_of(result), result.available_features
    gap, everything = scale.amount(difference.mean), f"all {available:,} columns"
    if len(result.features) == available:
        kept = "The search kept every column" if available > 1 else "There was only one column to choose"
        if not difference.is_clear and available > 1 and result.stopped_by == "time limit":
            return f"{kept}, but it was cut short. A longer one may find some to skip."
        if not difference.is_clear:
            return f"{kept}, so there is none to skip."
        return f"{kept}. Searching did {difference.verdict} than tuning the model alone, by {gap}."
    if difference.verdict == "better":
        return f"Selection helped: it beat using {everything}, by {gap}."
    if difference.verdict == "worse":
        return f"Selection did worse than using {everything}, by {gap}. Keep them all if you can."
    level = f"There is no clear difference from using {everything}"
    spare = conclusions.spare_columns(result)
    others = f"the other {spare:,}" if spare > 1 else "the other one"
    loss, skipping = scale.amount(difference.low), conclusions.skipping(result, scale.decimals)
    if conclusions.beat_ours(result, Baseline.TUNED):
        lower = f"Selection scored {_behind(scale)} than using {everything}, by {gap}, though that may be chance"
        return f"{lower}." if skipping is Skipping.NOT_ASKED else f"{lower}: skipping {others} may cost up to {loss}."
    match skipping:
        case Skipping.NOT_ASKED:
            return f"{level}."
        case Skipping.FREE:
            return f"{level}, so {others} can be skipped at no measurable cost."
        case Skipping.SAFE:
            return f"{level}, so {others} can be skipped, at a cost of at most about {loss}."
        case Skipping.RISKY:
            return f"{level}, but a loss is not ruled out: skipping {others} may cost up to {loss}."
