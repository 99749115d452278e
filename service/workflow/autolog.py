"""MLflow's autologging would make a run of each of a search's thousands of fits."""

import sys
from contextlib import AbstractContextManager, nullcontext


def without_autologging() -> AbstractContextManager[None]:
    """For all threads. MLflow's switch does not nest, and MLflow itself uses it around `cross_val_score`."""
    autologging = sys.modules.get("mlflow.utils.autologging_utils")
    if autologging is None or getattr(autologging, "_AUTOLOGGING_GLOBALLY_DISABLED", False):
        return nullcontext()
    return autologging.disable_autologging()
