"""Python objects among the settings: an estimator, a scorer, a distribution, a parameter's value.

A study stores only a label for each, so opening one never runs code. To resume, the caller gives them again.
"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from swarmsift.errors import InputError
from swarmsift.settings import RangeSetting, Settings
from swarmsift.settings.params import flat_params
from swarmsift.spaces import Choice, Range
from swarmsift.trainables.metrics import OBJECT_PREFIX

KEYS = ("model", "metric", "params")
END_MARGIN = 1e-4
NONE = "None"  # TOML has no null.


class PythonObjects(dict[str, Any]):
    """By label."""

    def check_complete(self, settings: Settings) -> None:
        values = [one for given in settings.params.values() for one in (given if isinstance(given, list) else [given])]
        for label in filter(is_label, [settings.model, settings.metric, *values]):
            if label not in self:
                described = str(label).removeprefix(OBJECT_PREFIX)
                raise InputError(
                    f"This study needs the Python object {described}, which is never stored. "
                    "Give it from Python, as in swarmsift.resume(FOLDER, model=..., metric=..., params=...)."
                )

    def labelled(self, options: dict[str, Any]) -> dict[str, Any]:
        """The options as plain data. The objects that were taken out are kept here."""
        model = options.get("model")
        if isinstance(model, list | tuple) and all(isinstance(name, str) for name in model):
            options = options | {"model": ",".join(model)}
        plain = {key: self._value(options[key]) for key in ("model", "metric") if options.get(key) is not None}
        params = options.get("params")
        if isinstance(params, Mapping):
            params = flat_params(params, options.get("model"))
            plain["params"] = {name: self._parameter(params[name]) for name in sorted(params)}
        return options | plain

    def _parameter(self, given: Any) -> Any:
        if isinstance(given, Range):
            return range_setting(given)
        if isinstance(given, Mapping) and any(key in RangeSetting.model_fields for key in given):
            return dict(given)
        if isinstance(given, Choice | Sequence | np.ndarray) and not isinstance(given, str):
            return [self._value(value) for value in (given.values if isinstance(given, Choice) else given)]
        kind = getattr(getattr(given, "dist", None), "name", None)
        if kind in ("uniform", "loguniform", "reciprocal", "randint"):
            low, high = map(float, given.support())
            if kind == "uniform":  # It never draws its ends, and an estimator often refuses 0 or 1.
                low, high = low + (high - low) * END_MARGIN, high - (high - low) * END_MARGIN
            return {"low": low, "high": high, "log": kind in ("loguniform", "reciprocal"), "integer": kind == "randint"}
        return self._value(given)

    def _value(self, value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
            return NONE if value is None else value
        label = OBJECT_PREFIX + _describe(value)
        while self.setdefault(label, value) is not value:
            label += "'"
        return label


def range_setting(span: Range) -> dict[str, Any]:
    setting = {"low": span.low, "high": span.high, "log": span.log, "integer": span.integer}
    return setting | {"per_feature": True} if span.per_feature else setting


def is_label(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(OBJECT_PREFIX)


def _describe(value: Any) -> str:
    """The same in another process."""
    if hasattr(value, "dist"):
        return f"{value.dist.name}{(*value.args, *value.kwds.items())}"
    return " ".join(re.sub(r" at 0x[0-9a-f]+", "", getattr(value, "__name__", None) or repr(value)).split())
