"""A model's parameter ranges: from the settings, and back to the resolved ones that a study stores."""

import math
from dataclasses import replace
from typing import Any

from swarmsift.errors import InputError, suggest
from swarmsift.sections import validated
from swarmsift.settings import RangeSetting, Settings
from swarmsift.settings.objects import NONE, PythonObjects, is_label, range_setting
from swarmsift.spaces import Choice, Parameter, Quantiles, Range
from swarmsift.trainables.models import Model
from swarmsift.trainables.models.custom import CustomModel, CustomOnKernel

CLASS_WEIGHTS = {"balanced": ["balanced"], "search": [NONE, "balanced"]}


def with_ranges(
    name: str,
    model: Model,
    defaults: dict[str, Parameter],
    given: dict[str, Any],
    settings: Settings,
    n_features: int,
    objects: PythonObjects,
) -> tuple[Model, dict[str, Parameter]]:
    """The model at its fastest, and the parameters to search."""
    largest = min(settings.max_features or n_features, n_features)
    plain_ranges = model.parameters(n_features, largest)
    parameters = dict(defaults)
    if settings.task == "regression" and "class_weight" in given:
        raise InputError("params.class_weight needs classes, and the target is a quantity. See --task.")
    for key, value in (_class_weight(name, model, settings) | given).items():
        if key not in defaults and key not in (settable := model.settable()):
            raise InputError(f"The {name} model has no parameter {key!r}. {suggest(key, settable)}")
        is_per_feature = isinstance(value, dict) and value.get("per_feature") and key in model.per_feature_ranges
        like = model.per_feature_ranges[key] if is_per_feature else plain_ranges.get(key)
        is_default = key in defaults and value == _setting(defaults[key])
        if not is_default:
            parameters[key] = _parameter(key, value, like or _like_own_value(model, key), objects)
            _check(model, key, parameters[key])
    if isinstance(model, CustomModel):
        model = model.fastest(parameters)
    if isinstance(model, CustomOnKernel):
        for key, usual in model.kernel.parameters(n_features, largest).items():
            if isinstance(own := parameters.get(key), Range) and isinstance(usual, Range):
                parameters[key] = replace(own, typical=usual.typical, typical_per_feature=usual.typical_per_feature)
    return model, parameters


def _class_weight(name: str, model: Model, settings: Settings) -> dict[str, Any]:
    if settings.class_weight == "auto" and model.needs_balance:
        return {"class_weight": CLASS_WEIGHTS["balanced"]}
    if settings.class_weight not in CLASS_WEIGHTS:
        return {}
    if settings.task == "regression" or "class_weight" not in model.settable():
        raise InputError(f"--class-weight needs classes and a model that weighs rows: {name} does not.")
    return {"class_weight": CLASS_WEIGHTS[settings.class_weight]}


def as_settings(parameters: dict[str, Parameter], given: dict[str, Any]) -> dict[str, Any]:
    """--class-weight stays a setting of its own, so that it can be overridden."""
    named = {name: one for name, one in parameters.items() if name != "class_weight" or name in given}
    return {name: given[name] if isinstance(one, Quantiles) else _setting(one) for name, one in named.items()}


def _like_own_value(model: Model, name: str) -> Range:
    if name == "class_weight":
        return Range(0, 0)
    own = model.estimator({}, 10**6, 0).get_params().get(name)
    return Range(0, 0, integer=own is None or type(own) is int)


def _parameter(name: str, given: Any, default: Parameter, objects: PythonObjects) -> Parameter:
    """A table is a range, a list a choice, and a single value is fixed."""
    like = default if isinstance(default, Range) else Range(0, 0)
    try:
        if isinstance(given, dict):
            ends = validated(RangeSetting, {"log": like.log} | given, f"params.{name}.")
            integer = given.get("integer", like.integer and ends.low.is_integer() and ends.high.is_integer())
            low, high = (math.ceil(ends.low), math.floor(ends.high)) if integer else (ends.low, ends.high)
            log = ends.log and (low > 0 or "log" in given)
            if ends.per_feature and integer:
                raise ValueError("a range of whole numbers cannot be divided by the subset's size")
            return replace(like, low=low, high=high, log=log, integer=integer, per_feature=ends.per_feature)
        if is_label(given) and hasattr(objects[given], "ppf"):
            return Quantiles(objects[given])
        return Choice(tuple(_value(value) for value in (given if isinstance(given, list) else [given])))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"Bad value for 'params.{name}': {error}.") from None


def _value(value: Any) -> Any:
    if not isinstance(value, str | int | float) or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError(f"{value!r} is neither a finite number nor a word")
    return None if value == NONE else value


def _check(model: Model, name: str, parameter: Parameter) -> None:
    """Each choice, or both ends."""
    values = parameter.values if isinstance(parameter, Choice) else map(parameter.decode, (0, 1))
    for value in values:
        try:
            model.check(name, value)
        except (ValueError, TypeError) as error:
            raise InputError(f"Bad value for 'params.{name}': {error}") from None


def _setting(parameter: Parameter) -> Any:
    if isinstance(parameter, Choice):
        return [NONE if value is None else value for value in parameter.values]
    assert isinstance(parameter, Range)
    return range_setting(parameter)
