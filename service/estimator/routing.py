"""Who gets each argument of `fit` and `score`, with scikit-learn's metadata routing on or off."""

import warnings
from inspect import signature
from typing import Any, NamedTuple

from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRequest, MetadataRouter, MethodMapping, process_routing

from swarmsift.trainables.models.sample_weight import SAMPLE_WEIGHT


class Arguments(NamedTuple):
    fit: dict[str, Any]
    split: dict[str, Any]
    score: dict[str, dict[str, Any]]  # By the scorer's name.


def is_routing() -> bool:
    return get_config()["enable_metadata_routing"]


def router_of(search: Any, scorers: dict[str, Any]) -> MetadataRouter:
    """As that of scikit-learn's searches, but the search itself takes the groups."""
    router = MetadataRouter(owner=search).add_self_request(search)
    router.add(estimator=search.estimator, method_mapping=MethodMapping().add(caller="fit", callee="fit"))
    router.add(splitter=search.cv, method_mapping=MethodMapping().add(caller="fit", callee="split"))
    scoring = MethodMapping().add(caller="fit", callee="score").add(caller="score", callee="score")
    return router.add(method_mapping=scoring, **{_route_of(name): scorer for name, scorer in scorers.items()})


def built_in_request(search: Any) -> MetadataRequest:
    """With our own models, the search takes the groups and the weights for all its parts."""
    request = MetadataRequest(owner=search)
    request.fit.add_request(param="groups", alias=True)
    for method in (request.fit, request.score):
        method.add_request(param=SAMPLE_WEIGHT, alias=True)
    return request


def route_fit(search: Any, scorers: dict[str, Any], groups: Any, params: dict[str, Any]) -> Arguments:
    if is_routing():
        routed = process_routing(search, "fit", **params, **({} if groups is None else {"groups": groups}))
        score = {name: _given(routed[_route_of(name)]["score"]) for name in scorers}
        return Arguments(_given(routed["estimator"]["fit"]), {"groups": groups, **routed["splitter"]["split"]}, score)
    weights = _given({SAMPLE_WEIGHT: params.get(SAMPLE_WEIGHT)})
    score = {name: weights if weights and _takes_weights(scorer) else {} for name, scorer in scorers.items()}
    return Arguments(_given(params), {"groups": groups}, score)


def route_score(search: Any, name: str, params: dict[str, Any]) -> dict[str, Any]:
    """The arguments for one scorer."""
    if is_routing():
        return dict(process_routing(search, "score", **params)[_route_of(name)]["score"])
    if others := sorted(params.keys() - {SAMPLE_WEIGHT}):
        raise ValueError(f"Passing {others} to score is only supported if enable_metadata_routing=True.")
    return _given(params)


def built_in_weights(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if others := sorted(params.keys() - {SAMPLE_WEIGHT}):
        raise TypeError(f"Without an estimator, {method} has no use for {others}. It takes sample_weight.")
    return _given(params)


def _route_of(scorer_name: str) -> str:
    return f"scorer {scorer_name}"


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    """Without a `sample_weight` of None, which not every estimator or scorer takes."""
    return {name: value for name, value in arguments.items() if name != SAMPLE_WEIGHT or value is not None}


def _takes_weights(scorer: Any) -> bool:
    """It warns if not. scikit-learn's own scorers all have the argument, whatever their function takes."""
    is_stock = hasattr(scorer, "_accept_sample_weight")
    takes = scorer._accept_sample_weight() if is_stock else SAMPLE_WEIGHT in signature(scorer).parameters
    if not takes:
        warnings.warn(
            f"The scoring {scorer} does not support sample_weight, so it counts all rows alike.", stacklevel=2
        )
    return takes
