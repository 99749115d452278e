"""A search over several model families. The family is one more parameter, and the others exist only for some."""

from collections.abc import Mapping
from typing import NamedTuple

from swarmsift.spaces.parameters import Value

# The parameter that names a candidate's family.
MODEL = "model"


class Family(NamedTuple):
    """A model, or an average of several."""

    members: tuple[str, ...]  # The models whose parameters it has.
    # How much harder it is to explain and to serve than a linear model, from 0 to 1.
    complexity: float = 0.0


def qualified(model: str, parameter: str) -> str:
    """A parameter's name in a search over several families, such as svm.C."""
    return f"{model}.{parameter}"


def model_of(qualified_name: str) -> str:
    return qualified_name.partition(".")[0]


def own_params(model: str, params: Mapping[str, Value]) -> dict[str, Value]:
    """One model's parameters, under its own names for them."""
    prefix = qualified(model, "")
    return {name.removeprefix(prefix): value for name, value in params.items() if name.startswith(prefix)}


def stated_params(params: Mapping[str, Value]) -> dict[str, Value]:
    """A candidate's parameters without its family. Only an average's keep their models' names."""
    return own_params(params[MODEL], params) or {name: value for name, value in params.items() if name != MODEL}
