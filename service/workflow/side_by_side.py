"""Runs the studies of a comparison on one pool of workers."""

import signal
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from swarmsift.engines.dispatch import make_engine
from swarmsift.errors import Stopped
from swarmsift.observer import Observer
from swarmsift.stopping import StopSignals
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.agenda import Agenda
from swarmsift.study.sharing_workload import KnownOutcomes
from swarmsift.study.workload import Workload
from swarmsift.tracking.tracker import Tracking
from swarmsift.workflow.context import Context
from swarmsift.workflow.creation import StudyInputs
from swarmsift.workflow.running import working_on


class UnfinishedStudy(NamedTuple):
    heading: str
    folder: StudyFolder
    inputs: StudyInputs


def run_side_by_side(studies: list[UnfinishedStudy], context: Context, stop: StopSignals, tracking: Tracking) -> None:
    """Each is delivered as soon as its searches end. An error in one stops the others, as a signal would."""
    by_name = {study.folder.path.name: study for study in studies}
    open_studies: dict[str, ExitStack] = {}
    progress: dict[str, tuple[int, int]] = {}

    # Studies that differ only in their searcher are next to each other.
    known_for = lru_cache(maxsize=1)(lambda problem_settings: KnownOutcomes())

    def begin(name: str) -> Workload:
        heading, folder, inputs = by_name[name]
        context.observer.note(heading)
        known = known_for(inputs.settings.model_dump_json(exclude={"searcher", "constants"}))
        own_context = replace(context, observer=_OneOfSeveral(context.observer, name, progress, len(studies)))
        open_studies[name] = all_open.enter_context(ExitStack())
        return open_studies[name].enter_context(working_on(folder, inputs, own_context, stop, tracking, known=known))

    problems = {name: study.inputs.problem for name, study in by_name.items()}
    agenda = Agenda(problems, begin, end=lambda name: open_studies.pop(name).close())
    with ExitStack() as all_open:
        try:
            make_engine(studies[0].inputs.settings, context.observer, stop).run_all(agenda)
        except Exception:
            if agenda.failed is not None:
                for name in open_studies.keys() - {agenda.failed}:
                    with suppress(Stopped), open_studies[name]:
                        raise Stopped(signal.SIGTERM, stop.folder) from None
            raise


class _OneOfSeveral(Observer):
    """Reports the progress of all the studies together, and none of one study's stages."""

    def __init__(self, observer: Observer, name: str, progress: dict[str, tuple[int, int]], studies: int) -> None:
        self._observer, self._name, self._progress, self._studies = observer, name, progress, studies

    def progress(self, settled: int, total: int, best_score: float | None) -> None:
        self._progress[self._name] = settled, total
        all_settled, totals = zip(*self._progress.values(), strict=True)
        unbegun = self._studies - len(totals)
        self._observer.progress(sum(all_settled), sum(totals) + unbegun * max(totals), None)

    def note(self, message: str) -> None:
        self._observer.note(f"{self._name}: {message}")
