"""What may be tried: features, their limits, and parameter ranges."""

from swarmsift.spaces.candidate import Candidate
from swarmsift.spaces.parameters import Choice, Parameter, Range, Value
from swarmsift.spaces.space import SearchSpace

__all__ = ["Candidate", "Choice", "Parameter", "Range", "SearchSpace", "Value"]
