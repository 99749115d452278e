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

    Example:
        >>> tune.Tuner(
        ...     objective,  # reads config["features"] and config["C"]
        ...     param_space={"C": tune.loguniform(0.1, 100)},
        ...     tune_config=tune.TuneConfig(
        ...         search_alg=PSOSearcher(list(X.columns), seed=0), metric="auc", mode="max", num_samples=200
        ...     ),
        ... ).fit()

    A subclass names its `algorithm_type`, whose own settings are the `constants`.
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
    """A Tune searcher that chooses features along with the `param_space`, by binary particle swarm optimisation.

    Args:
        features: The names to choose from.
        metric: The result to optimise. It is needed here only when the `Tuner` has no `param_space`.
        mode: "min" or "max", likewise.
        seed: The random seed.
        keep: The features that every subset holds.
        min_features: The fewest features to choose.
        max_features: The most features to choose.
        horizon: The proposals over which schedules run. By default, `num_samples`.
        features_key: Where each trial's config has the chosen names.
        population: Candidates in a generation, and so the most trials that run at once.
        first_masks: The first generation's sizes: "small", "any-size" or "coin-flips".
        c1: The pull towards a particle's own best.
        c2: The pull towards the swarm's best.
        inertia: For the features' bits. Below 1, settled bits drift back to coin flips.
        max_velocity: The limit of a bit's velocity.
        gene_inertia_start: The parameters' inertia at first.
        gene_inertia_end: The parameters' inertia at the `horizon`.
        max_gene_velocity: A parameter's longest step, as a share of its range.
    """

    algorithm_type = PSO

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
        population: int = 20,
        first_masks: str = "small",
        c1: float = 2.0,
        c2: float = 2.0,
        inertia: float = 1.0,
        max_velocity: float = 4.0,
        gene_inertia_start: float = 0.9,
        gene_inertia_end: float = 0.4,
        max_gene_velocity: float = 0.2,
    ) -> None:
        super().__init__(**_arguments(locals()))


class GASearcher(AlgorithmSearcher):
    """A Tune searcher that chooses features along with the `param_space`, by a genetic algorithm.

    Args:
        features: The names to choose from.
        metric: The result to optimise. It is needed here only when the `Tuner` has no `param_space`.
        mode: "min" or "max", likewise.
        seed: The random seed.
        keep: The features that every subset holds.
        min_features: The fewest features to choose.
        max_features: The most features to choose.
        horizon: The proposals over which schedules run. By default, `num_samples`.
        features_key: Where each trial's config has the chosen names.
        population: Candidates in a generation, and so the most trials that run at once.
        first_masks: The first generation's sizes: "small", "any-size" or "coin-flips".
        selection: How parents are chosen: "tournament" or "roulette".
        tournament_size: How many compete to be a parent.
        crossover: "uniform" or "one-point".
        crossover_rate: The share of pairs that are crossed.
        mutation: "per-bit" or "single-bit".
        mutation_rate: The share of children that mutate.
        gene_noise: The standard deviation of a parameter's mutation, as a share of its range.
        elite: How many of the best parents may breed again.
    """

    algorithm_type = GA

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
        population: int = 20,
        first_masks: str = "small",
        selection: str = "tournament",
        tournament_size: int = 3,
        crossover: str = "uniform",
        crossover_rate: float = 0.9,
        mutation: str = "per-bit",
        mutation_rate: float = 1.0,
        gene_noise: float = 0.05,
        elite: int = 10,
    ) -> None:
        super().__init__(**_arguments(locals()))


class GOASearcher(AlgorithmSearcher):
    """A Tune searcher that chooses features along with the `param_space`, by grasshopper optimisation.

    Args:
        features: The names to choose from.
        metric: The result to optimise. It is needed here only when the `Tuner` has no `param_space`.
        mode: "min" or "max", likewise.
        seed: The random seed.
        keep: The features that every subset holds.
        min_features: The fewest features to choose.
        max_features: The most features to choose.
        horizon: The proposals over which schedules run. By default, `num_samples`.
        features_key: Where each trial's config has the chosen names.
        population: Candidates in a generation, and so the most trials that run at once.
        first_masks: The first generation's sizes: "small", "any-size" or "coin-flips".
        c_max: The coefficient that scales each step, at first.
        c_min: The same coefficient at the `horizon`.
        attraction: The strength of the attraction between grasshoppers.
        length_scale: The distance over which it fades.
        reach: The distance that a whole side of the unit cube counts as.
        randomise: Whether the social force is weighted at random.
    """

    algorithm_type = GOA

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
        population: int = 20,
        first_masks: str = "small",
        c_max: float = 2.079,
        c_min: float = 4e-05,
        attraction: float = 0.5,
        length_scale: float = 1.5,
        reach: float = 4.0,
        randomise: bool = True,
    ) -> None:
        super().__init__(**_arguments(locals()))


def _arguments(local_names: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in local_names.items() if name not in ("self", "__class__")}
