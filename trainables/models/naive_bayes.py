"""Gaussian naive Bayes."""

from typing import Any

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import BELL_SHAPED, Model, Params


class NaiveBayes(Model, classifier="naive-bayes"):
    preparation = BELL_SHAPED

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        # Without smoothing, a flag that is constant within one class outweighs all other columns.
        return {"var_smoothing": Range(1e-9, 1, log=True, typical=0.01)}

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn.naive_bayes import GaussianNB

        return GaussianNB(**params)
