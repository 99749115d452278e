"""Carries out tasks: fits a candidate on prepared folds, and measures it."""

import time
from typing import Any

import numpy as np
from sklearn import config_context

from swarmsift.spaces import Candidate
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.fold_store import FoldStore, Place
from swarmsift.trainables.metrics import METRICS, measure_all
from swarmsift.trainables.models import CompiledModel, Model
from swarmsift.trainables.models.given import GivenOnKernel
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.scorers import judge, needs_probabilities, only_needs_answers
from swarmsift.trainables.tasks import Outcome, Purpose, Task


class Evaluator:
    """Safe to share between threads."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._folds = problem, FoldStore(problem)
        self._n_classes = problem.n_classes
        self._n_partitions, self._n_folds, _ = problem.scopes[0].inner.shape

    def evaluate(self, task: Task) -> Outcome:
        """A candidate that raises gives a failed outcome, so that the search goes on."""
        act = {Purpose.ASSESS: self._assess, Purpose.CALIBRATE: self._calibrate}.get(task.purpose, self._score)
        started, bits = time.perf_counter(), b""
        try:
            if task.candidate.rule:
                bits = np.packbits(self._folds.mask(Place(task.scope), task.candidate)).tobytes()
            with config_context(assume_finite=True):
                score, detail = act(task)
            if not np.isfinite(score):
                raise FloatingPointError("the score is not finite")
        except MemoryError:
            raise  # The machine's fault, not the candidate's: it must not enter the journal as a result.
        except Exception as error:
            return Outcome(error=f"{type(error).__name__}: {error}", seconds=time.perf_counter() - started, bits=bits)
        return Outcome(score, detail, seconds=time.perf_counter() - started, bits=bits)

    def _score(self, task: Task) -> tuple[float, list[float]]:
        scores = [self._measure(self._fit(task, place)) for place in self._inner(task, task.candidate.partition)]
        return sum(scores) / len(scores), scores

    def _measure(self, fit: "_Fit") -> float:
        if (scorer := self._problem.scorer) is not None:
            return fit.judged_by(scorer)
        metric = METRICS[self._problem.metric]
        return metric(fit.labels, fit.predicted() if metric.needs == "labels" else fit.scores(), self._n_classes)

    def _assess(self, task: Task) -> tuple[float, dict[str, Any]]:
        problem, fit = self._problem, self._fit(task, Place(task.scope))
        if self._n_classes:
            calibration = Calibration.fit(*self._out_of_fold(task), problem.labels, problem.aim)
            answers, predicted = calibration.apply(fit.scores(absent=np.nan))
            methods = {"predict": lambda: predicted, "predict_proba": lambda: answers}
        else:
            answers = predicted = fit.scores()
            methods = {"predict": lambda: answers}
        metrics = measure_all(fit.labels, answers, predicted, self._n_classes)
        if only_needs_answers(problem.scorer):
            metrics[problem.metric] = judge(problem.scorer, fit.labels, np.arange(self._n_classes), **methods)
        elif problem.scorer is not None:
            metrics[problem.metric] = fit.judged_by(problem.scorer)
        detail = {"metrics": metrics, "answers": answers.tolist()}
        return metrics[problem.metric], detail | ({"predicted": predicted.tolist()} if self._n_classes else {})

    def _calibrate(self, task: Task) -> tuple[float, dict[str, Any]]:
        rows, scores = self._out_of_fold(task)
        return 0.0, {"rows": rows.tolist(), "scores": scores.tolist()}

    def _out_of_fold(self, task: Task) -> tuple[np.ndarray, np.ndarray]:
        """Rows and their scores, on other folds than those that the candidate won on."""
        places = self._inner(task, task.candidate.partition + 1)
        rows = np.concatenate([self._folds.rows(place)[1] for place in places])
        return rows, np.concatenate([self._fit(task, place).scores(absent=np.nan) for place in places])

    def _inner(self, task: Task, partition: int) -> list[Place]:
        return [Place(task.scope, partition % self._n_partitions, fold) for fold in range(self._n_folds)]

    def _fit(self, task: Task, place: Place) -> "_Fit":
        model = self._problem.linear_model if task.linear else self._problem.model
        return _Fit(model, self._folds, place, task.candidate, self._n_classes)


class _Fit:
    """One candidate on one fold. Its answers are in terms of all the table's classes."""

    def __init__(self, model: Model, folds: FoldStore, place: Place, candidate: Candidate, n_classes: int) -> None:
        self._model, self._n_classes, self._params = model, n_classes, candidate.params
        self._fold, self._index = folds.get(place)
        self._columns = folds.mask(place, candidate)[self._fold.column_feature].nonzero()[0]
        self.labels = self._fold.test_labels

    def scores(self, absent: float = 0.0) -> np.ndarray:
        """A class that the training rows lack gets `absent` in every row."""
        scores, classes = self._model.decide(self._fold, self._index, self._columns, self._params), self._fold.classes
        if not np.isfinite(scores).all():
            raise FloatingPointError("the model's scores are not finite")
        if len(classes) == self._n_classes:
            return scores
        known = np.hstack([-scores, scores]) if len(classes) == 2 else scores
        widened = np.full((len(scores), self._n_classes), absent)
        widened[:, classes] = known
        return widened

    def predicted(self) -> np.ndarray:
        return self._fold.classes[self._model.predict(self._fold, self._index, self._columns, self._params)]

    def judged_by(self, scorer: Any) -> float:
        model, truth = self._model, self._model.target(self.labels)
        on_kernel = isinstance(model, CompiledModel | GivenOnKernel)
        if not (on_kernel and only_needs_answers(scorer)) or needs_probabilities(scorer):
            return float(scorer(*model.fit_fold(self._fold, self._columns, self._params), truth))
        if not self._n_classes:
            return judge(scorer, truth, self._fold.classes, predict=self.scores)
        methods = {"predict": lambda: model.target(self.predicted()), "decision_function": self.scores}
        return judge(scorer, truth, model.target(np.arange(self._n_classes)), **methods)
