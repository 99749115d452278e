"""The models that a study can search, one to a file. Importing them loads neither numba nor scikit-learn."""

from importlib import import_module
from pkgutil import iter_modules

from swarmsift.trainables.models.model import CLASSIFIERS, REGRESSORS, CompiledModel, Model, models_for

for _module in iter_modules(__path__):  # A class with a name registers itself.
    import_module(f"{__name__}.{_module.name}")

__all__ = ["CLASSIFIERS", "REGRESSORS", "CompiledModel", "Model", "models_for"]
