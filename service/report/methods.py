"""A methods paragraph that is true of one study, with the works that it cites."""

import platform
from collections import defaultdict
from importlib.metadata import version
from typing import Any

import numpy as np

from swarmsift.report import families as family_words
from swarmsift.report import words
from swarmsift.report.evidence import read_budgets
from swarmsift.report.names import inline, listed, short
from swarmsift.report.part import FinishedStudy
from swarmsift.report.parts import parts_of
from swarmsift.report.sources import MODELS, RANKINGS, SEARCHERS, SHORT_NAMES
from swarmsift.report.words import count, joined, plain
from swarmsift.search import ALGORITHMS
from swarmsift.settings import Settings
from swarmsift.settings.objects import is_label
from swarmsift.settings.params import family_names, has_families
from swarmsift.spaces import Family, own_params
from swarmsift.study.references import BASELINE_BUDGET
from swarmsift.study.result import Result
from swarmsift.tables.dataset import Dataset
from swarmsift.tables.schema import Schema
from swarmsift.trainables.families import AVERAGE, describe_families
from swarmsift.trainables.metrics import describe
from swarmsift.trainables.models import models_for
from swarmsift.trainables.models.custom import CustomModel
from swarmsift.trainables.outliers import FENCE
from swarmsift.trainables.preparation import MANY_CATEGORIES, Preparation
from swarmsift.trainables.target import Target

ENCODINGS = {
    "one-hot": "one-hot encoded",
    "mixed": f"one-hot encoded (or, with over {MANY_CATEGORIES} values, replaced by cross-fitted target means)",
    "ordinal": "coded as integers",
    "native": "used as they were",
}
SCALERS = {
    "standard": "standardised",
    "normal-scores": "standardised (skewed ones as normal scores of their ranks)",
    "min-max": "scaled to the range 0 to 1",
    "none": "not scaled",
}
LIBRARIES = {"scikit-learn": " (Pedregosa et al., 2011)", "NumPy": "", "SciPy": "", "Numba": ""}


def of_study(study: FinishedStudy) -> str:
    result, settings, dataset = study.result, study.settings, study.dataset
    return _paragraph(
        _table(result),
        _preparation([settings], dataset),
        _model(settings, dataset),
        _searcher(settings),
        _ranking(settings) if settings.searcher == "sift" else "",
        _limits(settings),
        _scoring(result, settings),
        _splits(result, settings, dataset),
        _ending(result, settings, read_budgets(study.folder)),
        _calibration(result, settings),
        _estimate(result, settings),
        *(part.methods(study) for part in parts_of(study)),
        _final(result),
        _software([result.seed], result.version, [result.searcher], _members([settings], dataset)),
    )


def of_comparison(study: FinishedStudy, each_model: list[Settings], searchers: list[str], seeds: list[int]) -> str:
    """`study` is any one of its studies, and `each_model` has the settings of one study of each model."""
    result, settings, dataset = study.result, each_model[0], study.dataset
    described = "; ".join(f"{name}, {SEARCHERS.get(name, 'a searcher')}" for name in searchers)
    models = [_model(one, dataset) for one in each_model]
    baseline = f"the same {'choice of families' if len(_families(settings, dataset)) > 1 else 'model'}"
    if len(each_model) > 1:
        models = [f"For “{one.model}”, t{text.removeprefix('T')}" for one, text in zip(each_model, models, strict=True)]
        baseline = "each model"
    return _paragraph(
        _table(result),
        _preparation(each_model, dataset),
        *models,
        f"The searchers were: {described}." if len(searchers) > 1 else _searcher(settings),
        _ranking(settings) if "sift" in searchers else "",
        _limits(settings),
        _scoring(result, settings),
        _splits(result, settings, dataset),
        _patience(settings),
        _time_limit(settings),
        _calibration(result, settings),
        _nesting(settings),
        "Each outer search gave its best model within the size or cost of its study's final one, unless that scored "
        "higher than its own choice and that choice was not clearly better than chance.",
        f"Under each seed all studies had the same folds, as had a baseline of {baseline} on all columns with "
        f"the best of up to {BASELINE_BUDGET} settings. Differences were paired by fold, and the folds of all "
        "seeds were pooled. Approximate 95% intervals use the corrected resampled t (Nadeau and Bengio, 2003), "
        "with no adjustment for the number of comparisons.",
        *(part.methods(study) for part in parts_of(study) if part.in_comparisons),
        _software(seeds, result.version, searchers, _members(each_model, dataset)),
    )


