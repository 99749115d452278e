"""Evaluates on Ray: each pack is a Tune trial."""

from swarmsift.engines.ray_session import ray_session
from swarmsift.observer import Observer
from swarmsift.settings import RunSettings
from swarmsift.stopping import StopSignals
from swarmsift.study.agenda import Agenda
from swarmsift.study.engine import PoolEngine


class TuneEngine(PoolEngine):
    """Uses the Ray that the caller has open, or else starts or joins one for the length of a run."""

    def __init__(
        self, settings: RunSettings | None = None, observer: Observer | None = None, stop: StopSignals | None = None
    ) -> None:
        self._settings = settings or RunSettings.of({})
        self._observer = observer or Observer()
        self._stop = stop or StopSignals.unwatched()

    def run_all(self, agenda: Agenda) -> None:
        agenda.tick()
        if agenda.done:
            return
        self._observer.stage("Starting the workers")
        with ray_session(self._settings, self._stop.install) as session:
            # Importing Tune takes seconds, and must follow the session's changes to the environment.
            from swarmsift.engines.trials import run_trials

            run_trials(agenda, self._settings, self._stop, session, self._observer)
