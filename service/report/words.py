"""The sentences that state a result. The terminal, the report and a notebook all use these."""

import math
from dataclasses import dataclass
from typing import Any

from swarmsift.report.names import listed, short
from swarmsift.settings.objects import PREFIX
from swarmsift.study.result import Interval, Result
from swarmsift.trainables.metrics import describe

# Skipping columns is called safe if it can cost at most this share of what all of them gain over chance.
SMALL_LOSS = 0.15
STABLE, UNSTABLE = 0.75, 0.4  # Bands of Nogueira's index.
NEGATED = "negative "  # How the title of a loss begins, once it is turned into a score.
MEANINGS = {
    "roc_auc": "0.5 is chance and 1 is perfect",
    "r2": "0 is no better than the average and 1 is perfect",
    "mcc": "0 is chance and 1 is perfect",
}


@dataclass(frozen=True)
class Scale:
    """Writes a metric's figures, all with as many decimals as suit its size."""

    title: str
    decimals: int = 3

    @classmethod
    def of(cls, metric: str, typical: float) -> "Scale":
        measured = describe(metric)
        title = short(measured.title, 40)
        if 0 < measured.highest < math.inf or not 0 < abs(typical) < math.inf:
            return cls(title)
        return cls(title, min(max(2 - math.floor(math.log10(abs(typical))), 0), 12))

    def number(self, value: float, sign: str = "") -> str:
        return f"{value:{sign}z,.{self.decimals}f}"

    def span(self, interval: Interval, sign: str = "") -> str:
        return f"{self.number(interval.low, sign)} to {self.number(interval.high, sign)}"

    def amount(self, difference: float) -> str:
        return f"{self.number(abs(difference))} of {self.title.removeprefix(NEGATED)}"


def scale_of(result: Result) -> Scale:
    return Scale.of(result.metric, (result.estimate.mean if result.estimate else 0) or result.search_score)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def plain(value: Any) -> str:
    """A parameter's value, a price or a model's name."""
    if isinstance(value, float):
        return f"{value:,.10g}"
    return str(value).removeprefix(PREFIX)


