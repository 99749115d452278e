"""Runs an agenda as Ray Tune trials, on workers that live until all its studies are done.

Left alone, Tune keeps one idle worker and drops the rest at the end of each generation, and it
cancels workers that are starting. So a trial that has reported is parked, holding its worker, and is
only ended at the moment when the next trial can take that worker over. New workers start on empty
trials, so no candidate waits for a process to start or for a CPU that may never come.
"""

import gc
import pickle
from collections import deque
from contextlib import ExitStack, suppress
from typing import Any, Literal

import ray
from ray import tune
from ray.tune.experiment import Trial
from ray.tune.progress_reporter import TrialProgressCallback
from ray.tune.schedulers import FIFOScheduler, TrialScheduler
from ray.tune.search import Searcher

from swarmsift.engines.cluster import Cluster
from swarmsift.engines.demand import Demand
from swarmsift.engines.ray_internals import forget_ended_trials, trials_on_started_workers
from swarmsift.engines.ray_session import Session
from swarmsift.environment import MLFLOW_OFFLINE, environment
from swarmsift.errors import Stopped, StudyError
from swarmsift.observer import Observer
from swarmsift.settings import RunSettings
from swarmsift.stopping import StopSignals
from swarmsift.study.agenda import Agenda, Assignment
from swarmsift.study.journal import Origin
from swarmsift.trainables.problem import Problem, for_workers
from swarmsift.trainables.trainable import CandidateTrainable
from swarmsift.trainables.trial_config import STUDY, as_config

TUNE_ENVIRONMENT = {
    **MLFLOW_OFFLINE,  # Tune imports MLflow, used or not.
    "RAY_AIR_NEW_OUTPUT": "0",  # The new output prints a banner even at verbose=0.
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000000",  # The journal is the checkpoint.
    "TUNE_MAX_PENDING_TRIALS_PG": "100000",
    "TUNE_PRINT_ALL_TRIAL_ERRORS": "0",
}
MAX_FAILED_STARTS = 10


class _Leave(Exception):
    """Ends Tune's loop. It then releases the workers, and skips the snapshot and analysis of every trial."""


class _LeaveAtOnce(BaseException):
    """Also skips the release, which waits for busy workers. For when Ray is about to shut down."""


def run_trials(agenda: Agenda, settings: RunSettings, stop: StopSignals, session: Session, observer: Observer) -> None:
    pool = _WorkerPool(agenda, settings, Cluster(is_shared=not session.local), observer)
    events = _Events(pool, stop, tidy=session.borrowed)
    with (
        environment(**TUNE_ENVIRONMENT),
        trials_on_started_workers(),
        suppress(_Leave, _LeaveAtOnce),
        ExitStack() as stack,
    ):
        stack.callback(gc.unfreeze)
        tune.run(
            # As one object, so that a table which several problems share is stored once.
            tune.with_parameters(CandidateTrainable, problems=for_workers(agenda.problems)),
            name="swarmsift",
            search_alg=WorkloadSearcher(agenda.problems, pool),
            scheduler=_ParkingScheduler(pool),
            callbacks=[events, *observer.tune_callbacks()],
            num_samples=-1,
            reuse_actors=True,
            storage_path=str(session.scratch / "tune"),
            trial_dirname_creator=lambda trial: trial.trial_id,
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            raise_on_failed_trial=False,
            verbose=0,
        )
    stop.check()
    if events.error:
        raise events.error
    if not agenda.done:
        raise StudyError("Ray Tune ended before the search did. The study can be resumed.")


