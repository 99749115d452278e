"""Linear discriminant analysis, with a shrunk covariance."""

from typing import Any

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import BELL_SHAPED, Model, Params


class LDA(Model, classifier="lda"):
    preparation = BELL_SHAPED
    complexity = 0.0

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {"shrinkage": Range(0.001, 1, log=True, typical=0.1)}

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        return LinearDiscriminantAnalysis(**{"solver": "lsqr"} | params)

    def fit_seconds(self, n_rows: int, n_columns: int) -> float:
        return 3e-10 * n_columns**3
