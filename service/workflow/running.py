"""Runs a study from wherever its journal stands to its result. A new study is one with nothing to replay."""

import time
from itertools import islice

from swarmsift import __version__
from swarmsift.delivery.model import fit_model, save_model
from swarmsift.delivery.tables import as_csv, out_of_fold_table
from swarmsift.errors import Stopped
from swarmsift.observer import Observer
from swarmsift.report.study import write_report
from swarmsift.settings import Settings
from swarmsift.settings.objects import Objects, is_label
from swarmsift.stopping import StopSignals
from swarmsift.storage.candidates import write_candidates
from swarmsift.storage.folder import replacing, write_text
from swarmsift.storage.snapshot import load_snapshot
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.findings import Findings
from swarmsift.study.journal import MAIN, Journal
from swarmsift.study.result import Result
from swarmsift.study.study import Searches
from swarmsift.tracking.tracker import tracking
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.target import Classes, Target
from swarmsift.workflow.problem import check_same_objects, pose


def drive(
    folder: StudyFolder,
    settings: Settings,
    objects: Objects,
    observer: Observer,
    stop: StopSignals,
    started: float | None = None,
) -> Result:
    """The caller holds the folder's lock. A time limit counts from `started`, on the monotonic clock."""
    started = started or time.monotonic()
    with Journal.open(folder.journal_file, write=True) as journal:
        driver = None if folder.current_result() else _Driver(folder, settings, objects, journal, observer)
        with tracking(folder, settings, observer, stop):
            if driver:
                driver.search(stop, started)
                driver.deliver(stop)
    result = folder.read_result()
    assert result is not None
    return result


class _Driver:
    def __init__(
        self, folder: StudyFolder, settings: Settings, objects: Objects, journal: Journal, observer: Observer
    ) -> None:
        self._folder, self._settings, self._journal, self._observer = folder, settings, journal, observer
        self._dataset = dataset = load_snapshot(folder)
        target = Target.of(dataset.schema.task, dataset.labels)
        _, self._problem = pose(settings, dataset.features, target, journal.scopes(), objects)
        if objects:
            check_same_objects(self._problem, journal.entries(MAIN))
        self._searches = Searches(self._problem, settings, journal, observer)

    def search(self, stop: StopSignals, started: float) -> None:
        try:
            self._searches.run(stop, started)
        except Stopped:
            write_candidates(self._folder.candidates_file, self._journal.entries(MAIN), self._problem.space)
            raise

    def deliver(self, stop: StopSignals) -> None:
        self._observer.stage("Fitting the final model")
        folder, problem, schema, main = self._folder, self._problem, self._dataset.schema, self._searches.main
        calibration, best = None, main.best.candidate
        if isinstance(problem.target, Classes) and (out_of_fold := main.ending().out_of_fold):
            calibration = Calibration.fit(out_of_fold, problem.target, problem.decision_rule)
        model = stop.wait_for(lambda: fit_model(problem, best, calibration, list(schema.classes)))

        findings = Findings(problem, self._searches, self._settings)
        result = Result(
            **findings.fields(),
            **schema.model_dump(include={"rows", "task", "classes", "leaks"}),
            **self._settings.model_dump(
                include={"metric", "target", "searcher", "model", "seed", "budget", "pick", "min_sensitivity"}
            ),
            inputs=problem.preparation.inputs(best.pick(problem.space.features)),
            positive=schema.positive,
            threshold=calibration.threshold if calibration else None,
            threshold_rule=problem.decision_rule.threshold_rule if schema.positive is not None else None,
            equal_classes=problem.decision_rule.equal_classes and problem.target.score_columns > 1,
            available_features=problem.space.n_features,
            left_out=schema.left_out,
            version=__version__,
            folder=folder.path,
        )
        write_candidates(folder.candidates_file, islice(self._journal.entries(MAIN), main.settled), problem.space)
        if findings.held_out:
            write_text(folder.out_of_fold_file, as_csv(out_of_fold_table(self._dataset, findings.held_out)))
        write_report(folder, result)
        with replacing(folder.model_folder) as draft:
            save_model(model, draft, stock=not is_label(self._settings.model))
            folder.result_file.unlink(missing_ok=True)  # No result may stand beside another's model.
        write_text(folder.result_file, result.model_dump_json(indent=2) + "\n")
        folder.reopened_file.unlink(missing_ok=True)
