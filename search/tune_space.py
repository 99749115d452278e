"""Reads the ranges of a Ray Tune `param_space`."""

from typing import Any

from ray.tune.search.sample import Categorical, Domain, Float, Integer, LogUniform, Quantized, Uniform
from ray.tune.search.variant_generator import assign_value, parse_spec_vars

from swarmsift.spaces import Choice, Parameter, Range, Value


class TuneSpace:
    """The searched entries of a `param_space`, at any depth. Tune fills in the constant ones itself."""

    def __init__(self, param_space: dict[str, Any]) -> None:
        _, domains, grids = parse_spec_vars(param_space)
        if grids:
            raise ValueError("tune.grid_search cannot be searched: use tune.choice")
        self._template = param_space
        self._domains = {"/".join(map(str, path)): (path, domain) for path, domain in domains}
        self.parameters = {name: _parameter(name, domain) for name, (_, domain) in self._domains.items()}

    def config(self, params: dict[str, Value]) -> dict[str, Any]:
        config = _copy_containers(self._template)
        for name, (path, domain) in self._domains.items():
            assign_value(config, path, _value(domain, params[name]))
        return config


def _parameter(name: str, domain: Domain) -> Parameter:
    if isinstance(domain, Categorical):
        return Choice(tuple(range(len(domain.categories))))
    sampler = domain.get_sampler()
    quantised = isinstance(sampler, Quantized)
    if quantised:
        sampler = sampler.get_sampler()
    if not (isinstance(domain, Float | Integer) and isinstance(sampler, Uniform | LogUniform)):
        raise ValueError(f"cannot search {name!r}: use a uniform, log-uniform, integer or choice range")
    integer = isinstance(domain, Integer)
    # Tune's integer ranges leave out their upper end, unless they are quantised.
    high = domain.upper - 1 if integer and not quantised else domain.upper
    return Range(domain.lower, high, log=isinstance(sampler, LogUniform), integer=integer)


def _value(domain: Domain, value: Value) -> Value:
    if isinstance(domain, Categorical):
        return domain.categories[value]
    sampler = domain.get_sampler()
    return domain.cast(round(value / sampler.q) * sampler.q) if isinstance(sampler, Quantized) else value


def _copy_containers(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _copy_containers(value) for key, value in node.items()}
    return [_copy_containers(value) for value in node] if isinstance(node, list) else node
