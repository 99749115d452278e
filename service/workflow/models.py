"""From --model and the params to the models that are searched, and their ranges."""

from typing import Any, NamedTuple

import numpy as np

from swarmsift.errors import InputError, listing, suggest
from swarmsift.settings import Settings
from swarmsift.settings.objects import PythonObjects
from swarmsift.settings.params import family_names, flat_params
from swarmsift.spaces import Family, Parameter, model_of, qualified
from swarmsift.trainables.families import AUTO, AVERAGE, auto_families, describe_families, member_names
from swarmsift.trainables.metrics import OBJECT_PREFIX, Metric
from swarmsift.trainables.models import Model
from swarmsift.trainables.target import Classes, Target
from swarmsift.workflow.lookup import find_model, find_searcher
from swarmsift.workflow.ranges import as_settings, with_ranges


class SearchedModels(NamedTuple):
    models: dict[str, Model]
    families: dict[str, Family]  # Empty where one model is searched alone.
    parameters: dict[str, Parameter]
    spelt_out: dict[str, Any]  # The settings that give these again, whatever a later release's defaults are.


def find_models(
    settings: Settings,
    n_features: int,
    target: Target,
    metric: Metric,
    objects: PythonObjects,
    classes: np.ndarray | None,
    is_raced: bool = False,
) -> SearchedModels:
    named = family_names(settings.model)
    families = describe_families(settings.families or _expand(named, settings, target, metric), target)
    if AVERAGE in families and _needs_one_estimator(metric, settings, target):
        raise InputError(f"The metric {metric.name} needs one estimator, which an average is not. Name other models.")
    members = dict.fromkeys(member for family in families.values() for member in family.members)
    models = {name: find_model(name, target, objects, classes) for name in members}
    if target.weights is not None:
        _refuse_unweighted(models, "--duration" if settings.duration else "--weights")
    flat = flat_params(settings.params, settings.model)
    if AUTO in named and "svm" not in models:
        _refuse_svm_params(flat, models)
    given = _share_out(flat, models)
    is_alone = len(families) == len(models) == 1

    parameters: dict[str, Parameter] = {}
    params: dict[str, Any] = {}
    for name, model in models.items():
        defaults = _default_ranges(model, settings, n_features, target)
        if is_raced:
            defaults |= model.for_long_table(len(target))
        models[name], own = with_ranges(name, model, defaults, given[name], settings, n_features, objects)
        prefix = "" if is_alone else qualified(name, "")
        parameters |= {prefix + key: value for key, value in own.items()}
        params |= {prefix + key: value for key, value in as_settings(own, given[name]).items()}
    spelt_out = {"model": ",".join(named), "params": params, "families": list(families) if AUTO in named else []}
    return SearchedModels(models, {} if is_alone else families, parameters, spelt_out)


def _expand(named: list[str], settings: Settings, target: Target, metric: Metric) -> list[str]:
    """With the families that `auto` stands for, as far as the metric can judge them, in one order."""
    if not named:
        raise InputError("--model names no model. Leave it out, or give one such as auto or svm.")
    automatic = auto_families(target)
    if _needs_one_estimator(metric, settings, target):
        unfit = {AVERAGE, "svm"} if metric.needs == "probabilities" else {AVERAGE}
        automatic = [name for name in automatic if name not in unfit]
    chosen = {family for name in named for family in (automatic if name == AUTO else [name])}
    usual = [name for name in [*member_names(target), AVERAGE] if name in chosen]
    return usual + sorted(chosen.difference(usual), key=lambda name: (name.lower(), name))


def _refuse_unweighted(models: dict[str, Model], option: str) -> None:
    """All of `auto` take weights."""
    for name, model in models.items():
        if not model.takes_weights:
            raise InputError(
                f"{option} gives the rows weights, and the model {name.removeprefix(OBJECT_PREFIX)} cannot be fitted "
                "with any. Use auto, or another model."
            )


def _needs_one_estimator(metric: Metric, settings: Settings, target: Target) -> bool:
    is_uncalibrated = settings.calibrate == "winner" and isinstance(target, Classes)
    return metric.needs_estimator or (metric.needs == "probabilities" and is_uncalibrated)


def _default_ranges(model: Model, settings: Settings, n_features: int, target: Target) -> dict[str, Parameter]:
    ranges = model.parameters(n_features, min(settings.max_features or n_features, n_features))
    if find_searcher(settings.searcher).knows_sizes:
        ranges |= model.per_feature_ranges
    return ranges | model.fixed_for(target)


def _refuse_svm_params(params: dict[str, Any], models: dict[str, Model]) -> None:
    own = [key for key in params if model_of(key) == "svm"]
    if "gamma" in params and not any("gamma" in model.settable() for model in models.values()):
        own.append("gamma")
    if own:
        raise InputError(
            f"params.{own[0]} is for the SVM, which auto leaves out for a table this long or for this metric. "
            "Remove it, or say --model auto,svm."
        )


def _share_out(params: dict[str, Any], models: dict[str, Model]) -> dict[str, dict[str, Any]]:
    """By model. A parameter that names no model goes to each that has it, unless that one has its own."""
    shared: dict[str, dict[str, Any]] = {name: {} for name in models}
    own: dict[str, dict[str, Any]] = {name: {} for name in models}
    for key, value in params.items():
        if "." in key:
            owner, _, name = key.partition(".")
            if owner not in models:
                raise InputError(f"params.{key}: {owner!r} is not among the models. {suggest(owner, models)}")
            own[owner][name] = value
            continue
        for owner in _owners(key, models):
            shared[owner][key] = value
    return {name: shared[name] | own[name] for name in models}


def _owners(parameter: str, models: dict[str, Model]) -> list[str]:
    if len(models) == 1:
        return list(models)  # Its ranges refuse what it does not have.
    settable = {name: model.settable() for name, model in models.items()}
    owners = [name for name in models if parameter in settable[name]]
    if not owners:
        known = [*(name for names in settable.values() for name in names), *models]
        raise InputError(f"None of {listing(list(models))} has a parameter {parameter!r}. {suggest(parameter, known)}")
    return owners
