"""liblinear's random stream belongs to the whole process, so fits in several threads would disturb each other."""

import threading
from contextlib import AbstractContextManager, nullcontext
from typing import Any

_STREAM = threading.RLock()


def random_stream_lock(estimator: Any) -> AbstractContextManager:
    """To be held while it is fitted. Other estimators need not wait."""
    from sklearn.svm import LinearSVC, LinearSVR

    parts = [estimator, *estimator.get_params().values()]
    uses_stream = any(
        isinstance(part, LinearSVC | LinearSVR)
        or getattr(part, "solver", None) == "liblinear"
        or getattr(part, "probability", None) is True  # libsvm then draws from such a stream too.
        for part in parts
    )
    return _STREAM if uses_stream else nullcontext()
