"""Search feature subsets and hyperparameters together, with an honest estimate for unseen rows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swarmsift.api import compare, pick, resume, run
    from swarmsift.comparison.result import Comparison
    from swarmsift.errors import InputError, Stopped, StudyError
    from swarmsift.study.result import Result
    from swarmsift.tracking.syncing import sync

__version__ = "0.1.0"
__all__ = ["Comparison", "InputError", "Result", "Stopped", "StudyError", "compare", "pick", "resume", "run", "sync"]

# Workers import this package too, and must not pay for what only the driver needs.
_HOMES = {
    "Comparison": "comparison.result",
    "InputError": "errors",
    "Result": "study.result",
    "Stopped": "errors",
    "StudyError": "errors",
    "compare": "api",
    "pick": "api",
    "resume": "api",
    "run": "api",
    "sync": "tracking.syncing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
