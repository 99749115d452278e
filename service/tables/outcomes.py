"""What belongs to a row's outcome beside its label: its weight, and how long it was followed."""

from typing import NamedTuple

import numpy as np

from swarmsift.errors import InputError
from swarmsift.tables.read.cells import Cells
from swarmsift.tables.read.columns import detect_type, read_numbers
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.schema import Column, Note, Schema
from swarmsift.trainables.follow_up import FollowUp
from swarmsift.trainables.target import Classes, Quantity, Target

MIN_SUMMED = 20  # Among fewer, one value may equal the sum of the others by chance.


class Outcomes(NamedTuple):
    labels: np.ndarray  # Class numbers, or floats for regression. With durations, 1 is the event, at any time.
    weights: np.ndarray | None = None
    durations: np.ndarray | None = None

    def as_target(self, schema: Schema) -> Target:
        """Weights are scaled to a mean of 1, so that their unit changes nothing."""
        weights = None if self.weights is None else self.weights / self.weights.mean()
        if self.durations is not None and schema.horizon is not None:
            return FollowUp.until(schema.horizon, self.durations, self.labels == 1, weights)
        if schema.task == "regression":
            return Quantity(self.labels, weights=weights)
        return Classes(self.labels, np.arange(len(schema.classes) or 1), weights=weights)


def read_outcomes(
    grid: Grid, labels: np.ndarray, target: str, are_classes: bool, weights: Column | None, duration: Column | None
) -> tuple[Grid, Outcomes]:
    """Rows with no label (NaN), no duration or a weight of 0 are left out, and counted in a note."""
    grid, outcomes = _leave_out(grid, Outcomes(labels), np.isnan(labels), f"have no {target}")
    if duration:
        times = _option_numbers(grid, duration, "--duration")
        grid.refuse(duration.name, times < 0, "--duration cannot be negative")
        outcomes = outcomes._replace(durations=times)
        grid, outcomes = _leave_out(grid, outcomes, np.isnan(times), f"have no {duration.name}")
    if weights:
        amounts = _option_numbers(grid, weights, "--weights")
        grid.refuse(weights.name, ~(amounts >= 0), "--weights needs a number of 0 or more in every row")
        grid, outcomes = _leave_out(grid, outcomes._replace(weights=amounts), amounts == 0, "have a weight of 0")
    return grid, outcomes._replace(labels=outcomes.labels.astype(int if are_classes else float))


def refuse_total(grid: Grid, target: str, cells: Cells) -> None:
    """A row of totals that has no label, or an unusual one, would outweigh all the cases."""
    amounts = np.where(cells.is_word, cells.quantities[0], cells.values)
    values = np.nan_to_num(amounts)[cells.codes]
    is_total = np.isclose(values, values.sum() - values, rtol=1e-3, atol=0) & (values > 0)
    if values.min() >= 0 and np.count_nonzero(values) > MIN_SUMMED:
        grid.refuse(target, is_total, "that is the sum of the other rows, as in a row of totals")


def _leave_out(grid: Grid, outcomes: Outcomes, unwanted: np.ndarray, reason: str) -> tuple[Grid, Outcomes]:
    if unwanted.all():
        raise InputError(f"{grid.source} has no row left: all {reason}.")
    if not unwanted.any():
        return grid, outcomes
    grid.notes.append(Note(f"Left out {unwanted.sum():,} of {len(unwanted):,} rows, which {reason}."))
    return grid.rows(~unwanted), Outcomes._make(None if part is None else part[~unwanted] for part in outcomes)


def _option_numbers(grid: Grid, column: Column, option: str) -> np.ndarray:
    column, cells = column.model_copy(), grid.cells(column.name, column.missing)
    if not column.unit:  # New rows must have the study's.
        detect_type(grid, column, cells, "number")
    if column.date_order:
        raise InputError(f"{option} needs numbers, and column {column.name!r} holds dates.")
    return read_numbers(grid, column, cells, f"{option} needs numbers. Correct it, or see --missing and --skip-lines.")
