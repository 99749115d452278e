"""How `SiftSearchCV.fit` reports: by warnings, by `verbose`, and to scikit-learn's callbacks."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.callback import CallbackContext

from swarmsift.observer import Observer
from swarmsift.trainables.models.sample_weight import SAMPLE_WEIGHT


class Reporter(Observer):
    """To a callback, a fit is a search and a refit, and the search has a subtask for each candidate."""

    def __init__(self, search: Any, X: Any, y: Any, sample_weight: Any) -> None:
        metadata = None if sample_weight is None else {SAMPLE_WEIGHT: sample_weight}
        self._search, self._arguments = search, {"estimator": search, "X": X, "y": y, "metadata": metadata}
        self._settled = 0
        self._open_tasks: list[CallbackContext] = []

    @contextmanager
    def task(self, name: str, subtasks: int = 0) -> Iterator[None]:
        if self._open_tasks:
            context = self._open_tasks[-1].subcontext(task_name=name, max_subtasks=subtasks)
        else:
            context = self._search._init_callback_context(task_name=name, max_subtasks=subtasks)
        self._open_tasks.append(context.call_on_fit_task_begin(**self._arguments))
        yield
        self._open_tasks.pop().call_on_fit_task_end(**self._arguments)

    def note(self, message: str) -> None:
        warnings.warn(message, stacklevel=2)

    def progress(self, settled: int, total: int, best_score: float | None) -> None:
        if settled <= self._settled:
            return
        if self._search.verbose and best_score is not None:
            print(f"[SiftSearchCV] {settled} of {total} candidates, highest score {best_score:.4g}")
        for _ in range(self._settled, min(settled, self._open_tasks[-1].max_subtasks)):
            with self.task("candidate"):
                pass
        self._settled = settled
