"""What a comparison answers. This is the layout of its `result.json`."""

from pathlib import Path

from pydantic import BaseModel, Field

from swarmsift.study.result import Interval, Standing
from swarmsift.study.standings import ranked


class Comparison(BaseModel):
    """How several searchers or models did on the same folds.

    Attributes:
        studies: How many studies it has, one for each searcher, model and seed.
        finished_studies: How many of them are finished.
        running: Whether it is still running.
        metric: What they are compared by.
        seeds: Those that the figures cover, which every searcher and model has finished.
        baseline: The estimate for the first model on all columns.
        searchers: The standing of each searcher and model, in the order given.
        best: The name of the one with the best estimate.
        against_best: By name, each of the others minus the best.
        folder: The comparison's folder.
    """

    studies: int
    finished_studies: int
    running: bool = Field(default=False, exclude=True)
    metric: str
    seeds: list[int]
    baseline: Interval | None = None
    searchers: list[Standing] = []
    best: str | None = None
    against_best: dict[str, Interval] = {}
    folder: Path = Field(exclude=True)

    @property
    def ranked(self) -> list[Standing]:
        return ranked(self.searchers)

    @property
    def baselines(self) -> dict[str | None, Interval]:
        """Each model on all columns. In a comparison of searchers alone, the one baseline is under None."""
        return {standing.model: standing.baseline for standing in self.searchers}
