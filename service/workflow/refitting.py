"""Fits a finished study's model again, from nothing but its folder."""

import numpy as np
from sklearn.pipeline import Pipeline

from swarmsift.delivery.fitting import fit_model
from swarmsift.delivery.model import class_values
from swarmsift.errors import StudyError
from swarmsift.settings.objects import PythonObjects, is_label
from swarmsift.spaces import MODEL, Candidate, SearchSpace, qualified
from swarmsift.storage.snapshot import load_snapshot
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import MAIN, Journal
from swarmsift.study.result import Result
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Classes
from swarmsift.trainables.tasks import OutOfFold, Purpose, Task
from swarmsift.workflow.problem import build_problem


def refit(folder: StudyFolder) -> Pipeline:
    """The choice in result.json. Nothing is searched or replayed, so no later release can choose another."""
    result, settings, dataset = folder.finished_result(), folder.read_settings(), load_snapshot(folder)
    if any(map(is_label, [result.model, *result.params.values()])):
        raise StudyError("it was given as a Python object, which is never stored.")
    # How it was searched is of no matter now, and may have taken Python objects or a user's own searcher.
    metric = None if is_label(settings.metric) else settings.metric
    settings = settings.model_copy(update={"searcher": "random", "constants": {}, "params": {}, "metric": metric})
    with Journal.open(folder.journal_file) as journal:
        _, problem = build_problem(
            settings, dataset.features, dataset.target, journal.scopes(), PythonObjects(), groups=dataset.groups
        )
        target = problem.target_in(0)
        candidate, calibration = _stored_choice(result, problem.space), None
        if isinstance(target, Classes):
            scores = _journalled_scores(journal, candidate, result.search_score) or _new_scores(problem, candidate)
            rule = problem.decision_rule._replace(balanced=result.equal_classes)
            calibration = Calibration.fit(scores, target, rule)._replace(threshold=result.threshold)
    return fit_model(problem, candidate, calibration, class_values(list(result.classes)))


def _stored_choice(result: Result, space: SearchSpace) -> Candidate:
    params = result.params
    if space.families:
        if len(space.families[result.model].members) == 1:
            params = {qualified(result.model, name): value for name, value in params.items()}
        params = params | {MODEL: result.model}
    return Candidate.of(np.isin(space.features, result.features), params)


def _journalled_scores(journal: Journal, choice: Candidate, search_score: float) -> OutOfFold | None:
    """Those that the stored model was calibrated on. A rule and a mask can both give it, and their scores differ."""
    _, outcomes = journal.history(MAIN)
    for (purpose, candidate), outcome in outcomes.items():
        is_choice = candidate.resolved(outcome.bits).bits == choice.bits and candidate.params == choice.params
        if purpose != Purpose.CALIBRATE and is_choice and outcome.score == search_score:
            calibrated = outcomes.get((Purpose.CALIBRATE, candidate))
            if calibrated:
                return calibrated.out_of_fold
    return None


def _new_scores(problem: Problem, choice: Candidate) -> OutOfFold:
    """For a journal of an earlier evaluator."""
    outcome = Evaluator(problem).evaluate(Task(Purpose.CALIBRATE, 0, choice))
    if outcome.out_of_fold is None:
        raise StudyError(f"{outcome.error}.")
    return outcome.out_of_fold