def _table(result: Result) -> str:
    kind = count(len(result.classes), "class", "classes") if result.classes else "a quantity"
    if result.positive is not None:
        kind = f"positive class {inline(result.positive)}, {count(result.classes[result.positive], 'row')}"
    text = (
        f"We predicted {inline(result.target)} ({kind}) from a table of {count(result.rows, 'row')} and "
        f"{count(result.available_features, 'candidate column')}."
    )
    if result.leaks:
        text += f" Flagged as a possible leak of the target, and kept as a candidate: {listed(list(result.leaks))}."
    return text


def _preparation(each_model: list[Settings], dataset: Dataset) -> str:
    settings, by_steps = each_model[0], defaultdict(list)
    built_in, asked = models_for(_target(dataset)), Preparation(**settings.preparation)
    for name in _members(each_model, dataset):
        preparation = asked.completed_by(built_in.get(name, CustomModel).preparation)
        by_steps[joined(_steps(preparation, dataset.schema))].append(_short_name(name))
    if len(by_steps) == 1:
        (steps,) = by_steps
        text = f"{steps[0].upper()}{steps[1:]}, with each step fitted on training rows only."
    else:
        sentences = [f"For {joined(names)}, {steps}." for steps, names in by_steps.items()]
        text = _paragraph(*sentences, "Each step was fitted on training rows only.")
    if settings.zero_gaps:
        text = f"Zeros in {listed(settings.zero_gaps)} were treated as missing. {text}"
    if settings.outliers == "iqr":
        text += (
            f" Rows with a value more than {FENCE} interquartile ranges beyond the quartiles were left out of the "
            "search and of training"
        )
        text += ", but not out of the outer test folds." if settings.outer else "."
    return text


def _searcher(settings: Settings) -> str:
    searcher = SEARCHERS.get(settings.searcher, f"the {settings.searcher} searcher")
    text = f"The search used {searcher}."
    if settings.constants:
        text += f" Its constants were {words.assignments(settings.constants)}."
    return text


def _ranking(settings: Settings) -> str:
    return f"The columns were ranked {RANKINGS[settings.ranking]}."


def _target(dataset: Dataset) -> Target:
    return Target.of(dataset.schema.task, dataset.labels)


def _families(settings: Settings, dataset: Dataset) -> dict[str, Family]:
    return describe_families(settings.families or family_names(settings.model), _target(dataset))


def _members(each_model: list[Settings], dataset: Dataset) -> list[str]:
    """The single models that were fitted."""
    families = [family for settings in each_model for family in _families(settings, dataset).values()]
    return list(dict.fromkeys(name for family in families for name in family.members))


def _steps(preparation: Preparation, schema: Schema) -> list[str]:
    with_gaps = {column.kind for column in schema.columns if column.gaps and column.name not in preparation.impute_by}
    is_native = preparation.gaps == "native"
    steps = [
        f"gaps in {inline(name)} were filled with its mean among rows with the same {inline(by)}"
        for name, by in preparation.impute_by.items()
    ]
    if "number" in with_gaps:
        filling = "left missing" if is_native else f"replaced by the {preparation.imputer}"
        steps.append(f"missing numbers were {filling}")
    if "category" in with_gaps:
        left = is_native and preparation.encoding == "native"
        steps.append(f"missing categories were {'left missing' if left else 'replaced by the commonest'}")
    if with_gaps & {"number", "category"} and preparation.gaps == "mark":
        steps.append("a column whose gaps were associated with the target (p < 0.05) got a marker for them")
    if schema.named("category"):
        steps.append(f"categories were {ENCODINGS[preparation.encoding]}")
    if schema.named("number") or preparation.encoding == "ordinal":
        steps.append(f"numbers were {SCALERS[preparation.scaler]}")
    return steps


