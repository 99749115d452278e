"""Parameter ranges. An algorithm sees each as one gene in [0, 1]."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

Value = Any

# Enough for any model, short enough to read, and blind to last-bit differences between processors.
SIGNIFICANT_DIGITS = 4
TAIL = 1e-3  # Keeps an unbounded distribution finite.


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, both included.

    `typical` is a value that suits most tables, and `flexible` holds others for tables with an intricate pattern and
    little noise. All parameters' first such values go together, and so do their second ones. `per_feature` divides
    these and both ends by the subset's size, and `typical_per_feature` divides `typical` alone. With `staged`, a fit
    at one value also gives the fits at all lower ones. The best value grows with the rows to the power `growth`.
    """

    low: float
    high: float
    log: bool = False
    integer: bool = False
    typical: float | None = None
    flexible: tuple[float, ...] = ()
    per_feature: bool = False
    typical_per_feature: bool = False
    staged: bool = False
    growth: float = 0.0

    def __post_init__(self) -> None:
        if not (math.isfinite(self.low) and math.isfinite(self.high) and self.low <= self.high):
            raise ValueError(f"a range needs finite ends with low <= high, not {self.low} and {self.high}")
        if self.log and self.low <= 0:
            raise ValueError(f"a log range must start above 0, not at {self.low}")

    def decode(self, gene: float) -> float:
        low, high = self._ends
        value = low + gene * (high - low)
        if self.log:
            value = math.exp(value)
        if self.integer:
            return int(min(max(round(value), self.low), self.high))
        return float(min(max(round(value, self._decimals(value)), self.low), self.high))

    def encode(self, value: float) -> float:
        low, high = self._ends
        position = math.log(value) if self.log else value
        return (position - low) / (high - low) if high > low else 0.5

    def typical_gene(self, size: int) -> float:
        if self.typical is None:
            return 0.5
        typical = self.typical / size if self.typical_per_feature else self.typical
        return self.encode(min(max(typical, self.low), self.high))

    def for_sample(self, value: float, share: float) -> float:
        """What suits this share of the rows, where `value` suits them all."""
        return self.decode(self.encode(value * share**self.growth)) if self.growth else value

    def flexible_shifts(self) -> list[float]:
        """How far each flexible value's gene lies from the typical one's."""
        return [self.encode(min(max(value, self.low), self.high)) - self.typical_gene(1) for value in self.flexible]

    @cached_property
    def _ends(self) -> tuple[float, float]:
        # Half a step at each end gives the first and last integers their full share.
        margin = 0.5 if self.integer else 0.0
        low, high = self.low - margin, self.high + margin
        return (math.log(low), math.log(high)) if self.log else (low, high)

    def _decimals(self, value: float) -> int:
        scale = min(abs(value), self.high - self.low) or 1.0
        return SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(scale))


@dataclass(frozen=True)
class Choice:
    """One of a few values. A single value fixes the parameter."""

    values: tuple[Value, ...]

    def __post_init__(self) -> None:
        if not self.values:
            raise ValueError("a choice needs at least one value")

    def decode(self, gene: float) -> Value:
        return self.values[min(int(gene * len(self.values)), len(self.values) - 1)]

    def encode(self, value: Value) -> float:
        return (self.values.index(value) + 0.5) / len(self.values)


@dataclass(frozen=True)
class Quantiles:
    """A frozen SciPy distribution. The gene is the quantile."""

    distribution: Any

    def decode(self, gene: float) -> float:
        value = float(self.distribution.ppf(min(max(gene, TAIL), 1 - TAIL)))
        return int(value) if hasattr(self.distribution, "pmf") else float(f"{value:.{SIGNIFICANT_DIGITS}g}")

    def encode(self, value: float) -> float:
        return float(self.distribution.cdf(value))


Parameter = Range | Choice | Quantiles


def for_size(parameter: Parameter, size: int) -> Parameter:
    """As it is for a subset of this size. A gene keeps its place between the ends."""
    return _divided(parameter, size) if isinstance(parameter, Range) and parameter.per_feature else parameter


@lru_cache(maxsize=4096)
def _divided(span: Range, size: int) -> Range:
    low, high = (float(f"{end / size:.{SIGNIFICANT_DIGITS}g}") for end in (span.low, span.high))
    return replace(span, low=low, high=high, per_feature=False)
