"""MLflow's autologging would make a run of each of a search's thousands of fits."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext


@contextmanager
def without_autologging() -> Iterator[None]:
    """For all threads. MLflow's switch does not nest, and MLflow itself uses it around `cross_val_score`."""
    autologging = sys.modules.get("mlflow.utils.autologging_utils")
    is_off = getattr(autologging, "_AUTOLOGGING_GLOBALLY_DISABLED", False)
    with nullcontext() if autologging is None or is_off else autologging.disable_autologging():
        yield
