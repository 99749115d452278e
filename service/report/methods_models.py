"""The methods' sentences on the models that were tried, and on the one that was delivered."""

from typing import Any

from swarmsift.report import families as family_words
from swarmsift.report import words
from swarmsift.report.names import listed, short
from swarmsift.report.sources import MODELS, SHORT_NAMES
from swarmsift.report.words import joined, plain
from swarmsift.search import ALGORITHMS
from swarmsift.settings import Settings
from swarmsift.settings.params import family_names, has_families
from swarmsift.spaces import Family, own_params
from swarmsift.study.result import Result
from swarmsift.tables.dataset import Dataset
from swarmsift.trainables.families import AVERAGE, describe_families
from swarmsift.trainables.target import Target


def model(settings: Settings, dataset: Dataset) -> str:
    families = families_of(settings, dataset)
    if not has_families(settings.model):
        (name,) = families
        text = f"The model was {_model_name(name, settings)}{_settings(settings.params)}."
        if all(map(_is_fixed, settings.params.values())):
            return f"{text} Only the subset of columns was searched."
        return f"{text} The subset of columns was searched together with its settings."

    def with_ranges(name: str) -> str:
        return _model_name(name, settings) + _settings(own_params(name, settings.params))

    described = []
    for family in families.values():
        if len(family.members) == 1:
            described.append(with_ranges(family.members[0]))
            continue
        if all(name in families for name in family.members):
            averaged = joined([short_name(name) for name in family.members])
        else:
            averaged = f"its members ({'; '.join(map(with_ranges, family.members))})"
        described.append(f"an average, with fixed weights and on one subset, of the scores of {averaged}")
    if len(described) == 1:
        return f"The model was {described[0]}. The subset of columns was searched together with its settings."
    return (
        f"The model families were {'; '.join(described[:-1])}; and {described[-1]}. The family, the subset of columns "
        "and the settings were searched together, and the simpler family was preferred where scores were close."
    )


def calibration(result: Result, settings: Settings) -> str:
    if not result.classes:
        return ""
    fitted = "Probabilities came from a logistic regression on the model's scores for its validation rows (Platt, 1999)"
    if result.positive is None:
        if settings.calibrate == "each":
            fitted += ", with one slope for all classes"
        if result.equal_classes:
            fitted += ", with the classes weighted equally"
        return f"{fitted}, and the most probable class was predicted."
    if settings.min_sensitivity is not None:
        rule = f"the highest that these scores showed to keep an expected sensitivity of {settings.min_sensitivity:g}"
        rule += ", with any related rows counting as one"
    elif result.threshold_rule == "half":
        rule = "0.5, which favours accuracy"
    elif result.threshold_rule == "metric":
        rule = f"the one that gave the best {words.scale_of(result).title} on these rows"
    else:
        rule = "the one at which sensitivity and specificity on these rows were closest"
    return f"{fitted}. The decision threshold was {rule}."


def final_model(result: Result) -> str:
    text = f"The final model came from a search on the whole table and uses {words.chosen(result)}"
    own_settings = family_words.settings(result.model, result.params)
    if result.model == AVERAGE:
        text += f" in the average of {own_settings}"
    else:
        if family_words.was_chosen(result):
            text += f" in {short_name(result.model)}"
        if own_settings:
            text += f" ({own_settings})"
    if result.threshold is not None:
        text += f", with a threshold of {result.threshold:.3g}"
    if result.pick is not None:
        text += f". It was picked after the search, {words.as_picked(result)}"
        if not ALGORITHMS[result.searcher].maps_front:
            text += ", among the search's candidates and the top of a feature ranking at each size"
        if result.estimate and result.cost in (None, result.pick):
            text += "; the estimate is under the same limit"
        elif result.estimate:
            text += (
                f"; for the estimate, each outer search could spend up to the front's next step, {plain(result.pick)}"
            )
    if result.informative_gaps:
        text += f". Gaps in {listed(result.informative_gaps)} were associated with the target, and count in the model"
    return f"{text}."


def members(each_model: list[Settings], dataset: Dataset) -> list[str]:
    """The single models that were fitted."""
    families = [family for settings in each_model for family in families_of(settings, dataset).values()]
    return list(dict.fromkeys(name for family in families for name in family.members))


def families_of(settings: Settings, dataset: Dataset) -> dict[str, Family]:
    return describe_families(settings.families or family_names(settings.model), target_of(dataset))


def target_of(dataset: Dataset) -> Target:
    return Target.of(dataset.schema.task, dataset.labels)


def short_name(name: str) -> str:
    """For a model that the paragraph has described, or will."""
    return SHORT_NAMES.get(name) or MODELS.get(name, (short(plain(name), 300),))[0]


def _model_name(name: str, settings: Settings) -> str:
    classifier, regressor = MODELS.get(name, (short(plain(name), 300),) * 2)
    return regressor if settings.task == "regression" else classifier


def _is_fixed(setting: Any) -> bool:
    return isinstance(setting, list) and len(setting) == 1


def _settings(params: dict[str, Any]) -> str:
    """One model's, as a clause that follows its name."""
    logarithmic = [name for name, one in params.items() if isinstance(one, dict) and one["log"]]
    parts = [f"{name} {_range(one)}" for name, one in params.items() if name not in logarithmic]
    if logarithmic:
        ranges = joined([f"{name} {_range(params[name])}" for name in logarithmic])
        parts.insert(0, f"{ranges}, {'each ' if len(logarithmic) > 1 else ''}on a log scale")
    return f", with {', and '.join(parts)}" if parts else ""


def _range(setting: Any) -> str:
    if _is_fixed(setting):
        return f"= {plain(setting[0])}"
    if isinstance(setting, list):
        return f"among {listed([plain(value) for value in setting])}"
    if not isinstance(setting, dict):
        return f"drawn from {plain(setting)}"
    low, high = plain(setting["low"]), plain(setting["high"])
    return f"from {low}/k to {high}/k for k columns" if setting.get("per_feature") else f"from {low} to {high}"
