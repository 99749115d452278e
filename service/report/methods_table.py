"""The methods' sentences on the table, and on how its values were prepared."""

from collections import defaultdict

from swarmsift.report import methods_models
from swarmsift.report.names import inline, listed
from swarmsift.report.words import capital, count, joined, paragraph
from swarmsift.settings import Settings
from swarmsift.study.result import Result
from swarmsift.tables.dataset import Dataset
from swarmsift.tables.schema import Schema
from swarmsift.trainables.models import models_for
from swarmsift.trainables.models.custom import CustomModel
from swarmsift.trainables.outliers import FENCE
from swarmsift.trainables.preparation import MANY_CATEGORIES, Preparation

ENCODINGS = {
    "one-hot": "one-hot encoded",
    "mixed": f"one-hot encoded (or, with over {MANY_CATEGORIES} values, replaced by cross-fitted target means)",
    "ordinal": "coded as integers",
    "native": f"used as they were (and, with over {MANY_CATEGORIES} values, as cross-fitted target means too)",
}


SCALERS = {
    "standard": "standardised",
    "normal-scores": "standardised (skewed ones as normal scores of their ranks)",
    "min-max": "scaled to the range 0 to 1",
    "none": "not scaled",
}


def outcome(result: Result) -> str:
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


def reading(settings: Settings) -> str:
    """What the user said of the file, where the reader would else have decided."""
    sentences = {
        "These lines of the file were left out: {}.": settings.skip_lines,
        "These columns were excluded beforehand: {}.": settings.drop,
        "These values were treated as missing: {}.": settings.missing,
        "These values were declared not to be missing: {}.": settings.not_missing,
        "These columns were read as categories: {}.": settings.categorical,
        "These columns were read as numbers, with any word as missing: {}.": settings.numeric,
    }
    return paragraph(*(sentence.format(listed(entries, 30)) for sentence, entries in sentences.items() if entries))


def preparation(each_model: list[Settings], dataset: Dataset) -> str:
    settings, by_steps = each_model[0], defaultdict(list)
    built_in, asked = models_for(methods_models.target_of(dataset)), Preparation(**settings.preparation)
    for name in methods_models.members(each_model, dataset):
        own = asked.completed_by(built_in.get(name, CustomModel).preparation)
        by_steps[joined(_steps(own, dataset.schema))].append(methods_models.short_name(name))
    if len(by_steps) == 1:
        (steps,) = by_steps
        text = f"{capital(steps)}, with each step fitted on training rows only."
    else:
        sentences = [f"For {joined(names)}, {steps}." for steps, names in by_steps.items()]
        text = paragraph(*sentences, "Each step was fitted on training rows only.")
    if settings.zero_gaps:
        text = f"Zeros in {listed(settings.zero_gaps)} were treated as missing. {text}"
    if settings.outliers == "iqr":
        text += (
            f" Rows with a value more than {FENCE} interquartile ranges beyond the quartiles were left out of the "
            "search and of training"
        )
        text += ", but not out of the test rows." if settings.outer else "."
    return text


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
