"""`best_estimator_` for a user's estimator."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch


class BestPipeline(Pipeline):
    """Takes all the columns, and ends in the user's estimator, whose attributes and steps it shows as its own."""

    @property
    def named_steps(self) -> Bunch:
        return Bunch(**{**dict(self.steps), **getattr(self.steps[-1][1], "named_steps", {})})

    def __getattr__(self, name: str) -> Any:
        """Not the estimator's methods, which would get columns that it was not fitted on."""
        if not name.startswith("_") and name != "steps" and not hasattr(Pipeline, name):
            value = getattr(self.steps[-1][1], name)
            if not callable(value):
                return value
        raise AttributeError(f"This pipeline has no attribute {name!r}. Its last step is the estimator.")
