"""The cost of one candidate on one core, beside a peer on the same candidates and folds.

python -m benchmarks.candidates [--tables wdbc,colon] [--models svm] [--data FOLDER]
"""

import argparse
import multiprocessing
import resource
import sys
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import _libsvm
from threadpoolctl import threadpool_limits

from swarmsift.spaces import SearchSpace
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.folds import Splitter
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.models import models_for
from swarmsift.trainables.models.svm import SVM, max_iterations
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Classes, Quantity
from swarmsift.trainables.tasks import Purpose, Task

LARGE = "20000x100"
FILES = {"spambase": "spambase.data", "colon": "colon.csv", "arrhythmia": "arrhythmia.data", "ames": "AmesHousing.csv"}
# For each table, how many candidates to time with each model.
COUNTS = {
    "wdbc": {
        "svm": 300,
        "adaboost": 20,
        "boosted-svm": 40,
        "knn": 50,
        "naive-bayes": 50,
        "lda": 50,
        "logistic": 50,
        "lightgbm": 20,
    },
    "spambase": {"svm": 10, "adaboost": 4, "boosted-svm": 2},
    "colon": {"svm": 40, "adaboost": 3, "boosted-svm": 20},
    "arrhythmia": {"svm": 20, "adaboost": 4, "boosted-svm": 5},
    "ames": {"svr": 8, "ridge": 10},
    LARGE: {"svm": 3, "adaboost": 2},
}
# A score further than this from the peer's fails the run. Boosting magnifies a tie or a row on a boundary.
MEDIAN_GAP, LARGEST_GAP = 0.005, 0.1


def load(table, folder):
    """Features, and class numbers or floats."""
    if table == "ames":
        frame = pd.read_csv(folder / FILES[table], keep_default_na=False, na_values=[""])
        return frame.drop(columns=["Order", "PID", "SalePrice"]), frame["SalePrice"].to_numpy(float)
    if table == "wdbc":
        X, y = datasets.load_breast_cancer(return_X_y=True)
    elif table == LARGE:
        X, y = datasets.make_classification(20_000, 100, n_informative=6, flip_y=0.05, random_state=0)
    else:
        values = pd.read_csv(folder / FILES[table], header=None, na_values="?").to_numpy(float)
        X, y = values[:, :-1], np.unique(values[:, -1], return_inverse=True)[1]
    return pd.DataFrame(X).rename(columns=str), y


def make_problem(features, labels, name, outer=0, holdout=None):
    target = Quantity(labels) if labels.dtype.kind == "f" else Classes.numbered(labels)
    model, width = models_for(target)[name], features.shape[1]
    scopes = Splitter(target, np.arange(len(labels))).scopes(folds=5, outer=outer, seed=0, holdout=holdout)
    space = SearchSpace(features.columns, model.parameters(width, width))
    return Problem(features, target, scopes, space, {name: model}, METRICS[target.default_metric])


def with_evaluator(problem):
    evaluator, space = Evaluator(problem), problem.space

    def score(candidate):
        return evaluator.evaluate(Task(Purpose.SCORE, 0, candidate)).score

    # Loads the kernels and prepares the folds, which a worker does once. A timed candidate would leave its fits behind.
    score(space.decode(np.arange(space.n_features) == 0, space.typical_genes(1)))
    return score


def one_against_rest_auc(n_classes, estimator, X, y):
    known = estimator.decision_function(X)
    scores = np.full((len(y), n_classes), known.min() - 1)
    scores[:, estimator.classes_] = known
    return np.mean([roc_auc_score(y == label, scores[:, label]) for label in np.unique(y)])


def with_cross_val_score(problem):
    """The peer gets the lightest pipeline that the table allows, and a plain array unless it holds text."""
    features, splits = problem.features, problem.scopes[0].splits()
    numbers = features.to_numpy() if features.select_dtypes(exclude="number").empty else None
    imputer = [SimpleImputer(strategy="median", keep_empty_features=True)] if features.isna().any(axis=None) else []
    (model,) = problem.models.values()
    columns = problem.target.score_columns
    scoring = partial(one_against_rest_auc, columns) if columns > 1 else problem.metric.name

    def score(candidate):
        if numbers is None:
            chosen = candidate.feature_names(problem.space.features)
            X, steps = features[chosen], [problem.preparation.transformer(features, problem.target, chosen)]
        else:
            X, steps = numbers[:, candidate.mask(features.shape[1])], [*imputer, StandardScaler()]
        pipeline = make_pipeline(*steps, model.estimator(candidate.params, len(splits[0][0]), seed=0))
        return cross_val_score(pipeline, X, problem.target.labels, cv=splits, scoring=scoring).mean()

    return score


