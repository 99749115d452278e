"""All that reaches into Tune's private parts, to keep a trial's cost small and flat."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch

from ray.tune.execution import class_cache
from ray.tune.experiment import trial as trial_module

REMEMBERED_TRIALS = 500


@contextmanager
def cheap_trials() -> Iterator[None]:
    with (
        # With variables of its own, a trial could not use the workers that Ray has started already.
        patch.multiple(class_cache, DEFAULT_ENV_VARS={}, ENV_VARS_TO_PROPAGATE=()),
        # Tune would fetch the one trainable from the cluster's store three times for each trial.
        patch.object(trial_module, "get_trainable_cls", cache(trial_module.get_trainable_cls)),
        patch.object(trial_module, "validate_trainable", cache(trial_module.validate_trainable)),
    ):
        yield


def forget_ended_trials(controller: Any) -> None:
    """Tune would keep each one's object and folder for ever. The journal has all that is needed of them."""
    controller = controller._tune_controller
    if len(controller._stopped_trials) < REMEMBERED_TRIALS:
        return
    ended = controller._stopped_trials - controller._trial_to_actor.keys()
    for trials in (controller._trials, controller._pending_trials_list):
        trials[:] = [trial for trial in trials if trial not in ended]
    controller._stopped_trials -= ended
    controller._trials_to_cache -= ended
    for trial in ended:
        controller._trial_metadata.pop(trial.trial_id, None)
        for folder in (trial.local_path, trial.path):
            shutil.rmtree(folder, ignore_errors=True)
