"""Explains a study's delivered model: in full on request, and in brief for its report."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from swarmsift.delivery.model import class_values, on_arrays
from swarmsift.errors import StudyError
from swarmsift.explanation.columns import ColumnValues
from swarmsift.explanation.contributions import Recipe, measure_contributions
from swarmsift.explanation.curves import Curves
from swarmsift.explanation.delivered import Delivered
from swarmsift.explanation.equation import find_equation
from swarmsift.explanation.record import Explanation
from swarmsift.observer import Observer
from swarmsift.spaces import Family, model_of
from swarmsift.stopping import StopSignals
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.storage.writing import write_text
from swarmsift.study.journal import Journal
from swarmsift.study.result import Result
from swarmsift.tables.dataset import Dataset
from swarmsift.trainables.families import AVERAGE, Member, member_names, members_of
from swarmsift.trainables.models import models_for
from swarmsift.trainables.models.custom import CustomModel
from swarmsift.trainables.preparation import Preparation
from swarmsift.trainables.target import Target
from swarmsift.workflow.opening import open_model


class Limits(NamedTuple):
    """How many columns get a contribution, and how many a curve."""

    contributions: int
    curves: int


IN_FULL, FOR_REPORT = Limits(500, 100), Limits(100, 6)


def explain_study(folder: StudyFolder, trust: bool, note: Callable[[str], None]) -> Explanation:
    """Nothing is written."""
    model = open_model(folder, trust, note)
    return _explain(folder, model.training, model.result, model.pipeline, IN_FULL)


def write_explanation(
    folder: StudyFolder,
    dataset: Dataset,
    result: Result,
    model: Pipeline,
    stop: StopSignals,
    observer: Observer,
    check_time: Callable[[], None],
) -> None:
    """For the report. A model that fails on the rows made up for this, as a user's own may, is still delivered."""
    try:
        check_time()
        explanation = stop.wait_for(lambda: _explain(folder, dataset, result, model, FOR_REPORT), check_time)
    except StudyError as error:
        folder.explanation_file.unlink(missing_ok=True)
        observer.note(f"{str(error).rstrip('.')}. The report goes without that part.")
    else:
        write_text(folder.explanation_file, explanation.model_dump_json() + "\n")


@on_arrays
def _explain(folder: StudyFolder, dataset: Dataset, result: Result, pipeline: Pipeline, limits: Limits) -> Explanation:
    model, target = Delivered(pipeline, class_values(list(result.classes))), dataset.target
    with Journal.open(folder.journal_file) as journal:
        trainable = journal.scopes()[0].training_rows
    inputs = dataset.features[result.inputs]
    preparation = Preparation(**folder.read_settings().preparation)
    members = _members(result, model, target)
    recipe = Recipe(inputs, result.features, target, members, preparation, trainable, dataset.groups, dataset.times)
    described = {column.name: column for column in dataset.schema.columns}
    weights = np.ones(len(target)) if dataset.weights is None else dataset.weights  # Censored rows count too.
    try:
        contributions = measure_contributions(recipe, result, limits.contributions)
        ranked = [one.column for one in contributions.columns] if contributions else []
        columns = {
            name: ColumnValues(described[name], inputs[name], weights, dataset.groups)
            for name in dict.fromkeys(ranked + result.inputs)
        }
        curves = Curves(model, inputs, weights, result.seed)
        drawn = curves.of([columns[name] for name in columns if name in result.features][: limits.curves])
        equation = find_equation(model, columns, result)
    except MemoryError:
        raise
    except Exception as error:  # A user's estimator may raise anything.
        raise StudyError(f"The model cannot be explained. {type(error).__name__}: {str(error).rstrip('.')}") from error
    return Explanation(
        target=result.target,
        task=result.task,
        horizon=result.horizon,
        model=result.model,
        features=result.features,
        outputs=[result.positive] if result.positive is not None else list(result.classes) or [result.target],
        mean_prediction=curves.mean_prediction,
        contributions=contributions,
        curves=drawn,
        equation=equation,
    )


def _members(result: Result, model: Delivered, target: Target) -> list[Member]:
    """A user's estimator is never stored with the settings, but the delivered model holds it, with its parameters."""
    built_in = models_for(target)
    if result.model == AVERAGE:
        named = set(map(model_of, result.params))
        family = Family(tuple(name for name in member_names(target) if name in named))
        return members_of(family, result.params, built_in, target)
    if result.model in built_in:
        return [Member(result.model, built_in[result.model], result.params)]
    return [Member(result.model, CustomModel(clone(model.estimator), {}), {})]
