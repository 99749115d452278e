"""Runs a workload as Ray Tune trials, on workers that live as long as the study.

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

from ray import tune
from ray.tune.experiment import Trial
from ray.tune.progress_reporter import TrialProgressCallback
from ray.tune.schedulers import FIFOScheduler, TrialScheduler
from ray.tune.search import Searcher

from swarmsift.engines.cluster import Cluster
from swarmsift.engines.ray_internals import forget_ended_trials, trials_on_started_workers
from swarmsift.engines.ray_session import Session
from swarmsift.environment import MLFLOW_OFFLINE, environment
from swarmsift.errors import StudyError
from swarmsift.settings import RunSettings
from swarmsift.stopping import StopSignals
from swarmsift.study.journal import Origin
from swarmsift.study.workload import Pack, Workload
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.trainable import CandidateTrainable
from swarmsift.trainables.trial_config import as_config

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


def run_trials(
    problem: Problem, work: Workload, settings: RunSettings, stop: StopSignals, session: Session, callbacks: list[Any]
) -> None:
    pool = _WorkerPool(work, settings, Cluster(check_versions=not session.local))
    with (
        environment(**TUNE_ENVIRONMENT),
        trials_on_started_workers(),
        suppress(_Leave, _LeaveAtOnce),
        ExitStack() as stack,
    ):
        stack.callback(gc.unfreeze)
        tune.run(
            tune.with_parameters(CandidateTrainable, problem=problem),
            name="swarmsift",
            search_alg=WorkloadSearcher(problem, pool),
            scheduler=_ParkingScheduler(pool),
            callbacks=[_Events(pool, stop, tidy=session.borrowed), *callbacks],
            num_samples=-1,
            reuse_actors=True,
            storage_path=str(session.scratch / "tune"),
            trial_dirname_creator=lambda trial: trial.trial_id,
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            raise_on_failed_trial=False,
            verbose=0,
        )
    stop.check()
    if not work.done:
        raise StudyError("Ray Tune ended before the search did. The study can be resumed.")


class _WorkerPool:
    """Each worker is held by one trial, which is starting, working or parked."""

    def __init__(self, work: Workload, settings: RunSettings, cluster: Cluster) -> None:
        self.work = work
        self.controller: Any = None
        self.turn: Literal["grow", "hand over"] | None = None
        self.eager = True
        self._wanted, self._cluster = settings.workers, cluster
        self._pack_main = settings.pack == "auto"
        self._packs: dict[str, Pack] = {}
        self._started: set[str] = set()
        self._parked: deque[Trial] = deque()
        self._reports: list[tuple[Trial, dict[str, Any]]] = []
        self._failed_starts = 0

    def next_pack(self, trial_id: str) -> Pack | None:
        # Tune caches one idle worker, and gives it to the first new trial in a turn of its loop.
        # So a turn either starts workers or makes one hand-over.
        if self.turn == "hand over":
            return None
        if len(self._packs) + len(self._parked) < self._size():
            self.turn, self._packs[trial_id] = "grow", []
        elif self.turn is None and self._parked and self.work.has_work:
            # Workers that are still starting get a share too, but not those that no CPU is free for.
            sharers = min(self._size(), max(self._cluster.cpus(), 1))
            self.turn, self._packs[trial_id] = "hand over", self.work.take(sharers, self._pack_main)
            self.controller.stop_trial(self._parked.popleft())
        return self._packs.get(trial_id)

    def started(self, trial: Trial) -> None:
        self._started.add(trial.trial_id)

    def reported(self, trial: Trial, result: dict[str, Any]) -> None:
        # Tune would keep the outcomes for ever, and would wrap a journal error raised here in its own.
        self._reports.append((trial, {key: result.pop(key) for key in ("outcomes", "node")}))

    def settle(self) -> None:
        while self._reports:
            trial, result = self._reports.pop()
            self._started.discard(trial.trial_id)
            self._parked.append(trial)
            self._failed_starts = 0
            if pack := self._packs.pop(trial.trial_id):
                self.work.finish(pack, pickle.loads(result["outcomes"]), Origin(trial.trial_id, result["node"]))
            else:
                self._cluster.refresh()  # The new worker may be on a node that has not been checked.

    def failed(self, trial: Trial) -> None:
        pack = self._packs.pop(trial.trial_id, [])
        cause = str(trial.get_error() or "unknown").strip().splitlines()[-1]
        # A worker that died while parked is found out when its next trial starts, and is not that pack's doing.
        self.work.give_back(pack, cause if trial.trial_id in self._started else None)
        self.eager = False  # An eager trial can kill its worker before it counts as started.
        if not pack:
            self._failed_starts += 1
        self._cluster.refresh()
        if self._failed_starts >= MAX_FAILED_STARTS + self._size():
            raise StudyError(f"The workers fail to start: {cause}")

    def _size(self) -> int:
        return min(self._wanted or max(self._cluster.cpus(), 1), self.work.breadth)


class WorkloadSearcher(Searcher):
    """Proposes the study's open candidates to Tune."""

    def __init__(self, problem: Problem, pool: _WorkerPool) -> None:
        super().__init__()
        self._problem, self._pool = problem, pool

    def suggest(self, trial_id: str) -> dict[str, Any] | None:
        pack = self._pool.next_pack(trial_id)
        if pack is None:
            return None
        return as_config(self._problem, [job.task for job in pack]) | {"eager": self._pool.eager}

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
        self._pool.turn = None
        self._pool.settle()
        if self._pool.controller:
            forget_ended_trials(self._pool.controller)
        while self._failures and not self._stop.requested:
            self._pool.failed(self._failures.pop())
        if self._pool.work.done or self._stop.requested:
            raise _Leave if self._tidy else _LeaveAtOnce
