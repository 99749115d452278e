"""Search feature subsets and hyperparameters together, with an honest estimate for unseen rows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swarmsift.api import compare, evaluate, explain, inspect, pick, predict, resume, run, sync
    from swarmsift.errors import InputError, Stopped, StudyError
    from swarmsift.estimator.search_cv import SiftSearchCV
    from swarmsift.explanation.record import Explanation
    from swarmsift.storage.comparison import Comparison
    from swarmsift.study.result import Evaluation, Result

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "Evaluation",
    "Explanation",
    "InputError",
    "Result",
    "SiftSearchCV",
    "Stopped",
    "StudyError",
    "compare",
    "evaluate",
    "explain",
    "inspect",
    "pick",
    "predict",
    "resume",
    "run",
    "sync",
]

# Workers import this package too, and must not pay for what only the driver needs. The rest are in `api`.
_HOMES = {
    "Comparison": "storage.comparison",
    "Evaluation": "study.result",
    "Explanation": "explanation.record",
    "InputError": "errors",
    "Result": "study.result",
    "SiftSearchCV": "estimator.search_cv",
    "Stopped": "errors",
    "StudyError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
