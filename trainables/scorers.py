"""A scikit-learn scorer as a metric. Where it can, it judges answers that are already computed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics import make_scorer

from swarmsift.trainables.metrics import Metric, Needs, describe
from swarmsift.trainables.precomputed import Answer, call_scorer, weight_arguments
from swarmsift.trainables.strict_scorer import StrictScorer
from swarmsift.trainables.target import Classes, Target

# scikit-learn's means over classes.
MACRO = {"f1_macro", "recall_macro", "precision_macro"}
REMEMBERED_SCORES = 200_000


@dataclass(frozen=True, kw_only=True)
class ScorerMetric(Metric):
    scorer: Any

    @classmethod
    def of(cls, name: str, scorer: Any) -> ScorerMetric:
        described = describe(name)
        needs_estimator = not isinstance(scorer, type(make_scorer(np.dot)))
        needs: Needs = "scores" if needs_estimator else _needs_of(scorer)

        known: dict[bytes, float] = {}

        def measure(truth: Classes, predicted: np.ndarray) -> float:
            """Choosing each candidate's threshold asks for many scores, and the same few confusion matrices recur."""
            key = np.bincount(truth.n_classes * truth.labels + predicted, truth.weights).tobytes()
            score = known.get(key)
            if score is None:
                methods = {"predict": lambda: predicted}
                score = call_scorer(scorer, truth.labels, truth.classes, methods, **weight_arguments(truth.weights))
                if len(known) < REMEMBERED_SCORES:
                    known[key] = score
            return score

        return cls(
            name,
            described.title,
            measure,
            needs,
            described.lowest,
            described.highest,
            threshold_rule="metric" if needs == "labels" else "even",
            equal_classes=name == "recall_macro",
            scorer=scorer,
            needs_estimator=needs_estimator,
        )

    def suits(self, target: Target) -> bool:
        return True

    def for_folds(self) -> ScorerMetric:
        return replace(self, scorer=StrictScorer(self.scorer, self.needs_estimator))

    def judge(self, truth: Target, answers: np.ndarray, predicted: np.ndarray) -> float:
        if self.needs == "probabilities" and isinstance(truth, Classes) and not isinstance(self.scorer, StrictScorer):
            truth, answers = _without_absent_classes(truth, answers)
        return self.judge_methods(truth, predict=lambda: predicted, predict_proba=lambda: answers)

    def judge_methods(self, truth: Target, rename: Callable[[Any], Any] = np.asarray, **methods: Answer) -> float:
        """`methods` are named as an estimator's. `rename` turns class numbers into the labels that the scorer sees."""
        classes = rename(truth.classes) if isinstance(truth, Classes) else None
        return call_scorer(self.scorer, rename(truth.labels), classes, methods, **weight_arguments(truth.weights))

    def is_of_counts(self) -> bool:
        return self.name in MACRO


class _Asked(Exception):
    """Ends a scorer's call as soon as it has shown which method it wants."""


def _needs_of(scorer: Any) -> Needs:
    """Found by offering it a classifier without probabilities, since scikit-learn keeps this private."""

    def asking(needs: str) -> Answer:
        def answer() -> np.ndarray:
            raise _Asked(needs)

        return answer

    methods = {"predict": asking("labels"), "decision_function": asking("scores")}
    try:
        call_scorer(scorer, np.arange(2), np.arange(3), methods)
    except _Asked as asked:
        return asked.args[0]
    except AttributeError:
        pass
    return "probabilities"


def _without_absent_classes(truth: Classes, probabilities: np.ndarray) -> tuple[Classes, np.ndarray]:
    """A search's rows can lack a very rare class, and scikit-learn wants a row for each column of probabilities."""
    is_present = truth.sizes > 0
    if is_present.all() or is_present.sum() < 2:
        return truth, probabilities
    present = truth.for_training(slice(None))
    shares = probabilities[:, is_present] / probabilities[:, is_present].sum(axis=1, keepdims=True)
    return replace(present, classes=np.arange(present.n_classes)), shares[:, -present.score_columns :]
