"""Optuna's tree-structured Parzen estimator, as a reference."""

import numpy as np
from pydantic import Field

from swarmsift.search.algorithm import Constants, MaskAlgorithm


class TPEConstants(Constants):
    population: int = Field(10, ge=2, le=10_000)


class TPE(MaskAlgorithm[TPEConstants]):
    """The first generation is random. Optuna's constant liar spreads out each later one."""

    constants_type = TPEConstants

    def _begin(self) -> None:
        import optuna
        from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

        super()._begin()
        self._bit_names = [f"bit {index}" for index in range(self.space.n_features)]
        self._gene_names = [f"gene {index}" for index in range(self.space.n_genes)]
        self._distributions: dict[str, BaseDistribution] = {
            **dict.fromkeys(self._bit_names, CategoricalDistribution([False, True])),
            **dict.fromkeys(self._gene_names, FloatDistribution(0, 1)),
        }
        sampler = optuna.samplers.TPESampler(
            seed=int(self.rng.integers(2**32)), n_startup_trials=self.constants.population
        )
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._study = optuna.create_study(direction="maximize", sampler=sampler)
        optuna.logging.set_verbosity(verbosity)
        for mask, genes in zip(self.masks.tolist(), self.genes.tolist(), strict=True):
            self._study.enqueue_trial(dict(zip(self._distributions, mask + genes, strict=True)))
        self._ask_optuna()

    def _advance(self, fitnesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        for trial, value in zip(self._trials, fitnesses.tolist(), strict=True):
            self._study.tell(trial, value)
        proposals = self._ask_optuna()
        masks = np.array([[params[name] for name in self._bit_names] for params in proposals])
        genes = np.array([[params[name] for name in self._gene_names] for params in proposals])
        return self.space.repair(masks, self.rng.random(masks.shape)), genes

    def _ask_optuna(self) -> list[dict[str, float]]:
        self._trials = [self._study.ask(self._distributions) for _ in range(self.constants.population)]
        return [trial.params for trial in self._trials]
