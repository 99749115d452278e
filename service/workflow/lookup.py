"""From the names in the settings to a searcher, a model and a metric."""

from typing import Any

import numpy as np

from swarmsift.errors import InputError, listing, suggest
from swarmsift.search import ALGORITHMS, Algorithm
from swarmsift.settings.objects import Objects, is_label
from swarmsift.trainables.metrics import ALIASES, METRICS
from swarmsift.trainables.models import CLASSIFIERS, REGRESSORS, Model
from swarmsift.trainables.models.given import Given

TARGETS = {True: "a quantity", False: "classes"}


def find_searcher(name: str) -> type[Algorithm]:
    if name not in ALGORITHMS:
        raise InputError(f"The searcher {name!r} is not known. {suggest(name, ALGORITHMS)}")
    return ALGORITHMS[name]


def find_model(name: str, regression: bool, objects: Objects, classes: np.ndarray | None = None) -> tuple[str, Model]:
    """Its proper name, and the model. `classes` are the labels that a given estimator is to see."""
    fitting, others = (REGRESSORS, CLASSIFIERS) if regression else (CLASSIFIERS, REGRESSORS)
    if (ours := name.lower().replace("_", "-")) in fitting:
        return ours, fitting[ours]
    if ours not in others:
        from sklearn.base import is_classifier, is_regressor

        estimator = objects[name] if is_label(name) else _stock_estimator(name, list(fitting))
        if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
            raise InputError(f"The model must be a name or a scikit-learn estimator such as SVC(), not {estimator!r}.")
        if (is_regressor if regression else is_classifier)(estimator):
            return name, Given(estimator, dict(objects), classes)
    raise InputError(
        f"The model {name!r} cannot predict {TARGETS[regression]}. Use one of {listing(list(fitting), 12)}, "
        "or see --task."
    )


def find_metric(name: str | None, regression: bool, objects: Objects) -> tuple[str, Any]:
    """Its proper name, and a scikit-learn scorer unless it is one of ours."""
    name = name or ("r2" if regression else "roc_auc")
    if is_label(name):
        return name, objects[name]
    name = name.lower().replace("-", "_")
    fitting = [key for key, metric in METRICS.items() if (metric.needs == "values") == regression]
    if (name := ALIASES.get(name, name)) in fitting:
        return name, None
    if name in METRICS:
        raise InputError(
            f"The metric {name} cannot judge {TARGETS[regression]}. Use one of {listing(fitting, 12)}, or see --task."
        )
    from sklearn.metrics import get_scorer, get_scorer_names

    if name not in get_scorer_names():
        raise InputError(f"The metric {name!r} is not known. {suggest(name, [*fitting, *get_scorer_names()])}")
    return name, get_scorer(name)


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
