"""Where an unfinished study stands, read from the journal without replaying it."""

from swarmsift.search.algorithm import fitness
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import MAIN, Journal, outer_searches
from swarmsift.study.result import Result, Status


def result_or_status(folder: StudyFolder) -> Result | Status:
    if result := folder.current_result():
        return result
    settings = folder.read_settings()
    with Journal.open(folder.journal_file) as journal:
        entries = list(journal.entries(MAIN))
        status = Status(
            folder=folder.path,
            state="running" if folder.is_running() else "stopped",
            budget=settings.budget,
            scored=len(entries),
            outer_scored=[sum(1 for _ in journal.entries(name)) for name in outer_searches(settings.outer)],
            metric=str(settings.metric),
        )
        if succeeded := [entry for entry in entries if not entry.outcome.error]:
            best = max(succeeded, key=lambda entry: fitness(entry.outcome.score, entry.candidate))
            status.search_score, status.params = best.outcome.score, best.candidate.params
            status.features = best.candidate.pick(journal.fact("features"))
    return status
