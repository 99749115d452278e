"""swarmsift through its public interface: one search on the training rows, and the models that it delivers."""

import functools
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_iris

import swarmsift
from benchmarks.quality.methods import OWN_CHOICE, SIZES, Answer, Prediction, Problem, cpu_time


def study(problem, sizes=SIZES, **options):
    """The study's own choice and its picks. Only the search and its first delivery are timed."""
    _warm_up(problem.task, **options)
    with tempfile.TemporaryDirectory() as folder:
        started = cpu_time()
        result = _run(problem, folder, options)
        seconds = cpu_time() - started
        predictions = {OWN_CHOICE: _predict(problem, result)}
        for size in sizes:
            predictions[size] = _predict(problem, swarmsift.pick(result.folder, max_features=size))
    return Answer(predictions, seconds, result.model)


@functools.cache
def _warm_up(task, **options):
    """Keeps imports and the loading of kernels out of the first table's time."""
    features, species = load_iris(return_X_y=True, as_frame=True)
    target = features.pop("sepal width (cm)") if task == "regression" else (species == 1).astype(int)
    with tempfile.TemporaryDirectory() as folder:
        _run(Problem(features, target, features, task, seed=0), folder, options)


def _run(problem, folder, options):
    if _two_classes(problem):
        options = options | {"positive": ["1"]}
    return swarmsift.run(
        problem.train.join(problem.target),
        target=problem.target.name,
        task=problem.task,
        seed=problem.seed,
        out=Path(folder, "study"),
        outer=0,
        engine="inline",
        workers=1,
        tracking_uri="none",
        **options,
    )


def _two_classes(problem):
    return not problem.regression and problem.target.nunique() == 2


def _predict(problem, result):
    rows = swarmsift.predict(result.folder, problem.test)
    if problem.regression:
        values = rows["prediction"]
    else:
        values = rows[[f"probability_{label}" for label in np.unique(problem.target)]]
    return Prediction(result.features, values.to_numpy(float))
