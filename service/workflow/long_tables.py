"""How a long table's rows are spent. Its shape decides, and never the clock, so the seed still decides the result."""

from typing import Any

from swarmsift.search.race import usual_quotas
from swarmsift.settings import Settings
from swarmsift.tables.dataset import Dataset
from swarmsift.tables.schema import Note
from swarmsift.trainables.folds import Scope
from swarmsift.trainables.metrics import Metric
from swarmsift.trainables.target import Classes

RACED_ROWS = 10_000
# The first line whose rows the table has: independent ones, and of those in the rarest class.
FEWER_FOLDS: list[tuple[int, int, dict[str, Any]]] = [
    (20_000, 10_000, {"holdout": 0.2, "outer": 1}),
    (20_000, 1000, {"holdout": 0.2, "outer": 3}),
    (10_000, 300, {"folds": 3}),
]


def is_raced(dataset: Dataset, settings: Settings) -> bool:
    return settings.race and dataset.schema.rows > RACED_ROWS


def fewer_folds(dataset: Dataset, settings: Settings, metric: Metric) -> dict[str, Any]:
    """For those of `folds`, `holdout` and `outer` that the user has left open."""
    if not is_raced(dataset, settings):
        return {}
    target, given = dataset.target, settings.model_fields_set
    rows = dataset.groups.max() + 1
    rarest = target.sizes.min() * rows / len(target) if isinstance(target, Classes) else rows
    # One period says nothing of how periods differ, and a scorer that needs the model cannot judge blocks of rows.
    needs_outer_folds = bool(settings.time) or metric.needs_estimator
    if given & {"folds", "holdout"}:
        given = given | {"folds", "holdout"}
    for least_rows, least_rarest, chosen in FEWER_FOLDS:
        if rows >= least_rows and rarest >= least_rarest and not (needs_outer_folds and chosen.get("outer") == 1):
            return {key: value for key, value in chosen.items() if key not in given}
    return {}


def race_budget(scopes: list[Scope], settings: Settings) -> dict[str, int]:
    if not scopes[0].sample_sizes or "budget" in settings.model_fields_set:
        return {}
    return {"budget": sum(usual_quotas(scopes[0].sample_sizes))}


def describe_spending(chosen: dict[str, Any], scopes: list[Scope], settings: Settings) -> list[Note]:
    ways = []
    if chosen:
        ways.append("the study uses " + " ".join(f"--{key} {value}" for key, value in chosen.items()))
    if scopes[0].sample_sizes and settings.searcher == "sift":
        sizes = [f"{rows:,}" for rows in scopes[0].training_sizes[::-1]]
        ways.append(f"candidates race on {', '.join(sizes[:-1])} and then {sizes[-1]} rows")
    return [Note(f"The table is long, so {', and '.join(ways)}. See --no-race.")] if ways else []
