"""What may be tried: features, their limits and costs, and parameter ranges."""

from swarmsift.spaces.candidate import Candidate, Rule, Scored
from swarmsift.spaces.costs import Costs
from swarmsift.spaces.parameters import Choice, Parameter, Quantiles, Range, Value
from swarmsift.spaces.space import SearchSpace

__all__ = ["Candidate", "Choice", "Costs", "Parameter", "Quantiles", "Range", "Rule", "Scored", "SearchSpace", "Value"]
