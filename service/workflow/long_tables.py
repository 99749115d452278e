"""How a long table's rows are spent. Its shape decides, and never the clock, so the seed still decides the result."""

from typing import Any

from swarmsift.settings import Settings
from swarmsift.tables.dataset import Dataset
from swarmsift.tables.schema import Note
from swarmsift.trainables.folds import Scope
from swarmsift.trainables.target import Classes

RACED_ROWS = 10_000
# From so many independent rows, and so many of them in the rarest class, fewer folds are precise enough.
FEWER_FOLDS, ONE_SPLIT = (10_000, 300), (20_000, 1000)
HOLDOUT, FOLDS = 0.2, 3
# Proposals on all the rows. Each sample gets twice as many.
FINALISTS = 14


def is_raced(dataset: Dataset, settings: Settings) -> bool:
    return settings.race and dataset.schema.rows > RACED_ROWS


def fewer_folds(dataset: Dataset, settings: Settings) -> dict[str, Any]:
    """For those of `folds`, `holdout` and `outer` that the user has left open."""
    if not is_raced(dataset, settings):
        return {}
    target, given = dataset.target, settings.model_fields_set
    rows = dataset.groups.max() + 1
    rarest = target.sizes.min() * rows / len(target) if isinstance(target, Classes) else rows
    chosen: dict[str, Any] = {}
    if rows >= ONE_SPLIT[0] and rarest >= ONE_SPLIT[1]:
        chosen = {"holdout": HOLDOUT, "outer": FOLDS}
    elif rows >= FEWER_FOLDS[0] and rarest >= FEWER_FOLDS[1]:
        chosen = {"folds": FOLDS}
    if given & {"folds", "holdout"}:
        given = given | {"folds", "holdout"}
    return {key: value for key, value in chosen.items() if key not in given}


def race_budget(scopes: list[Scope], settings: Settings) -> dict[str, int]:
    samples = len(scopes[0].sample_shares) - 1
    if samples < 1 or "budget" in settings.model_fields_set:
        return {}
    return {"budget": FINALISTS * (2 * samples + 1)}


def describe_spending(chosen: dict[str, Any], scopes: list[Scope], settings: Settings) -> list[Note]:
    ways = []
    if chosen:
        ways.append("the study uses " + " ".join(f"--{key} {value}" for key, value in chosen.items()))
    if scopes[0].sample_shares and settings.searcher == "sift":
        sizes = [f"{rows:,}" for rows in scopes[0].training_sizes[::-1]]
        ways.append(f"candidates race on {', '.join(sizes[:-1])} and then {sizes[-1]} rows")
    return [Note(f"The table is long, so {', and '.join(ways)}. See --no-race.")] if ways else []
