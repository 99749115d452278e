"""What the driver and the writer tell each other, as lines of JSON."""

from typing import Any, Literal

from pydantic import BaseModel

from swarmsift.tracking.sources import Source

Status = Literal["RUNNING", "FINISHED", "KILLED", "FAILED"]
SLOW = "it is slow to answer"


class Request(BaseModel):
    """The driver's first line."""

    source: Source
    settings: dict[str, Any]


class Ending(BaseModel):
    """The driver's second line: work on the study is over."""

    status: Status | None = None  # None if this command did no work on it.
    description: list[str] = []  # The result in words, a line each.


class Progress(BaseModel):
    """How far the writer has come."""

    started: bool = False  # MLflow is imported, so any further wait is the store's.
    connected: bool = False  # The store has answered.
    settled: bool = False  # The run has its last status, and any result's figures.
    pieces: int = 0  # Rises with each batch, candidate or file that the store takes.
    steps: int = 0
    candidates: int = 0
    seconds_left: float = 0.0
    files: list[str] = []
    version: str | None = None  # Of the registered model.
    error: str | None = None
    remedy: str | None = None  # For an error that waiting will not cure.
    done: bool = False
