"""AdaBoost over an RBF SVM."""

from typing import Any

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import Model, Params
from swarmsift.trainables.models.svm import SVM

BOOSTING = ("n_estimators", "learning_rate")


class BoostedSVM(SVM, classifier="boosted-svm"):
    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        ranges = {"C": Range(0.1, 100, log=True, typical=1), "n_estimators": Range(1, 20, integer=True, typical=10)}
        return super().parameters(n_features, max_size) | ranges

    def settable(self) -> list[str]:
        return [*super().settable(), "learning_rate"]

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn.ensemble import AdaBoostClassifier

        # Sample weights scale C, and AdaBoost's sum to 1. This makes the first round the plain SVM.
        inner = {name: value for name, value in params.items() if name not in BOOSTING}
        svm = super().estimator(inner | {"C": params.get("C", 1) * n_rows}, n_rows, seed)
        return AdaBoostClassifier(svm, **{name: params[name] for name in BOOSTING if name in params}, random_state=seed)

    def fit_seconds(self, n_rows: int, n_columns: int) -> float:
        return 5 * super().fit_seconds(n_rows, n_columns)

    decide = Model.decide
