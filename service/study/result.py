"""What a study answers. `Result` is the layout of `result.json`."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field


class Interval(BaseModel):
    """The mean over the outer folds, and an approximate 95% interval."""

    mean: float
    low: float
    high: float
    folds: list[float]


class Result(BaseModel):
    rows: int
    metric: str
    features: list[str]
    params: dict[str, Any]
    # What the search maximised. It is optimistic: report `estimate`.
    search_score: float
    estimate: Interval | None = None
    baseline: Interval | None = None
    difference: Interval | None = None
    metrics: dict[str, Interval] | None = None
    verdict: Literal["better", "no clear difference", "worse"] | None = None
    # The subset that each outer search chose.
    outer_features: list[list[str]] = []

    target: str
    classes: dict[str, int]
    positive: str | None
    threshold: float | None
    available_features: int
    left_out: dict[str, str]
    searcher: str
    model: str
    seed: int
    budget: int
    failed_candidates: int
    version: str
    folder: Path = Field(Path(), exclude=True)


class Status(BaseModel):
    """Where an unfinished study stands."""

    folder: Path
    state: Literal["running", "stopped"]
    budget: int
    # Scored proposals in the main search, and in each search behind the estimate.
    scored: int
    outer_scored: list[int]
    metric: str
    search_score: float | None = None
    features: list[str] = []
    params: dict[str, Any] = {}
