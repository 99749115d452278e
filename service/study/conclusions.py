"""What a result's figures allow us to say. The report only puts these decisions into words."""

import math
from enum import Enum, auto

from swarmsift.study.result import Result
from swarmsift.trainables.metrics import METRICS, describe

# Skipping columns is called safe if it can cost at most this share of what all of them gain over chance.
SMALL_LOSS = 0.15
# A baseline model's lead is named, even if it may be chance, from this share of what it gains over chance.
NOTABLE_LEAD = 0.05
# The bands of Nogueira's index.
HIGH_STABILITY, FAIR_STABILITY = 0.75, 0.4


class Skipping(Enum):
    """What it may cost to do without the columns that the model does not read."""

    NOT_ASKED = auto()  # There are none, or the model may be no better than chance.
    FREE = auto()
    SAFE = auto()
    RISKY = auto()


class Baseline(Enum):
    """A model on all columns that the study's own is compared with."""

    TUNED = auto()
    LINEAR = auto()


class StabilityBand(Enum):
    HIGH = auto()
    FAIR = auto()
    LOW = auto()


def chance_level(result: Result) -> float | None:
    """What a model that ignores the columns would score, where that is known."""
    return describe(result.metric).chance(result.class_totals)


def brier_by_chance(result: Result) -> float | None:
    return METRICS["brier"].chance(result.class_totals)


def may_be_chance(result: Result) -> bool:
    chance = chance_level(result)
    return chance is not None and result.estimate is not None and result.estimate.low <= chance


def spare_columns(result: Result) -> int:
    return result.available_features - len(result.inputs)


def skipping(result: Result, decimals: int) -> Skipping:
    """For a result with no clear difference from all columns. A loss that `decimals` cannot show counts as none."""
    assert result.baseline
    assert result.difference
    if not spare_columns(result) or may_be_chance(result) or result.size_in_doubt:
        return Skipping.NOT_ASKED
    worst_loss = -result.difference.low
    if round(worst_loss, decimals) == 0:
        return Skipping.FREE
    gain_over_chance = abs(result.baseline.mean - (chance_level(result) or 0))
    return Skipping.SAFE if worst_loss <= SMALL_LOSS * gain_over_chance else Skipping.RISKY


def beat_ours(result: Result, baseline: Baseline) -> bool:
    """Clearly, or by enough to matter. A short table's intervals are so wide that they leave few losses clear."""
    is_linear = baseline is Baseline.LINEAR
    theirs = result.linear if is_linear else result.baseline
    difference = result.linear_difference if is_linear else result.difference
    if not (theirs and difference):
        return False
    if difference.is_clear:
        return difference.verdict == "worse"
    chance = chance_level(result)
    if chance is not None and theirs.low <= chance:
        return False
    return -difference.mean > NOTABLE_LEAD * abs(theirs.mean - (chance or 0))


def best_baseline(result: Result) -> Baseline | None:
    """Of those that beat the study's model, the one that scored higher. The simpler one wins a tie."""
    if not (result.linear and result.baseline):
        return None
    means = {Baseline.LINEAR: result.linear.mean}
    if spare_columns(result):
        means[Baseline.TUNED] = result.baseline.mean
    return max((one for one in means if beat_ours(result, one)), key=means.__getitem__, default=None)


def always_chosen(result: Result) -> tuple[int, float]:
    """How many of the model's columns every outer search chose; and how many would be, by picks at random."""
    assert result.stability
    found = sum(result.stability.frequency[name] == 1 for name in result.features)
    by_chance = math.prod(len(features) / result.available_features for features in result.outer_features)
    return found, by_chance * len(result.features)


def stability_band(index: float) -> StabilityBand:
    if index >= HIGH_STABILITY:
        return StabilityBand.HIGH
    return StabilityBand.FAIR if index >= FAIR_STABILITY else StabilityBand.LOW


def share_chosen_by_chance(result: Result) -> float:
    """The share of the outer searches that would choose a column, if each picked as many at random."""
    assert result.stability
    return sum(result.stability.frequency.values()) / result.available_features
