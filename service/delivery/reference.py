"""A study's reference model, fitted on its whole table so that new rows can be given to it."""

import warnings

import numpy as np
import pandas as pd

from swarmsift.delivery.fitting import fit_model
from swarmsift.delivery.model import class_values
from swarmsift.delivery.predict import DeliveredModel
from swarmsift.delivery.predictor import Predictor
from swarmsift.errors import StudyError
from swarmsift.settings import Settings
from swarmsift.spaces import Candidate
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.baselines import linear_space
from swarmsift.study.journal import Journal
from swarmsift.study.reference_model import on_columns
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.preparation import Preparation
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Classes
from swarmsift.trainables.tasks import Purpose, Task


def fit_reference(folder: StudyFolder, model: DeliveredModel, settings: Settings, columns: pd.DataFrame) -> Predictor:
    """With the penalty that the study found. It is calibrated as `model` was, and its threshold is not used."""
    result, target = model.result, model.training.target
    assert result.reference
    with Journal.open(folder.journal_file) as journal:
        scopes = journal.scopes()[:1]
    problem = Problem(
        features=columns,
        target=target,
        scopes=scopes,
        space=linear_space(list(columns), target),
        models={},
        metric=METRICS[target.default_metric],
        seed=result.seed,
        preparation=Preparation(**settings.preparation),
        calibrates_each=settings.calibrate == "each",
        balanced=result.equal_classes,
    )
    problem = on_columns(problem, columns)
    target = problem.target_in(0)
    candidate, calibration = Candidate.of(np.ones(columns.shape[1], bool), result.reference.params), None
    with warnings.catch_warnings(action="ignore"):
        if isinstance(target, Classes):
            outcome = Evaluator(problem).evaluate(Task(Purpose.CALIBRATE, 0, candidate))
            if outcome.out_of_fold is None:
                raise StudyError(f"The reference model could not be fitted: {outcome.error}")
            calibration = Calibration.fit(outcome.out_of_fold, target, problem.decision_rule)
        pipeline = fit_model(problem, candidate, calibration, class_values(list(result.classes)))
    return Predictor(pipeline, model.schema, list(columns), is_flag=lambda name: False)