def _model_name(name: str, settings: Settings) -> str:
    classifier, regressor = MODELS.get(name, (short(plain(name), 300),) * 2)
    return regressor if settings.task == "regression" else classifier


def _short_name(name: str) -> str:
    """For a model that the paragraph has described, or will."""
    return SHORT_NAMES.get(name) or MODELS.get(name, (short(plain(name), 300),))[0]


def _model(settings: Settings, dataset: Dataset) -> str:
    families = _families(settings, dataset)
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
            members = joined([_short_name(name) for name in family.members])
        else:
            members = f"its members ({'; '.join(map(with_ranges, family.members))})"
        described.append(f"an average, with fixed weights and on one subset, of the scores of {members}")
    if len(described) == 1:
        return f"The model was {described[0]}. The subset of columns was searched together with its settings."
    return (
        f"The model families were {'; '.join(described[:-1])}; and {described[-1]}. The family, the subset of columns "
        "and the settings were searched together, and the simpler family was preferred where scores were close."
    )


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


def _limits(settings: Settings) -> str:
    limits = []
    if settings.keep:
        limits.append(f"include {listed(settings.keep)}")
    if settings.min_features > 1:
        limits.append(f"hold at least {count(settings.min_features, 'column')}")
    if settings.max_features:
        limits.append(f"hold at most {count(settings.max_features, 'column')}")
    if settings.max_cost is not None:
        limits.append(f"cost at most {plain(settings.max_cost)}")
    return f"Every subset had to {joined(limits)}." if limits else ""


def _scoring(result: Result, settings: Settings) -> str:
    if settings.holdout:
        share = f"{100 * settings.holdout:.4g}% of the rows"
        how = f"on the latest {share}" if settings.time else f"on a holdout of {share}"
    else:
        how = f"in {settings.folds}-fold {'forward-chaining validation' if settings.time else 'cross-validation'}"
    if settings.repeats > 1:
        how += f", drawn {settings.repeats} times"
    title = words.scale_of(result).title
    if len(result.classes) > 2 and describe(result.metric).terms:
        title += " (the mean over the classes, each against the rest)"
    text = f"Candidates were scored by {title} {how}, with a budget of {count(result.budget, 'proposal')} a search."
    ranks_two_classes = len(result.classes) == 2 and describe(result.metric).needs == "scores"
    if not result.classes or ranks_two_classes or is_label(result.metric):  # A user's function may read the model.
        return text
    if settings.calibrate == "each":
        return f"{text} Each was scored with the calibration and decision rule that it would be delivered with."
    return f"{text} Each was scored on its own predictions, and only the chosen one was calibrated."


def _patience(settings: Settings) -> str:
    if not settings.patience:
        return ""
    return f"A search was set to stop after {count(settings.patience, 'proposal')} without a better score."


def _time_limit(settings: Settings) -> str:
    if not settings.time_limit:
        return ""
    return f"Each study had a time limit of {plain(settings.time_limit)} seconds."


def _ending(result: Result, settings: Settings, budgets: list[int]) -> str:
    sentences = []
    if len(budgets) > 1:
        stages = joined([f"{budget:,}" for budget in budgets])
        sentences.append(f"The budget was raised in stages ({stages}), each starting from the best so far.")
    sentences.append(_patience(settings))
    if result.stopped_by == "time limit":
        sentences.append("A time limit ended the searches early.")
    if result.stopped_by:
        sentences.append(f"The main search made {count(result.proposals, 'proposal')}.")
    if result.failed_candidates:
        sentences.append(f"{count(result.failed_candidates, 'candidate')} failed to give a score.")
    return _paragraph(*sentences)


def _calibration(result: Result, settings: Settings) -> str:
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


