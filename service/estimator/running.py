"""One search for an estimator: in memory, or through a passing study folder when it is logged to MLflow."""

import shutil
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

from swarmsift import __version__
from swarmsift.environment import undisturbed
from swarmsift.observer import Observer
from swarmsift.settings import Settings
from swarmsift.settings.tracking_uri import NO_TRACKING
from swarmsift.spaces import Scored
from swarmsift.stopping import StopSignals
from swarmsift.storage.candidates import write_candidates
from swarmsift.storage.folder import write_text
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.findings import Findings
from swarmsift.study.journal import MAIN, Entry, Journal
from swarmsift.study.result import Result
from swarmsift.study.study import Searches
from swarmsift.tracking.tracker import tracking
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Classes
from swarmsift.workflow.creation import first_facts


class _Warner(Observer):
    warned = False

    def note(self, message: str) -> None:
        self.warned = True
        warnings.warn(message, stacklevel=2)


def search(problem: Problem, settings: Settings) -> tuple[Scored, list[Entry]]:
    """The answer, and every proposal in order."""
    facts, observer = first_facts(settings, list(problem.space.features)), _Warner()
    unwatched = StopSignals(Path())  # Never entered, so signals keep the meaning that the caller gave them.

    def run(journal: Journal) -> tuple[Searches, list[Entry]]:
        searches = Searches(problem, settings, journal, observer, deliver=False)
        searches.run(unwatched, time.monotonic())
        return searches, list(journal.entries(MAIN))[: searches.main.settled]

    with undisturbed():
        if settings.tracking_uri == NO_TRACKING:
            with Journal.in_memory(facts) as journal:
                searches, entries = run(journal)
            return searches.main.best, entries

        folder = StudyFolder(tempfile.mkdtemp(prefix="SiftSearchCV-"))
        try:
            Journal.create(folder.journal_file, facts, [])
            folder.write_settings(settings)
            with (
                Journal.open(folder.journal_file, write=True) as journal,
                tracking(folder, settings, observer, unwatched),
            ):
                searches, entries = run(journal)
                write_candidates(folder.candidates_file, entries, problem.space)
                write_text(folder.result_file, _result(problem, searches, settings).model_dump_json(indent=2))
        finally:
            if not observer.warned:  # Else the warning says how to send the rest from here.
                shutil.rmtree(folder.path)
    return searches.main.best, entries


def _result(problem: Problem, searches: Searches, settings: Settings) -> Result:
    fields, labels = Findings(problem, searches, settings).fields(), problem.target.labels
    classes = Counter(map(str, problem.model.own_labels(labels) if isinstance(problem.target, Classes) else []))
    return Result(
        **fields,
        **settings.model_dump(include={"metric", "task", "searcher", "model", "seed", "budget"}),
        rows=len(labels),
        inputs=fields["features"],
        target="y",
        classes=classes,
        available_features=problem.space.n_features,
        version=__version__,
    )
