"""Environment variables for the libraries that we start."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

# MLflow reads these when it is imported. Left alone, it reports usage and fetches a model catalogue.
MLFLOW_OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}


@contextmanager
def environment(**values: str) -> Iterator[None]:
    """Set variables for a while, and leave the caller's as they were."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
