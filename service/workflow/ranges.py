"""A model's parameter ranges: from the settings, and back to the resolved ones that a study stores."""

import math
from dataclasses import asdict, replace
from typing import Any

from swarmsift.errors import InputError, suggest
from swarmsift.sections import validated
from swarmsift.settings import RangeSetting, Settings
from swarmsift.settings.objects import NONE, PythonObjects, is_label
from swarmsift.spaces import Choice, Parameter, Quantiles, Range
from swarmsift.trainables.models import Model
from swarmsift.trainables.models.custom import CustomModel, CustomOnKernel

CLASS_WEIGHTS = {"balanced": ["balanced"], "search": [NONE, "balanced"]}


def with_ranges(model: Model, settings: Settings, n_features: int, objects: PythonObjects) -> tuple[Model, dict]:
    """The model at its fastest, and the parameters to search."""
    largest = min(settings.max_features or n_features, n_features)
    defaults, given = model.parameters(n_features, largest), settings.params
    if settings.class_weight in CLASS_WEIGHTS:
        if settings.task == "regression" or "class_weight" not in model.settable():
            raise InputError(f"--class-weight needs classes and a model that weighs rows: {settings.model} does not.")
        given = {"class_weight": CLASS_WEIGHTS[settings.class_weight]} | given
    parameters = dict(defaults)
    for name, value in given.items():
        if name not in defaults and name not in model.settable():
            raise InputError(f"The {settings.model} model has no parameter {name!r}. {suggest(name, model.settable())}")
        parameters[name] = _parameter(name, value, defaults.get(name) or _like_own_value(model, name), objects)
        is_default = name in defaults and value == _setting(defaults[name])
        if not is_default:
            _check(model, name, parameters[name])
    if isinstance(model, CustomModel):
        model = model.fastest(parameters)
    if isinstance(model, CustomOnKernel):
        for name, usual in model.kernel.parameters(n_features, largest).items():
            own = parameters.get(name)
            if isinstance(own, Range) and isinstance(usual, Range):
                parameters[name] = replace(own, typical=usual.typical, per_feature=usual.per_feature)
    return model, parameters


def as_settings(parameters: dict[str, Parameter], given: dict[str, Any]) -> dict[str, Any]:
    """--class-weight stays a setting of its own, so that it can be overridden."""
    named = {name: one for name, one in parameters.items() if name != "class_weight" or name in given}
    return {name: given[name] if isinstance(one, Quantiles) else _setting(one) for name, one in named.items()}


def _like_own_value(model: Model, name: str) -> Range:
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
            return replace(like, low=low, high=high, log=ends.log and (low > 0 or "log" in given), integer=integer)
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
    """By the estimator's own constraints, on each choice or on both ends."""
    values = parameter.values if isinstance(parameter, Choice) else map(parameter.decode, (0, 1))
    for value in values:
        try:
            if name == "class_weight" and not isinstance(model, CustomModel):
                if value not in (None, "balanced"):
                    raise ValueError(f'{value!r} is neither "{NONE}" nor "balanced".')
                continue
            estimator = model.estimator({name: value}, 10**6, 0)
            for part in (estimator, *estimator.get_params().values()):
                if hasattr(part, "_parameter_constraints"):
                    part._validate_params()
        except (ValueError, TypeError) as error:
            raise InputError(f"Bad value for 'params.{name}': {error}") from None


def _setting(parameter: Parameter) -> Any:
    if isinstance(parameter, Choice):
        return [NONE if value is None else value for value in parameter.values]
    return {key: value for key, value in asdict(parameter).items() if key in RangeSetting.model_fields}
