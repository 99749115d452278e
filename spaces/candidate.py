"""One point of a search: a feature subset and the model's parameters."""

from typing import NamedTuple

import numpy as np

from swarmsift.spaces.parameters import Value


class Candidate(NamedTuple):
    """Hashable and small, since it keys the duplicate cache and travels to workers."""

    bits: bytes
    settings: tuple[tuple[str, Value], ...]

    @classmethod
    def of(cls, mask: np.ndarray, params: dict[str, Value]) -> "Candidate":
        return cls(np.packbits(mask).tobytes(), tuple(sorted(params.items())))

    @property
    def params(self) -> dict[str, Value]:
        return dict(self.settings)

    @property
    def size(self) -> int:
        return int.from_bytes(self.bits).bit_count()

    def mask(self, n_features: int) -> np.ndarray:
        return np.unpackbits(np.frombuffer(self.bits, np.uint8), count=n_features).view(bool)

    def pick(self, features: tuple[str, ...]) -> list[str]:
        """The names of the chosen features."""
        return [features[index] for index in np.flatnonzero(self.mask(len(features))).tolist()]
