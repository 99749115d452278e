"""What a comparison answers. This is the layout of its `result.json`."""

from pathlib import Path

from pydantic import BaseModel, Field

from swarmsift.study.result import Interval, Standing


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