def _nesting(settings: Settings) -> str:
    figures = "we report the mean over folds"
    if settings.task != "regression":
        figures += " or, for figures of predicted classes, the pooled counts"
    return (
        "Because a search's own score is optimistic (Cawley and Talbot, 2010), the whole procedure was repeated "
        f"within each of {settings.outer} outer folds and tested on the rows held out; {figures}."
    )


def _at_delivered_size(result: Result) -> str:
    if result.pick is not None:
        return ""
    price = "number of columns" if result.cost is None else "cost"
    if result.size_in_doubt:
        return f"Each outer search chose its own {price}: with no clear signal, the final model's may have been lucky."
    return f"Each outer search gave its best model within the final model's {price}."


def _estimate(result: Result, settings: Settings) -> str:
    if not result.estimate:
        return (
            "No outer validation was run, so there is no estimate for unseen rows: a search's own score is "
            "optimistic (Cawley and Talbot, 2010)."
        )
    linear = f"L2-{words.linear_model(result)}" if result.classes else words.linear_model(result)
    baseline = "the same choice of families" if family_words.was_chosen(result) else "the same model"
    sentences = [
        _nesting(settings),
        _at_delivered_size(result),
        f"The result was compared, on the same folds, with {baseline} on all columns (the best of up to "
        f"{BASELINE_BUDGET} settings) and with {linear} on all columns.",
        "Approximate 95% intervals for means and paired differences use the corrected resampled t "
        "(Nadeau and Bengio, 2003).",
    ]
    if result.positive is not None:
        sentences.append(
            "Those of sensitivity, specificity, PPV and NPV were widened to cover the score interval of the pooled "
            "counts (Wilson, 1927)."
        )
    if result.stability and result.stability.index is not None:
        sentences.append("The stability of the selection was measured across the outer folds (Nogueira et al., 2018).")
    return _paragraph(*sentences)


def _splits(result: Result, settings: Settings, dataset: Dataset) -> str:
    if settings.time:
        text = f"Splits followed the order of {inline(settings.time)}, so training rows always came before test rows"
    else:
        text = f"Splits were random and stratified by {'class' if result.classes else 'bands of the target'}"
    groups = len(np.unique(dataset.groups))
    if groups < result.rows:
        related = f"Rows with the same {inline(settings.groups)}" if settings.groups else "Repeated or related rows"
        text += f". {related} were never on both sides of a split ({count(groups, 'group')})"
    return f"{text}."


def _final(result: Result) -> str:
    text = f"The final model came from a search on the whole table and uses {words.chosen(result)}"
    own_settings = family_words.settings(result.model, result.params)
    if result.model == AVERAGE:
        text += f" in the average of {own_settings}"
    else:
        if family_words.was_chosen(result):
            text += f" in {_short_name(result.model)}"
        if own_settings:
            text += f" ({own_settings})"
    if result.threshold is not None:
        text += f", with a threshold of {result.threshold:.3g}"
    if result.pick is not None:
        text += f". It was picked after the search, as the best within {words.limit(result, result.pick)}"
        if not ALGORITHMS[result.searcher].maps_front:
            text += " among the search's candidates and the top of a feature ranking at each size"
        if result.estimate:
            text += "; each outer fold applied the same limit"
    if result.informative_gaps:
        text += f". Gaps in {listed(result.informative_gaps)} were associated with the target, and count in the model"
    return f"{text}."


def _software(seeds: list[int], own_version: str, searchers: list[str], models: list[str]) -> str:
    libraries = dict(LIBRARIES)
    if "lightgbm" in models:
        libraries["LightGBM"] = ""
    if "tpe" in searchers:
        libraries["Optuna"] = ""
    versions = [f"{name} {version(name)}{source}" for name, source in libraries.items()]
    noun = "seeds" if len(seeds) > 1 else "seed"
    return (
        f"We used swarmsift {own_version} with {noun} {joined([str(seed) for seed in seeds])}, "
        f"on Python {platform.python_version()}, {joined(versions)}."
    )


def _paragraph(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
