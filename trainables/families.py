"""Which families a search chooses among, and the models that make up a candidate."""

from collections.abc import Mapping
from typing import NamedTuple

from swarmsift.spaces import Family, own_params
from swarmsift.trainables.models import Model, models_for
from swarmsift.trainables.models.model import Params
from swarmsift.trainables.target import Classes, Target

AUTO, AVERAGE = "auto", "average"
AVERAGED = {"logistic", "ridge", "svm", "lightgbm"}  # For either kind of target.
# An SVM's time grows with the square of the rows, and on a longer table trees do as well.
MAX_SVM_ROWS = 5000
# With more classes, an average costs a second set of trees for each of them, and does no better than its best member.
MANY_CLASSES = 30


class Member(NamedTuple):
    """A model within a candidate, with its parameters under their own names."""

    name: str
    model: Model
    params: Params
    weight: float = 1.0


def member_names(target: Target) -> list[str]:
    """The models that an average can hold."""
    return list(_weights(target))


def auto_families(target: Target) -> list[str]:
    names = [name for name in member_names(target) if name != "svm" or len(target) <= MAX_SVM_ROWS]
    return names if has_many_classes(target) else [*names, AVERAGE]


def has_many_classes(target: Target) -> bool:
    return target.score_columns > MANY_CLASSES


def describe_families(names: list[str], target: Target) -> dict[str, Family]:
    """An average is of those of its three members that are named too, or of all three if that leaves under two."""
    named_too = [name for name in member_names(target) if name in names]
    average = Family(tuple(named_too if len(named_too) > 1 else member_names(target)), complexity=1.0)
    built_in = models_for(target)
    return {
        name: average if name == AVERAGE else Family((name,), built_in.get(name, Model).complexity) for name in names
    }


def members_of(family: Family, params: Params, models: Mapping[str, Model], target: Target) -> list[Member]:
    """`params` are a candidate's, each under its model's name."""
    weights = dict.fromkeys(family.members, 1.0)
    if len(weights) > 1:
        scale = sum(_weights(target).values()) / sum(_weights(target)[name] for name in weights)
        weights = {name: scale * _weights(target)[name] for name in weights}
    return [Member(name, models[name], own_params(name, params), weight) for name, weight in weights.items()]


def _weights(target: Target) -> dict[str, float]:
    """The weight of each member's scores in an average.

    Two of the classifiers give log-odds. An SVM's margin is on about half of that scale, and its votes on the same.
    """
    if not isinstance(target, Classes):
        return {"ridge": 1 / 3, "svm": 1 / 3, "lightgbm": 1 / 3}
    return {"logistic": 0.3, "svm": 0.5 if target.is_binary else 0.25, "lightgbm": 0.4}
