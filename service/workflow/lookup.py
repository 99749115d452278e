"""From the names in the settings to a searcher, a model and a metric."""

from typing import Any

import numpy as np

from swarmsift.errors import InputError, listing, suggest
from swarmsift.search import ALGORITHMS, Algorithm
from swarmsift.settings.objects import PythonObjects, is_label
from swarmsift.trainables.families import AUTO, AVERAGE
from swarmsift.trainables.metrics import ALIASES, METRICS, Metric
from swarmsift.trainables.models import CLASSIFIERS, REGRESSORS, Model, models_for
from swarmsift.trainables.models.custom import CustomModel
from swarmsift.trainables.scorers import ScorerMetric
from swarmsift.trainables.target import Classes, Target


def find_searcher(name: str) -> type[Algorithm]:
    if name not in ALGORITHMS:
        raise InputError(f"The searcher {name!r} is not known. {suggest(name, ALGORITHMS)}")
    return ALGORITHMS[name]


def find_model(name: str, target: Target, objects: PythonObjects, classes: np.ndarray | None = None) -> Model:
    """`classes` are the labels that a custom estimator is to see."""
    fitting = models_for(target)
    if isinstance(objects.get(name), Model):  # `SiftSearchCV` makes its own.
        return objects[name]
    if name in fitting:
        return fitting[name]
    if name not in CLASSIFIERS | REGRESSORS:
        from sklearn.base import is_classifier, is_regressor

        estimator = objects[name] if is_label(name) else _stock_estimator(name, [AUTO, AVERAGE, *fitting])
        if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
            raise InputError(f"The model must be a name or a scikit-learn estimator such as SVC(), not {estimator!r}.")
        suits_target = is_classifier if isinstance(target, Classes) else is_regressor
        if suits_target(estimator):
            return CustomModel(estimator, dict(objects), classes)
    raise InputError(
        f"The model {name!r} cannot predict {target.description}. Use one of {listing(list(fitting), 12)}, "
        "or see --task."
    )


def find_metric(name: str | None, target: Target, objects: PythonObjects) -> Metric:
    name = name or target.default_metric
    if is_label(name):
        return ScorerMetric.of(name, objects[name])
    typed = name.lower().replace("-", "_")
    name = ALIASES.get(typed, typed)
    if name in METRICS and METRICS[name].suits(target):
        return METRICS[name]
    # A loss is offered as the manual spells it: rmse, and not neg_root_mean_squared_error.
    fitting = [key for key, metric in METRICS.items() if metric.suits(target) and not key.startswith("neg_")]
    if name in METRICS:
        raise InputError(
            f"The metric {typed} cannot judge {target.description}. Use one of {listing(fitting, 12)}, or see --task."
        )
    from sklearn.metrics import get_scorer, get_scorer_names

    if name not in get_scorer_names():
        raise InputError(f"The metric {name!r} is not known. {suggest(name, [*fitting, *get_scorer_names()])}")
    return ScorerMetric.of(name, get_scorer(name))


def _stock_estimator(name: str, ours: list[str]) -> Any:
    """Only from scikit-learn's own list: a name in someone's study file must never import their code."""
    from sklearn.utils import all_estimators

    stock = dict(all_estimators(["classifier", "regressor"]))
    if name not in stock:
        raise InputError(f"The model {name!r} is not known. {suggest(name, [*ours, *stock])}")
    try:
        return stock[name]()
    except TypeError:
        raise InputError(f"{name} needs other estimators. Build it in Python, and give it to swarmsift.run.") from None
