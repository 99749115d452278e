"""Brings an MLflow store up to date with a journal.

It keeps no record of its own. What the store already holds is read from the store, so it can be
killed at any moment, or run twice, and doubles nothing.
"""

from mlflow import MlflowClient
from mlflow.entities import Experiment

from swarmsift.settings import Settings
from swarmsift.study.journal import MAIN, Journal
from swarmsift.tracking import answer, work_periods
from swarmsift.tracking.children import Children
from swarmsift.tracking.curves import Curves
from swarmsift.tracking.messages import Ending, Status
from swarmsift.tracking.sources import Source, result_digest
from swarmsift.tracking.study_run import StudyRun
from swarmsift.tracking.uploads import Uploads


class Mirror:
    def __init__(
        self, client: MlflowClient, experiment: Experiment, source: Source, journal: Journal, settings: Settings
    ) -> None:
        self._source, self._journal, self._settings = source, journal, settings
        self.run = StudyRun(client, experiment.experiment_id, source, journal, settings)
        self.curves = Curves(self.run)
        self.children = Children(self.run, tuple(journal.fact("features")), settings)
        self._entries_read = 0

    def begin(self) -> None:
        """The study is being worked on."""
        if self._take_over():
            self.run.set_status("RUNNING")

    def end(self, ending: Ending) -> Uploads | None:
        """Give the run its last status and any result's figures, ahead of any backlog. Returns what must follow."""
        result = self._source.current_result()
        if result is None:
            if (ending.status or self.run.is_owned) and self._take_over():
                failed_before = self.run.status == "FAILED" or work_periods.has_failed(self._journal)
                last_status: Status = "FAILED" if failed_before else "KILLED"
                self.run.set_status(ending.status or last_status)
            return None
        follows_us = self._take_over()
        digest = result_digest(self._source.files())
        answer.publish(self.run, result, digest, self._source.finished_at, ending.description)
        if follows_us:
            self.run.set_status("FINISHED")
        self.read_journal()
        self.children.conclude(result)
        return Uploads(self.run, self._source, self._settings, result)

    def read_journal(self) -> None:
        for entry in self._journal.entries(MAIN, self._entries_read):
            self._entries_read += 1
            self.curves.add(entry)
            self.children.add(entry)

    def send_next(self) -> bool:
        """One piece of the backlog, if there is any."""
        for part in (self.curves, self.children):
            if part.unsent:
                part.send_next()
                return True
        return False

    def _take_over(self) -> bool:
        """A copy may finish the original's run, but leaves a finished one as it is."""
        if self.run.is_owned or self.run.status != "FINISHED":
            self.run.claim()
        return self.run.is_owned
