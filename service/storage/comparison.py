"""What a comparison answers. This is the layout of its `result.json`."""

from pathlib import Path

from pydantic import BaseModel, Field

from swarmsift.study.result import Interval, Standing
from swarmsift.study.standings import ranked


class Comparison(BaseModel):
    studies: int
    finished_studies: int
    running: bool = Field(default=False, exclude=True)
    metric: str
    # The figures cover these seeds: those that every searcher and model has finished.
    seeds: list[int]
    baseline: Interval | None = None  # That of the first model.
    searchers: list[Standing] = []  # One for each searcher and model, in the order given.
    best: str | None = None  # The name of the one with the best estimate.
    against_best: dict[str, Interval] = {}  # By name, each of the others minus the best.
    folder: Path = Field(exclude=True)

    @property
    def ranked(self) -> list[Standing]:
        return ranked(self.searchers)

    @property
    def baselines(self) -> dict[str | None, Interval]:
        """Each model on all columns. In a comparison of searchers alone, the one baseline is under None."""
        return {standing.model: standing.baseline for standing in self.searchers}
