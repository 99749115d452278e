"""The process's environment: what our libraries need in it, and putting it back for the caller."""

import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# MLflow reads these when it is imported. Left alone, it reports usage and fetches a model catalogue.
MLFLOW_OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}


def collect_seldom() -> None:
    """For a process of our own. By default, a quarter of the time that the imports take goes to collecting garbage."""
    gc.set_threshold(100_000)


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


@contextmanager
def quiet(name: str) -> Iterator[None]:
    """Silence a library's logger for a while."""
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


@contextmanager
def undisturbed() -> Iterator[None]:
    """Undo what importing and starting Ray and MLflow do to the caller's process."""
    variables, hook, records = dict(os.environ), sys.excepthook, logging.getLogRecordFactory()
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        for name in os.environ.keys() - variables.keys():
            os.environ.pop(name, None)
        os.environ.update(variables.items() - os.environ.items())
        sys.excepthook = hook
        logging.setLogRecordFactory(records)
        if threading.current_thread() is threading.main_thread() and on_terminate is not None:
            signal.signal(signal.SIGTERM, on_terminate)
