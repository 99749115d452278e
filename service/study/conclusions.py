"""What a result's figures allow us to say. The report only puts these decisions into words."""

from enum import Enum, auto

from swarmsift.study.result import Result
from swarmsift.trainables.metrics import METRICS, describe

# Skipping columns is called safe if it can cost at most this share of what all of them gain over chance.
SMALL_LOSS = 0.15
# The bands of Nogueira's index.
HIGH_STABILITY, FAIR_STABILITY = 0.75, 0.4


class Skipping(Enum):
    """What it may cost to do without the columns that the model does not read."""

    NOT_ASKED = auto()  # There are none, or the model may be no better than chance.
    FREE = auto()
    SAFE = auto()
    RISKY = auto()


class StabilityBand(Enum):
    HIGH = auto()
    FAIR = auto()
    LOW = auto()


def chance_level(result: Result) -> float | None:
    """What a model that ignores the columns would score, where that is known."""
    return describe(result.metric).chance(list(result.classes.values()))


def brier_by_chance(result: Result) -> float | None:
    return METRICS["brier"].chance(list(result.classes.values()))


def may_be_chance(result: Result) -> bool:
    chance = chance_level(result)
    return chance is not None and result.estimate is not None and result.estimate.low <= chance


def spare_columns(result: Result) -> int:
    return result.available_features - len(result.inputs)


def skipping(result: Result, decimals: int) -> Skipping:
    """For a result with no clear difference from all columns. A loss that `decimals` cannot show counts as none."""
    assert result.baseline
    assert result.difference
    if not spare_columns(result) or may_be_chance(result):
        return Skipping.NOT_ASKED
    worst_loss = -result.difference.low
    if round(worst_loss, decimals) == 0:
        return Skipping.FREE
    gain_over_chance = abs(result.baseline.mean - (chance_level(result) or 0))
    return Skipping.SAFE if worst_loss <= SMALL_LOSS * gain_over_chance else Skipping.RISKY


def stability_band(index: float) -> StabilityBand:
    if index >= HIGH_STABILITY:
        return StabilityBand.HIGH
    return StabilityBand.FAIR if index >= FAIR_STABILITY else StabilityBand.LOW


def share_chosen_by_chance(result: Result) -> float:
    """The share of the outer searches that would choose a column, if each picked as many at random."""
    assert result.stability
    return sum(result.stability.frequency.values()) / result.available_features
