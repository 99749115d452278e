"""What a comparison answers. This is the layout of its `result.json`."""

from pathlib import Path

from pydantic import BaseModel, Field

from swarmsift.study.result import Interval


class Standing(BaseModel):
    searcher: str
    estimate: Interval
    against_baseline: Interval
    against_first: Interval | None
    n_features: float
    search_score: float


class Comparison(BaseModel):
    studies: int
    finished_studies: int
    running: bool = Field(default=False, exclude=True)
    metric: str
    # The figures cover these seeds: those that every searcher has finished.
    seeds: list[int]
    baseline: Interval | None = None
    searchers: list[Standing] = []
    folder: Path = Field(exclude=True)