class _WorkerPool:
    """Each worker is held by one trial, which is starting, working or parked."""

    def __init__(self, agenda: Agenda, settings: RunSettings, cluster: Cluster, observer: Observer) -> None:
        self.agenda = agenda
        self.controller: Any = None
        self.turn: Literal["grow", "hand over"] | None = None
        self.eager = True
        self._wanted, self._cluster = settings.workers, cluster
        self._demand = Demand(cluster, agenda, settings.time_limit, observer.note)
        self._pack_main = settings.pack == "auto"
        self._empty = Assignment(next(iter(agenda.problems)), [])
        self._assignments: dict[str, Assignment] = {}
        self._started: dict[str, Trial] = {}
        self._given_up: set[str] = set()
        self._parked: deque[Trial] = deque()
        self._reports: list[tuple[Trial, dict[str, Any]]] = []
        self._failed_starts = 0

    def assign(self, trial_id: str) -> Assignment | None:
        # Tune caches one idle worker, and gives it to the first new trial in a turn of its loop.
        # So a turn either starts workers or makes one hand-over.
        if self.turn == "hand over":
            return None
        if len(self._assignments) + len(self._parked) < self._size():
            self.turn, self._assignments[trial_id] = "grow", self._empty
        elif self.turn is None and self._parked:
            # Workers that are still starting get a share too, but not those that no CPU is free for.
            sharers = min(self._size(), max(self._cluster.cpus(), 1))
            if assignment := self.agenda.take(sharers, self._pack_main, last=self._parked[0].config.get(STUDY)):
                self.turn, self._assignments[trial_id] = "hand over", assignment
                self.controller.stop_trial(self._parked.popleft())
        return self._assignments.get(trial_id)

    def started(self, trial: Trial) -> None:
        self._started[trial.trial_id] = trial

    def reported(self, trial: Trial, result: dict[str, Any]) -> None:
        # Tune would keep the outcomes for ever, and would wrap a journal error raised here in its own.
        self._reports.append((trial, {key: result.pop(key) for key in ("outcomes", "node")}))

    def settle(self) -> None:
        while self._reports:
            trial, result = self._reports.pop()
            assignment, is_given_up = self._release(trial)
            self._parked.append(trial)
            self._failed_starts = 0
            if not assignment.pack:
                self._cluster.refresh()  # The new worker may be on a node that has not been checked.
            elif not is_given_up:
                origin = Origin(trial.trial_id, result["node"])
                outcomes = pickle.loads(result["outcomes"])
                self.agenda.finish(assignment, outcomes, origin)
                if not self._wanted:
                    self._demand.record(outcomes)

    def failed(self, trial: Trial) -> None:
        has_started = trial.trial_id in self._started
        assignment, is_given_up = self._release(trial)
        if is_given_up:
            return
        cause = str(trial.get_error() or "unknown").strip().splitlines()[-1]
        if assignment.pack:
            # A worker that died while parked is found out when its next trial starts, and is not that pack's doing.
            self.agenda.give_back(assignment, cause if has_started else None)
        else:
            self._failed_starts += 1
        self.eager = False  # An eager trial can kill its worker before it counts as started.
        self._cluster.refresh()
        if self._failed_starts >= MAX_FAILED_STARTS + self._size():
            raise StudyError(f"The workers fail to start: {cause}")

    def give_up(self, everything: bool = False) -> None:
        """Kill the workers whose packs are no longer wanted. Their trials then fail, and new workers are started."""
        for trial_id, assignment in self._assignments.items():
            if assignment.pack and (everything or not self.agenda.wants(assignment)):
                self._given_up.add(trial_id)
        for trial_id in self._given_up & self._started.keys():
            if worker := self._started.pop(trial_id).temporary_state.ray_actor:
                ray.kill(worker)

    def _release(self, trial: Trial) -> tuple[Assignment, bool]:
        """A trial's assignment, and whether that was given up."""
        is_given_up = trial.trial_id in self._given_up
        self._given_up.discard(trial.trial_id)
        self._started.pop(trial.trial_id, None)
        return self._assignments.pop(trial.trial_id, self._empty), is_given_up

    def _size(self) -> int:
        held = len(self._parked) + sum(bool(assignment.pack) for assignment in self._assignments.values())
        return min(self._wanted or self._demand.workers(held), self.agenda.breadth)


class WorkloadSearcher(Searcher):
    """Proposes the studies' open candidates to Tune."""

    def __init__(self, problems: dict[str, Problem], pool: _WorkerPool) -> None:
        super().__init__()
        self._problems, self._pool = problems, pool

    def suggest(self, trial_id: str) -> dict[str, Any] | None:
        assignment = self._pool.assign(trial_id)
        if assignment is None:
            return None
        config = as_config(self._problems[assignment.study], assignment.tasks) | {"eager": self._pool.eager}
        return config | {STUDY: assignment.study} if assignment.study else config

    def on_trial_complete(self, trial_id: str, result: dict | None = None, error: bool = False) -> None:
        """Outcomes reach the algorithms through the journal."""

    def save(self, checkpoint_path: str) -> None:
        """The journal holds all the state."""


class _ParkingScheduler(FIFOScheduler):
    def __init__(self, pool: _WorkerPool) -> None:
        super().__init__()
        self._pool = pool

    def on_trial_result(self, tune_controller: Any, trial: Trial, result: dict) -> str:
        self._pool.controller = tune_controller
        return TrialScheduler.NOOP

    def choose_trial_to_run(self, tune_controller: Any) -> None:
        """Naming a trial here would give it a freed worker in place of the one that is starting for it."""


class _Events(TrialProgressCallback):
    """Tune adds a callback of this type, which prints a line for each trial, unless it is given one."""

    def __init__(self, pool: _WorkerPool, stop: StopSignals, tidy: bool) -> None:
        super().__init__()
        self._pool, self._stop, self._tidy = pool, stop, tidy
        self._failures: list[Trial] = []
        self.error: BaseException | None = None

    def setup(self, *_: Any, **info: Any) -> None:
        gc.freeze()  # A full collection over all that is imported by now idles every worker for 0.2 s.

    def on_trial_start(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        self._pool.started(trial)

    def on_trial_result(self, iteration: int, trials: list[Trial], trial: Trial, result: dict, **info: Any) -> None:
        self._pool.reported(trial, result)

    def on_trial_complete(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        pass

    def on_trial_error(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        self._failures.append(trial)

    def on_step_end(self, iteration: int, trials: list[Trial], **info: Any) -> None:
        try:
            self._catch_up()
        except (Exception, Stopped) as error:  # Raised through Tune, it would wait for the busy workers.
            self.error = error
        if self.error or self._pool.agenda.done or self._stop.requested:
            self._pool.give_up(everything=True)
            raise _Leave if self._tidy else _LeaveAtOnce

    def _catch_up(self) -> None:
        pool = self._pool
        pool.turn = None
        pool.settle()
        if pool.controller:
            forget_ended_trials(pool.controller)
        while self._failures and not self._stop.requested:
            pool.failed(self._failures.pop())
        if not self._stop.requested:
            pool.agenda.tick()
            pool.give_up()
