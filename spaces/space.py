"""The search space: which masks and parameter values are allowed."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np

from swarmsift.spaces.candidate import Candidate
from swarmsift.spaces.costs import Costs
from swarmsift.spaces.families import MODEL, Family, model_of
from swarmsift.spaces.parameters import Choice, Parameter, Range, Value, for_size

ROUND_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100, 200, 500, 1000, 2000, 5000)
COST_STEPS = 12

Masks = Literal["small", "any-size", "coin-flips"]


class SearchSpace:
    """Masks over `features` within the limits, crossed with `parameters` and `partitions` splits into folds.

    With `families`, each parameter's name begins with that of its model, and a candidate has only its own family's.
    With `sample_sizes`, the partitions are no reshuffles: each trains on so many of the first one's rows.
    """

    def __init__(
        self,
        features: Iterable[str],
        parameters: Mapping[str, Parameter] | None = None,
        *,
        keep: Iterable[str] = (),
        min_features: int = 1,
        max_features: int | None = None,
        costs: Costs | None = None,
        max_cost: float | None = None,
        partitions: int = 1,
        families: Mapping[str, Family] | None = None,
        sample_sizes: Sequence[int] = (),
    ) -> None:
        self.features = tuple(features)
        self.families = dict(families or {})
        self.family_choice = Choice(tuple(self.families) or (None,))  # None stands for a lone model.
        family_gene = {MODEL: self.family_choice} if self.families else {}
        self.parameters = dict(sorted({**(parameters or {}), **family_gene}.items()))
        self.costs, self.partitions, self.sample_sizes = costs, partitions, tuple(sample_sizes)
        self.max_cost = math.inf if max_cost is None else max_cost
        kept = set(keep)
        if unknown := kept.difference(self.features):
            raise ValueError(f"cannot keep {sorted(unknown)}: not among the features")
        self.kept = np.array([name in kept for name in self.features], dtype=bool)

        width = len(self.features)
        self.min_size = max(min_features, len(kept), 1)
        self.max_size = width if max_features is None else min(max_features, width)
        if self.min_size > width:
            raise ValueError(f"at least {self.min_size} features are asked for, but there are {width}")
        if len(kept) > self.max_size:
            raise ValueError(f"{len(kept)} features must be kept, but at most {self.max_size} are allowed")
        if self.min_size > self.max_size:
            raise ValueError(f"at least {self.min_size} features are asked for, but at most {self.max_size}")
        if costs and (least := costs.total(self.cheapest(costs))) > self.max_cost:
            raise ValueError(f"the cheapest subset found costs {least:g}, but at most {self.max_cost:g} is allowed")

    @property
    def n_features(self) -> int:
        return len(self.features)

    @property
    def n_genes(self) -> int:
        return len(self.parameters)

    def sample(self, count: int, rng: np.random.Generator, masks: Masks = "any-size") -> tuple[np.ndarray, np.ndarray]:
        """Random masks and genes. Sizes are equally likely, or so in their logarithm, or as coin flips give them."""
        if masks == "any-size":
            sizes = rng.integers(self.min_size, self.max_size, size=count, endpoint=True)
        elif masks == "small":
            sizes = np.exp(rng.uniform(np.log(self.min_size), np.log(self.max_size + 1), count)).astype(int)
        else:
            sizes = rng.binomial(self.n_features, 0.5, count)
        preference = rng.random((count, self.n_features))
        return self.repair(self._top(preference, sizes), preference), rng.random((count, self.n_genes))

    def repair(self, masks: np.ndarray, preference: np.ndarray) -> np.ndarray:
        """The nearest allowed masks. `preference`, in [0, 1], says which features join first and go last."""
        masks = masks | self.kept
        sizes = masks.sum(axis=1)
        allowed = sizes.clip(self.min_size, self.max_size)
        broken = sizes != allowed
        if broken.any():
            masks[broken] = self._top(2 * masks[broken] + preference[broken], allowed[broken])
        if self.costs and self.max_cost < math.inf:
            for mask, liking in zip(masks, preference, strict=True):
                if self.costs.total(mask) > self.max_cost:
                    mask[:] = self._affordable(self.costs, mask, liking)
        return masks

    def decode(self, mask: np.ndarray, genes: np.ndarray) -> Candidate:
        return Candidate.of(mask, self.params(genes, int(mask.sum())))

    def params(self, genes: np.ndarray, size: int, family: str | None = None) -> dict[str, Value]:
        """For a subset of this size. A `family` overrules the gene for it."""
        by_name = dict(zip(self.parameters, genes.tolist(), strict=True))
        if self.families:
            family = family or self.family_choice.decode(by_name[MODEL])
            by_name[MODEL] = self.family_choice.encode(family)
        return {name: for_size(self.parameters[name], size).decode(by_name[name]) for name in self.names_in(family)}

    def names_in(self, family: str | None) -> list[str]:
        """The parameters that a candidate of this family has."""
        if family is None:
            return list(self.parameters)
        return [name for name in self.parameters if name == MODEL or model_of(name) in self.families[family].members]

    def family_of(self, candidate: Candidate) -> str | None:
        return candidate.params[MODEL] if self.families else None

    def encode(self, candidate: Candidate) -> tuple[np.ndarray, np.ndarray]:
        return candidate.mask(self.n_features), self.genes(candidate.params, candidate.size or self.max_size)

    def genes(self, params: Mapping[str, Value], size: int) -> np.ndarray:
        """The inverse of `params`. Other families' genes are typical."""
        genes = self.typical_genes(size)
        for position, (name, parameter) in enumerate(self.parameters.items()):
            if name in params:
                genes[position] = for_size(parameter, size).encode(params[name])
        return genes

    def typical_genes(self, size: int) -> np.ndarray:
        """Settings that suit most tables for a subset of this size. Of a choice, the middle."""
        return np.array([p.typical_gene(size) if isinstance(p, Range) else 0.49 for p in self.parameters.values()])

    def typical_params(self, size: int) -> list[dict[str, Value]]:
        """One set for each family."""
        return [self.params(self.typical_genes(size), size, family) for family in self.family_choice.values]

    def with_all_features(self) -> "SearchSpace":
        """The same settings and families, and no subset to choose."""
        return SearchSpace(
            self.features,
            self.parameters,
            keep=self.features,
            partitions=self.partitions,
            families=self.families,
            sample_sizes=self.sample_sizes,
        )

    def price(self, candidate: Candidate) -> float:
        """What the front sets against the score: the cost, or without costs the size."""
        return self.costs.total(candidate.mask(self.n_features)) if self.costs else candidate.size

    @property
    def ranking_rules(self) -> tuple[str, ...]:
        """The names of the rules that take the top of a ranking. With costs, one also weighs the prices."""
        return ("top", "thrifty") if self.costs else ("top",)

    def round_sizes(self) -> list[int]:
        between = [size for size in ROUND_SIZES if self.min_size < size < self.max_size]
        return sorted({self.min_size, *between, self.max_size})

    def round_prices(self) -> list[float]:
        """The limits at which the front has a point."""
        if not self.costs:
            return list(self.round_sizes())
        least = self.costs.total(self.cheapest(self.costs))
        most = min(self.costs.total(np.ones(self.n_features, bool)), self.max_cost)
        extras = self.costs.to_add(self.kept)[~self.kept]
        first = least or min(extras[extras > 0], default=most)
        between = np.geomspace(first, most, COST_STEPS).tolist() if 0 < first < most else []
        return sorted({least, most, *(step for step in (float(f"{x:.2g}") for x in between) if least < step < most)})

    def cheapest(self, costs: Costs) -> np.ndarray:
        mask = self.kept.copy()
        while mask.sum() < self.min_size:
            mask[np.where(mask, np.inf, costs.to_add(mask)).argmin()] = True
        return mask

    def _affordable(self, costs: Costs, wanted: np.ndarray, preference: np.ndarray) -> np.ndarray:
        """Go down the wanted features, and skip each that costs too much. Others only make up the smallest size."""
        order = np.argsort(-(2 * wanted + preference), kind="stable")
        mask = self.kept.copy()
        while mask.sum() < self.max_size:
            fits = ~mask & (costs.to_add(mask) <= self.max_cost - costs.total(mask) + 1e-10)
            fits &= wanted | (mask.sum() < self.min_size)
            if not fits.any():
                break
            mask[order[fits[order].argmax()]] = True
        return mask if mask.sum() >= self.min_size else self.cheapest(costs)

    def _top(self, priority: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        order = np.argsort(np.where(self.kept, -np.inf, -priority), axis=1, kind="stable")
        masks = np.empty(order.shape, dtype=bool)
        np.put_along_axis(masks, order, np.arange(self.n_features) < sizes[:, None], axis=1)
        return masks