class DirectLibsvm(SVM):
    """libsvm on our prepared folds and with our metric, without scikit-learn's checks. Two classes only."""

    def index(self, fold):
        _libsvm.set_verbosity_wrap(0)
        return fold.train.T.astype(float, "C"), fold.test.T.astype(float, "C"), fold.target.labels.astype(float)

    def decide(self, fold, index, columns, params):
        train, test, labels = index
        fitted = _libsvm.fit(train.take(columns, axis=1), labels, **params, max_iter=max_iterations(len(labels)))
        return -_libsvm.decision_function(test.take(columns, axis=1), *fitted[:7], gamma=params["gamma"])


def timed(scorers, candidates):
    """Each scorer's milliseconds a candidate, and its scores. They take turns, so a busy spell slows all."""
    seconds, scores = np.zeros(len(scorers)), [[] for _ in scorers]
    for start in range(0, len(candidates), 20):
        for number, score in enumerate(scorers):
            started = time.process_time()
            scores[number] += map(score, candidates[start : start + 20])
            seconds[number] += time.process_time() - started
    return 1000 * seconds / len(candidates), np.array(scores)


def compare(table, features, labels, name):
    """Print a line for each peer, and return whether the scores agree."""
    holdout = 0.2 if table == LARGE else None  # Five folds would take too long.
    problem = make_problem(features, labels, name, holdout=holdout)
    space, count = problem.space, COUNTS[table][name]
    candidates = list(map(space.decode, *space.sample(count, np.random.default_rng(0))))
    peers = {"`cross_val_score`": with_cross_val_score(problem)}
    if (table, name) == ("wdbc", "svm"):
        peers["libsvm"] = with_evaluator(replace(problem, models={"svm": DirectLibsvm()}))
    times, scores = timed([with_evaluator(problem), *peers.values()], candidates)
    gaps = np.where(np.isnan(scores[1:]) & np.isnan(scores[0]), 0, np.abs(scores[1:] - scores[0]))
    for peer, theirs, gap in zip(peers, times[1:], gaps, strict=True):
        figures = f"{theirs:,.1f} | {times[0]:,.2f} | {theirs / times[0]:.1f} | {np.median(gap):.0e}, {gap.max():.0e}"
        print(f"| {table} | {name} | {count} | {peer} | {figures} |", flush=True)
    return np.median(gaps) <= MEDIAN_GAP and gaps.max() <= LARGEST_GAP


def peak_megabytes(name):
    """Of a process that prepares every fold of a default study of the large table, and fits on all columns."""
    import swarmsift.trainables.trainable  # noqa: F401  (A worker holds Ray's libraries too.)

    problem = make_problem(*load(LARGE, None), name, outer=5)
    evaluator, space = Evaluator(problem), problem.space
    everything = space.decode(np.ones(space.n_features, bool), space.typical_genes(space.n_features))
    cheap = everything.of(np.arange(space.n_features) == 0, {})
    tasks = [Task(Purpose.SCORE, scope, cheap, linear=True) for scope in range(len(problem.scopes))]
    with threadpool_limits(1):
        for task in [*tasks, Task(Purpose.SCORE, 0, everything)]:
            if error := evaluator.evaluate(task).error:
                raise RuntimeError(error)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", default=",".join(COUNTS))
    parser.add_argument("--models", help="by default, all that are listed for a table")
    parser.add_argument("--data", type=Path, default="data", help=f"holds {', '.join(FILES.values())}")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    wanted = {
        table: [name for name in COUNTS[table] if not options.models or name in options.models.split(",")]
        for table in options.tables.split(",")
    }
    # First, since a new process inherits its parent's peak.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in wanted.get(LARGE, []):
            print(f"Peak memory on {LARGE} with {name}: {pool.apply(peak_megabytes, [name]):.0f} MB\n", flush=True)

    print("| Table | Model | Candidates | Peer | Peer, ms | swarmsift, ms | Ratio | Score gap, median and largest |")
    print("|---|---|---|---|---|---|---|---|")
    agreed = []
    for table, names in wanted.items():
        if table in FILES and not (options.data / FILES[table]).exists():
            print(f"Skipped {table}: there is no {options.data / FILES[table]}.", file=sys.stderr)
            continue
        with threadpool_limits(1):
            agreed += map(partial(compare, table, *load(table, options.data)), names)
    if not all(agreed):
        sys.exit(f"Scores differ by more than {MEDIAN_GAP} in the median, or {LARGEST_GAP} at most.")


if __name__ == "__main__":
    main()
