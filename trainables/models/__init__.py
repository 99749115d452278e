"""The models that a study can search. Importing them loads neither numba nor scikit-learn."""

from swarmsift.trainables.models.adaboost import AdaBoost
from swarmsift.trainables.models.model import Model
from swarmsift.trainables.models.svm import SVM

MODELS: dict[str, Model] = {"svm": SVM(), "adaboost": AdaBoost()}

__all__ = ["MODELS", "Model"]
