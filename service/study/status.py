"""Where an unfinished study stands, read from the journal without replaying it."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from swarmsift.search.algorithm import fitness
from swarmsift.study.folder import StudyFolder
from swarmsift.study.journal import MAIN, Journal
from swarmsift.study.result import Result


class Status(BaseModel):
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


def result_or_status(folder: StudyFolder) -> Result | Status:
    settings, result = folder.read_settings(), folder.read_result()
    if result is not None and result.budget >= settings.budget:
        return result
    with Journal.open(folder.journal_file) as journal:
        entries = journal.entries(MAIN)
        status = Status(
            folder=folder.path,
            state="running" if folder.is_running() else "stopped",
            budget=settings.budget,
            scored=len(entries),
            outer_scored=[len(journal.entries(f"outer {fold + 1}")) for fold in range(settings.outer)],
            metric=settings.metric,
        )
        if succeeded := [entry for entry in entries if not entry.outcome.error]:
            best = max(succeeded, key=lambda entry: fitness(entry.outcome.score, entry.candidate))
            status.search_score, status.params = best.outcome.score, best.candidate.params
            status.features = best.candidate.pick(journal.fact("features"))
    return status
