"""What every call of `SiftSearchCV.fit` needs, whether it searches a user's estimator or our own models."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, check_random_state

from swarmsift.estimator.columns import kept_names
from swarmsift.estimator.frames import column_names
from swarmsift.estimator.scoring import SCORE, is_several, scorings_by_name, searched_name
from swarmsift.estimator.targets import as_y
from swarmsift.settings import Settings
from swarmsift.settings.objects import PythonObjects
from swarmsift.settings.tracking_uri import NO_TRACKING, resolve_uri
from swarmsift.spaces import Candidate
from swarmsift.trainables.metrics import Metric
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.user_data import UserData
from swarmsift.workflow.lookup import find_metric
from swarmsift.workflow.prices import read_prices

PASSED_ON = (
    *("searcher", "patience", "time_limit", "constants", "min_features", "max_features", "max_cost"),
    *("imputer", "scaler", "encoding", "address", "experiment"),
)


class Job(ABC):
    """Turns the arguments of a search and of its `fit` into a `Problem`, and a candidate into a fitted model."""

    data: UserData
    classes: np.ndarray | None
    scorers: dict[str, Any]  # By the metric's name.
    settings: Settings
    problem: Problem

    def __init__(self, search: Any, table: Any, y: Any, groups: Any) -> None:
        self._search, self._table, self._y = search, table, as_y(y)
        check_consistent_length(table, self._y, groups)
        self._names = column_names(table)
        self._kept = kept_names(search.keep, self._names)
        self._objects = PythonObjects()
        state = search.random_state
        self._seed = int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31 - 1))
        self._scorings = scorings_by_name(search.scoring)
        self.searched = searched_name(self._scorings, search.refit) if is_several(search.scoring) else SCORE

    @abstractmethod
    def params_of(self, candidate: Candidate) -> dict[str, Any]:
        """As the user gave them."""

    @abstractmethod
    def fit(self, candidate: Candidate) -> BaseEstimator:
        """On all the rows. It takes all of X."""

    def support_of(self, candidate: Candidate) -> np.ndarray:
        return self.data.support(self._mask_of(candidate))

    def _mask_of(self, candidate: Candidate) -> np.ndarray:
        return candidate.mask(self.problem.space.n_features)

    def _metric(self, name_or_scorer: Any) -> Metric:
        name = self._objects.labelled({"metric": name_or_scorer})["metric"]
        return find_metric(name, self.data.target, self._objects)

    def _settings(self, model: Any, ranges: Any, metric: Metric, calibrate: str) -> Settings:
        search = self._search
        uses_whole_cluster = search.address and search.n_jobs in (None, -1)
        costs = search.costs.to_dict() if isinstance(search.costs, pd.Series) else search.costs
        options = {name: getattr(search, name) for name in PASSED_ON} | {
            "data": "X",
            "budget": search.budget if search.n_iter is None else search.n_iter,
            "calibrate": calibrate,
            "task": self.data.target.task,
            "model": model,
            "params": ranges,
            "metric": metric.name,
            "keep": self._kept,
            "costs": read_prices(costs, self._names) if costs else None,
            "seed": self._seed,
            "outer": 0,
            "pack": "auto",
            "engine": "tune" if search.address else "inline",
            "workers": None if uses_whole_cluster else effective_n_jobs(search.n_jobs),
            "tracking_uri": resolve_uri(search.tracking_uri or NO_TRACKING),
        }
        return Settings.of(self._objects.labelled(options))