def joined(parts: list[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def assignments(params: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {plain(value)}" for name, value in params.items())


def chosen(result: Result) -> str:
    """Such as "5 of 19 columns"."""
    size, available = len(result.features), result.available_features
    if size < available:
        return f"{size:,} of {available:,} columns"
    return f"all {available:,} columns" if available > 1 else "1 column"


def answer(result: Result) -> str:
    scale = scale_of(result)
    if not result.estimate:
        return (
            "There is no estimate for unseen rows, since --outer was 0. "
            f"The search's own {scale.title}, {scale.number(result.search_score)}, is optimistic: do not report it."
        )
    estimate, meaning = result.estimate, MEANINGS.get(result.metric, "higher is better")
    if (title := scale.title.removeprefix(NEGATED)) != scale.title:
        estimate, meaning = Interval(mean=-estimate.mean, low=-estimate.high, high=-estimate.low), "lower is better"
    return (
        f"On rows that it has not seen, expect the model's {title} to be about {scale.number(estimate.mean)} "
        f"(95% interval {scale.span(estimate)}; {meaning})."
    )


def verdict(result: Result) -> str:
    """What choosing columns did, against using them all. Empty without an estimate."""
    estimate, baseline, difference = result.estimate, result.baseline, result.difference
    if not (estimate and baseline and difference):
        return ""
    sentences = [_against_all_columns(result, baseline, difference)]
    if _may_be_chance(result):
        sentences.append(f"The model is not clearly better than chance ({_chance(result):.3g}).")
    if estimate.low == estimate.high:
        sentences.append("Every fold gave the same score, so the interval is narrower than the real uncertainty.")
    return " ".join(sentences)


def against_linear(result: Result) -> str:
    if not (difference := result.linear_difference):
        return ""
    scale, rival = scale_of(result), f"{linear_model(result)} on all columns"
    if difference.verdict == "better":
        return f"The model beat {rival}, by {scale.amount(difference.mean)}."
    if difference.verdict == "worse":
        return f"The model did worse than {rival}, by {scale.amount(difference.mean)}: consider that instead."
    return f"The model is not clearly better or worse than {rival}."


def linear_model(result: Result) -> str:
    return "penalised logistic regression" if result.classes else "ridge regression"


def limit(result: Result, value: float) -> str:
    """A limit of the front."""
    return count(int(value), "column") if result.cost is None else f"a cost of {plain(value)}"


def front_choices(result: Result) -> list[str]:
    """The columns of each point of the front, told by what is new where they hold those of the point before."""
    told, before = [], set[str]()
    for point in result.front:
        if before and before.issubset(point.features):
            added = [name for name in point.features if name not in before]
            told.append(f"adds {listed(added, 4, 40)}" if added else "the same")
        else:
            told.append(listed(point.features, 4, 40))
        before = set(point.features)
    return told


def remarks(result: Result) -> list[str]:
    """What set this study apart from a plain, complete one."""
    found = []
    if result.pick is not None:
        bias = " If it was picked for its estimate, that estimate is a little optimistic." * bool(result.estimate)
        found.append(f"This model was picked by hand, as the best within {limit(result, result.pick)}.{bias}")
    if result.stopped_by:
        why = "its score had stopped improving" if result.stopped_by == "stall" else "the study ran out of time"
        found.append(f"The search ended after {result.proposals:,} of {count(result.budget, 'proposal')}: {why}.")
    if result.failed_candidates:
        found.append(f"{count(result.failed_candidates, 'candidate')} failed. The causes are in candidates.csv.")
    return found


def stability(result: Result) -> str:
    assert result.stability
    sizes, index = [len(features) for features in result.outer_features], result.stability.index
    repeats = f"The search was repeated on {len(sizes)} different parts of the table"
    if index is None:
        return f"{repeats}, and kept every column each time."
    size = count(sizes[0], "column") if min(sizes) == max(sizes) else f"{min(sizes):,} to {max(sizes):,} columns"
    if len(result.features) == result.available_features:
        reading = "On the whole table, it kept every column."
    elif index >= STABLE:
        reading = "The choice depends little on the rows at hand."
    elif index >= UNSTABLE:
        reading = "Part of the choice depends on the rows at hand."
    else:
        reading = "The choice depends much on the rows at hand: take it as one set among many, not as the only one."
    return (
        f"{repeats}, and chose {size}. The estimate is the score of those searches' models on the rows that they left "
        f"out. Their stability index is {index:z.2f}, where 1 means the same columns and 0 is chance. {reading}"
    )


def brier_by_chance(result: Result) -> float:
    """Of giving every row the classes' shares."""
    spread = 1 - sum((rows / result.rows) ** 2 for rows in result.classes.values())
    return spread / 2 if result.positive is not None else spread


def _against_all_columns(result: Result, baseline: Interval, difference: Interval) -> str:
    scale, available = scale_of(result), result.available_features
    gap, everything = scale.amount(difference.mean), f"all {available:,} columns"
    if len(result.features) == available:
        kept = "The search kept every column" if available > 1 else "There was only one column to choose"
        if difference.verdict == "no clear difference":
            return f"{kept}, so there is none to skip."
        return f"{kept}. Searching did {difference.verdict} than tuning the model alone, by {gap}."
    if difference.verdict == "better":
        return f"Selection helped: it beat using {everything}, by {gap}."
    if difference.verdict == "worse":
        return f"Selection did worse than using {everything}, by {gap}. Keep them all if you can."
    level, spare = f"There is no clear difference from using {everything}", available - len(result.inputs)
    if not spare or _may_be_chance(result):
        return f"{level}."
    others, loss = f"the other {spare:,}" if spare > 1 else "the other one", scale.amount(difference.low)
    if not round(difference.low, scale.decimals):
        return f"{level}, so {others} can be skipped at no measurable cost."
    if -difference.low <= SMALL_LOSS * abs(baseline.mean - (_chance(result) or 0)):
        return f"{level}, so {others} can be skipped, at a cost of at most about {loss}."
    return f"{level}, but a loss is not ruled out: skipping {others} may cost up to {loss}."


def _chance(result: Result) -> float | None:
    """What a model that ignores the columns would score, where that is known."""
    by_metric = {"roc_auc": 0.5, "r2": 0.0, "mcc": 0.0}
    if result.classes:
        by_metric["accuracy"] = max(result.classes.values()) / result.rows
        by_metric["balanced_accuracy"] = 1 / len(result.classes)
    if result.positive is not None:
        by_metric["average_precision"] = result.classes[result.positive] / result.rows
    return by_metric.get(result.metric)


def _may_be_chance(result: Result) -> bool:
    chance = _chance(result)
    return chance is not None and result.estimate is not None and result.estimate.low <= chance
