"""The search space: which masks and parameter values are allowed."""

from collections.abc import Iterable, Mapping

import numpy as np

from swarmsift.spaces.candidate import Candidate
from swarmsift.spaces.parameters import Parameter


class SearchSpace:
    """Masks over `features` within the size limits, crossed with `parameters`."""

    def __init__(
        self,
        features: Iterable[str],
        parameters: Mapping[str, Parameter] | None = None,
        *,
        keep: Iterable[str] = (),
        min_features: int = 1,
        max_features: int | None = None,
    ) -> None:
        self.features = tuple(features)
        self.parameters = dict(sorted((parameters or {}).items()))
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

    @property
    def n_features(self) -> int:
        return len(self.features)

    @property
    def n_genes(self) -> int:
        return len(self.parameters)

    def sample(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Random masks and genes. Every allowed size is equally likely, where coin flips give only one."""
        sizes = rng.integers(self.min_size, self.max_size, size=count, endpoint=True)
        masks = self._top(rng.random((count, self.n_features)), sizes)
        return masks, rng.random((count, self.n_genes))

    def repair(self, masks: np.ndarray, preference: np.ndarray) -> np.ndarray:
        """The nearest allowed masks. `preference`, in [0, 1], says which features join first and go last."""
        masks = masks | self.kept
        sizes = masks.sum(axis=1)
        allowed = sizes.clip(self.min_size, self.max_size)
        broken = sizes != allowed
        if broken.any():
            masks[broken] = self._top(2 * masks[broken] + preference[broken], allowed[broken])
        return masks

    def decode(self, mask: np.ndarray, genes: np.ndarray) -> Candidate:
        pairs = zip(self.parameters.items(), genes.tolist(), strict=True)
        return Candidate.of(mask, {name: parameter.decode(gene) for (name, parameter), gene in pairs})

    def encode(self, candidate: Candidate) -> tuple[np.ndarray, np.ndarray]:
        params = candidate.params
        genes = [parameter.encode(params[name]) for name, parameter in self.parameters.items()]
        return candidate.mask(self.n_features), np.array(genes)

    def _top(self, priority: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        order = np.argsort(np.where(self.kept, -np.inf, -priority), axis=1, kind="stable")
        masks = np.empty(order.shape, dtype=bool)
        np.put_along_axis(masks, order, np.arange(self.n_features) < sizes[:, None], axis=1)
        return masks
