"""One point of a search: a feature subset and the model's parameters."""

from typing import NamedTuple

import numpy as np

from swarmsift.spaces.parameters import Value


class Rule(NamedTuple):
    """Picks features from training rows, anew in each fold. `level` is a size or a penalty's strength."""

    name: str
    level: float = 0

    def __str__(self) -> str:
        return f"{self.name} {self.level:g}" if self.level else self.name


class Candidate(NamedTuple):
    """Hashable and small, since it keys the duplicate cache and travels to workers.

    A rule is proposed with no `bits`. Once it is scored, they hold what it picks from all of the search's rows.
    """

    bits: bytes
    settings: tuple[tuple[str, Value], ...]
    rule: Rule | None = None
    # Which split into folds scores it: 0 is the study's own, and the others are reshuffles or samples of it.
    partition: int = 0

    @classmethod
    def of(cls, mask: np.ndarray, params: dict[str, Value]) -> "Candidate":
        return cls(np.packbits(mask).tobytes(), tuple(sorted(params.items())))

    @classmethod
    def by_rule(cls, rule: Rule, params: dict[str, Value], partition: int = 0) -> "Candidate":
        return cls(b"", tuple(sorted(params.items())), rule, partition)

    def resolved(self, bits: bytes) -> "Candidate":
        return self._replace(bits=bits) if self.rule else self

    def with_setting(self, name: str, value: Value) -> "Candidate":
        return self._replace(settings=tuple((self.params | {name: value}).items()))

    @property
    def proposal(self) -> "Candidate":
        return self.resolved(b"")

    @property
    def params(self) -> dict[str, Value]:
        return dict(self.settings)

    @property
    def size(self) -> int:
        return int.from_bytes(self.bits).bit_count()

    def mask(self, n_features: int) -> np.ndarray:
        return np.unpackbits(np.frombuffer(self.bits or b"\0", np.uint8), count=n_features).view(bool)

    def feature_names(self, features: tuple[str, ...]) -> list[str]:
        """Those of the chosen features, from those of all."""
        return [features[index] for index in np.flatnonzero(self.mask(len(features))).tolist()]


class Scored(NamedTuple):
    """A resolved candidate, and its mean score over the folds. A failure has NaN."""

    candidate: Candidate
    score: float
