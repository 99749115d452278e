"""Search feature subsets and hyperparameters together, with an honest estimate for unseen rows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swarmsift.api import resume, run
    from swarmsift.errors import InputError, Stopped, StudyError
    from swarmsift.study.result import Result

__version__ = "0.1.0"
__all__ = ["InputError", "Result", "Stopped", "StudyError", "resume", "run"]

# Workers import this package too, and must not pay for what only the driver needs.
_HOMES = {
    "InputError": "errors",
    "Result": "study.result",
    "Stopped": "errors",
    "StudyError": "errors",
    "resume": "api",
    "run": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
