"""Where an unfinished study stands, read from the journal without replaying it."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from swarmsift.search.algorithm import fitness
from swarmsift.settings.params import has_families
from swarmsift.spaces import MODEL, stated_params
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import MAIN, Journal, outer_search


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
    model: str | None = None  # The best candidate's family.
    params: dict[str, Any] = {}
    family_scores: dict[str, float] = {}  # Of several families, each one's best search score.


def read_status(folder: StudyFolder) -> Status:
    settings = folder.read_settings()
    outer_searches = [outer_search(fold) for fold in range(1, settings.outer + 1)]
    with Journal.open(folder.journal_file) as journal:
        entries = list(journal.entries(MAIN))
        status = Status(
            folder=folder.path,
            state="running" if folder.is_running() else "stopped",
            budget=settings.budget,
            scored=len(entries),
            outer_scored=[sum(1 for _ in journal.entries(name)) for name in outer_searches],
            metric=str(settings.metric),
        )
        features = journal.fact("features")
    succeeded = [entry for entry in entries if not entry.outcome.error]
    if not succeeded:
        return status
    best, *others = sorted(succeeded, key=lambda entry: -fitness(entry.outcome.score, entry.candidate))
    status.search_score = best.outcome.score
    status.features = best.candidate.feature_names(features)
    status.model, status.params = settings.model, best.candidate.params
    if has_families(settings.model):
        status.model, status.params = best.candidate.params[MODEL], stated_params(best.candidate.params)
        for entry in (best, *others):
            status.family_scores.setdefault(entry.candidate.params[MODEL], entry.outcome.score)
    return status
