"""The settings that name model families, and the ranges that are one family's own."""

from collections.abc import Mapping
from typing import Any

from swarmsift.spaces import model_of, qualified
from swarmsift.trainables.families import AUTO, AVERAGE, AVERAGED
from swarmsift.trainables.metrics import OBJECT_PREFIX
from swarmsift.trainables.models import CLASSIFIERS, REGRESSORS


def family_names(model: str) -> list[str]:
    """What --model lists. Ours are spelt alike, and an estimator's class keeps its spelling."""
    if model.startswith(OBJECT_PREFIX):
        return [model]
    ours = {AUTO, AVERAGE, *CLASSIFIERS, *REGRESSORS}
    names = [name.strip() for name in model.split(",") if name.strip()]
    plain = [name.lower().replace("_", "-") for name in names]
    return list(dict.fromkeys(alike if alike in ours else name for name, alike in zip(names, plain, strict=True)))


def has_families(model: str) -> bool:
    """Whether the candidates of a search for this --model name their family."""
    names = family_names(model)
    return len(names) > 1 or AUTO in names or AVERAGE in names


def flat_params(params: Mapping[str, Any], model: Any) -> dict[str, Any]:
    """With `{"svm": {"C": ...}}` as `{"svm.C": ...}`."""
    families = {*CLASSIFIERS, *REGRESSORS, *(family_names(model) if isinstance(model, str) else ())}
    flat: dict[str, Any] = {}
    for name, value in params.items():
        if name in families and isinstance(value, Mapping):
            flat |= {qualified(name, own): span for own, span in value.items()}
        else:
            flat[name] = value
    return flat


def params_for(model: str, params: dict[str, Any], keep_shared: bool) -> dict[str, Any]:
    """What is left of a study file's flat params when another model is asked for.

    With `keep_shared`, that includes those that name no family, if the new model searches them too.
    """
    names = set(family_names(model))
    if names & {AUTO, AVERAGE}:
        names |= AVERAGED
    models = [registry[name] for registry in (CLASSIFIERS, REGRESSORS) for name in names if name in registry]
    shared = {name for one in models for name in one.parameters(1, 1)} if keep_shared else set()
    return {name: value for name, value in params.items() if name in shared or model_of(name) in names}
