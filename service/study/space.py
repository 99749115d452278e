"""From settings to a search space, and back to the resolved settings that a study stores."""

from dataclasses import asdict
from typing import Any

from swarmsift.errors import InputError, suggest
from swarmsift.search import ALGORITHMS
from swarmsift.sections import validated
from swarmsift.settings import RangeSetting, Settings
from swarmsift.spaces import Choice, Parameter, Range, SearchSpace
from swarmsift.tables.dataset import Dataset
from swarmsift.trainables.models import MODELS


def build_space(settings: Settings, dataset: Dataset) -> SearchSpace:
    features = list(dataset.features.columns)
    largest = min(settings.max_features or len(features), len(features))
    parameters = MODELS[settings.model].parameters(len(features), largest)
    for name, given in settings.params.items():
        if name not in parameters:
            raise InputError(f"The {settings.model} model has no parameter {name!r}. {suggest(name, parameters)}")
        parameters[name] = _parameter(f"params.{name}", given, parameters[name])
    try:
        return SearchSpace(
            features,
            parameters,
            keep=dataset.schema.keep,
            min_features=settings.min_features,
            max_features=settings.max_features,
        )
    except ValueError as error:
        raise InputError(f"The limits conflict: {error}. See --min-features, --max-features and --keep.") from None


def resolve(settings: Settings, space: SearchSpace) -> Settings:
    """Spell out every default, so that a later release with other defaults resumes the same search."""
    constants = validated(ALGORITHMS[settings.searcher].constants_type, settings.constants, "constants.")
    params = {name: _setting(parameter) for name, parameter in space.parameters.items()}
    return settings.changed(params=params, constants=constants.model_dump())


def _parameter(key: str, given: Any, default: Parameter) -> Parameter:
    """A table is a range, a list a choice, and a single value is fixed."""
    integer = isinstance(default, Range) and default.integer
    if isinstance(given, dict):
        ends = validated(RangeSetting, {"log": isinstance(default, Range) and default.log} | given, f"{key}.")
        values = [ends.low, ends.high]
    else:
        values = list(given) if isinstance(given, list | tuple) else [given]
    for value in values:
        if type(value) not in (int, float) or not 0 < value < 1e30 or (integer and value % 1):
            raise InputError(f"Bad value for {key!r}: {value!r} is not a positive {'whole ' * integer}number.")
    values = [int(value) if integer else float(value) for value in values]
    try:
        return Range(values[0], values[1], ends.log, integer) if isinstance(given, dict) else Choice(tuple(values))
    except ValueError as error:
        raise InputError(f"Bad value for {key!r}: {error}.") from None


def _setting(parameter: Parameter) -> Any:
    if isinstance(parameter, Choice):
        return list(parameter.values)
    return {key: value for key, value in asdict(parameter).items() if key in RangeSetting.model_fields}
