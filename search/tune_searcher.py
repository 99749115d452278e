"""Our algorithms as searchers for anyone's own `tune.Tuner`."""

import math
import sys
import time
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

from ray import cloudpickle
from ray.tune.search import Searcher

from swarmsift.search.algorithm import Algorithm
from swarmsift.search.ga import GA
from swarmsift.search.goa import GOA
from swarmsift.search.pso import PSO
from swarmsift.search.tune_space import TuneSpace
from swarmsift.spaces import Candidate, SearchSpace

DEFAULT_HORIZON = 300
# Tune asks ten times a second while a trial runs, and once a second when none does.
IDLE_POLL_SECONDS = 0.9
IDLE_POLLS_TO_GIVE_UP = 3


class AlgorithmSearcher(Searcher):
    """Adds a feature subset to each trial's config, and searches it with the `param_space`.

        tune.Tuner(
            objective,  # reads config["features"] and config["C"]
            param_space={"C": tune.loguniform(0.1, 100)},
            tune_config=tune.TuneConfig(
                search_alg=PSOSearcher(list(X.columns), seed=0), metric="auc", mode="max", num_samples=200
            ),
        ).fit()

    Args:
        features: The names to choose from. Each config gets the chosen ones under `features_key`.
        metric, mode: As in `TuneConfig`. Give them here when there is no `param_space`.
        keep, min_features, max_features: Limits on the subset.
        horizon: The proposals over which schedules run. By default, `num_samples`.
        constants: The algorithm's own settings, such as `population`.
    """

    algorithm_type: ClassVar[type[Algorithm]]

    def __init__(
        self,
        features: Iterable[Any],
        *,
        metric: str | None = None,
        mode: str | None = None,
        seed: int | None = None,
        keep: Iterable[Any] = (),
        min_features: int = 1,
        max_features: int | None = None,
        horizon: int | None = None,
        features_key: str = "features",
        **constants: Any,
    ) -> None:
        super().__init__(metric=metric, mode=mode)
        self._features = tuple(features)
        self._limits: dict[str, Any] = {
            "keep": tuple(keep),
            "min_features": min_features,
            "max_features": max_features,
        }
        self._seed, self._horizon, self._constants = seed, horizon, constants
        self._features_key = features_key
        self._generation: list[Candidate] = []
        self._scores: dict[int, float] = {}
        self._waiting: deque[int] = deque()
        self._running: dict[str, int] = {}
        self._restored: set[str] = set()
        self._last_poll, self._idle_polls = 0.0, 0
        self._build({}, DEFAULT_HORIZON)

    def set_search_properties(self, metric: str | None, mode: str | None, config: dict, **spec: Any) -> bool:
        # Tune has no public setter for these two.
        super().__init__(metric=self.metric or metric, mode=self.mode or mode)
        if not self._generation:
            samples = spec.get("num_samples") or DEFAULT_HORIZON
            self._build(config, samples if 0 < samples < sys.maxsize else DEFAULT_HORIZON)
        return True

    def suggest(self, trial_id: str) -> dict[str, Any] | None:
        if not (self.metric and self.mode):
            raise ValueError(f"{type(self).__name__} needs a metric and a mode: pass them to it")
        if len(self._scores) == len(self._generation):
            self._next_generation()
        if not self._waiting:
            self._requeue_abandoned_trials()
            return None
        position = self._running[trial_id] = self._waiting.popleft()
        candidate = self._generation[position]
        config = self._tune_space.config(candidate.params)
        return {**config, self._features_key: candidate.feature_names(self._features)}

    def on_trial_complete(self, trial_id: str, result: dict | None = None, error: bool = False) -> None:
        # Tune reports a trial twice if a callback raises.
        if (position := self._running.pop(trial_id, None)) is None:
            return
        value = None if error or not result else result.get(self.metric)
        score = math.nan if value is None else float(value)
        self._scores[position] = score if self.mode == "max" else -score

    def save(self, checkpoint_path: str) -> None:
        Path(checkpoint_path).write_bytes(cloudpickle.dumps(self.__dict__))

    def restore(self, checkpoint_path: str) -> None:
        self.__dict__.update(cloudpickle.loads(Path(checkpoint_path).read_bytes()))
        self._restored = set(self._running)

    def _build(self, param_space: dict[str, Any], samples: int) -> None:
        self._tune_space = TuneSpace(param_space)
        space = SearchSpace(self._features, self._tune_space.parameters, **self._limits)
        self._algorithm = self.algorithm_type(
            space, horizon=self._horizon or samples, seed=self._seed, **self._constants
        )

    def _next_generation(self) -> None:
        if self._generation:
            self._algorithm.tell([score for _, score in sorted(self._scores.items())])
        self._generation, self._scores = self._algorithm.ask(), {}
        self._waiting.extend(range(len(self._generation)))

    def _requeue_abandoned_trials(self) -> None:
        """`Tuner.restore(resume_unfinished=False)` drops trials without a word; do not wait for ever."""
        now = time.monotonic()
        self._idle_polls = self._idle_polls + 1 if now - self._last_poll > IDLE_POLL_SECONDS else 0
        self._last_poll = now
        if self._idle_polls >= IDLE_POLLS_TO_GIVE_UP:
            self._waiting.extend(sorted(self._running.pop(trial) for trial in self._restored & {*self._running}))


class PSOSearcher(AlgorithmSearcher):
    """Binary particle swarm optimisation. See `AlgorithmSearcher` for the arguments."""

    algorithm_type = PSO


class GASearcher(AlgorithmSearcher):
    """A genetic algorithm. See `AlgorithmSearcher` for the arguments."""

    algorithm_type = GA


class GOASearcher(AlgorithmSearcher):
    """Grasshopper optimisation. See `AlgorithmSearcher` for the arguments."""

    algorithm_type = GOA
