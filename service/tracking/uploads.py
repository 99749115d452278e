"""All of an edition that needs the artifact store: its files, its model, and the model's registration."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mlflow.entities import LoggedModel, LoggedModelStatus

from swarmsift.settings import Settings
from swarmsift.settings.tracking_uri import is_local, without_password
from swarmsift.study.result import Result
from swarmsift.tracking import models
from swarmsift.tracking.files import send_files, unsent_files
from swarmsift.tracking.remedies import UNREACHABLE, Refusal, explain
from swarmsift.tracking.sources import Source
from swarmsift.tracking.study_run import StudyRun

MODEL, VERSION = "the model", "its registration"


class Uploads:
    def __init__(self, run: StudyRun, source: Source, settings: Settings, result: Result) -> None:
        self._run, self._source, self._result = run, source, result
        self._name = settings.registered_name
        self._files = source.files()
        self._model: LoggedModel | None = None
        self.version: str | None = None
        self.unsent = unsent_files(run, self._files)
        # A model can hold rows of the table.
        stays_here = is_local(settings.tracking_uri or "") and is_local(run.info.artifact_uri)
        if source.model_folder and (stays_here or settings.log_model or self._name):
            self._model = models.find_model(run)
            if self._model is None or self._model.status != LoggedModelStatus.READY:
                self.unsent.append(MODEL)
            if self._name:
                self.unsent.append(VERSION)

    def send(self, advanced: Callable[[], None]) -> None:
        with self._blaming_the_artifact_store():
            for name in send_files(self._run, self._files):
                self.unsent.remove(name)
                advanced()
        if MODEL in self.unsent:
            self._send_model(advanced)
            self.unsent.remove(MODEL)
            advanced()
        if VERSION in self.unsent and self._model:
            self.version = models.register(self._run, self._model, self._name)
            self.unsent.remove(VERSION)
            advanced()

    def _send_model(self, advanced: Callable[[], None]) -> None:
        run, folder = self._run, self._source.model_folder
        assert folder
        self._model = self._model or models.create_model(run, self._result)
        models.link_model(run, self._model, self._result, self._source.finished_at)
        with self._blaming_the_artifact_store():
            for _ in models.send_model_files(run.client, self._model.model_id, folder):
                advanced()
        run.client.finalize_logged_model(self._model.model_id, LoggedModelStatus.READY)

    @contextmanager
    def _blaming_the_artifact_store(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause, remedy = explain(error)
            if cause == UNREACHABLE:
                raise  # The server itself is down, and may be back soon.
            root = without_password(self._run.info.artifact_uri).partition(f"/{self._run.id}")[0]
            if remedy is None or isinstance(error, OSError):
                remedy = f"Mend the artifact store, {root}, or name an experiment with another in --experiment."
            raise Refusal(f"its artifact store failed: {cause}", remedy) from error
