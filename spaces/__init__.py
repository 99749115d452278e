"""What may be tried: features, their limits and costs, and parameter ranges."""

from swarmsift.spaces.candidate import Candidate, Rule, Scored
from swarmsift.spaces.costs import Costs
from swarmsift.spaces.families import MODEL, Family, model_of, own_params, qualified, stated_params
from swarmsift.spaces.parameters import Choice, Parameter, Quantiles, Range, Value
from swarmsift.spaces.space import SearchSpace

__all__ = [
    "MODEL",
    "Candidate",
    "Choice",
    "Costs",
    "Family",
    "Parameter",
    "Quantiles",
    "Range",
    "Rule",
    "Scored",
    "SearchSpace",
    "Value",
    "model_of",
    "own_params",
    "qualified",
    "stated_params",
]
