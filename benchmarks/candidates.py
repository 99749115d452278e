"""The cost of one candidate on one core, as a ratio to `cross_val_score` on the same candidates and folds.

python -m benchmarks.candidates [--tables wdbc,digits] [--models svm]
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from swarmsift.spaces import SearchSpace
from swarmsift.trainables.evaluator import Evaluator, Problem
from swarmsift.trainables.folds import make_scopes
from swarmsift.trainables.models import MODELS
from swarmsift.trainables.tasks import Purpose, Task


def generated(rows, columns, **options):
    return datasets.make_classification(rows, columns, n_informative=6, flip_y=0.05, random_state=0, **options)


# Each table's loader, and how many candidates to time with the SVM and with AdaBoost.
TABLES = {
    "wdbc": (lambda: datasets.load_breast_cancer(return_X_y=True), 300, 30),
    "150x20": (lambda: generated(150, 20), 100, 10),
    "800x8": (lambda: generated(800, 8), 40, 10),
    "60x2000": (lambda: generated(60, 2000), 40, 4),
    "5000x50": (lambda: generated(5000, 50), 8, 3),
    "digits": (lambda: datasets.load_digits(return_X_y=True), 10, 4),
}


def one_against_rest_auc(estimator, X, y):
    scores = estimator.decision_function(X)
    return np.mean([roc_auc_score(y == label, scores[:, label]) for label in np.unique(y)])


def compare(X, y, model, count):
    """Milliseconds a candidate for the peer and for us, and the largest difference in AUC."""
    features = pd.DataFrame(X).rename(columns=str)
    scopes = make_scopes(y, np.arange(len(y)), inner=5, outer=0, seed=0)
    space = SearchSpace(features.columns, model.parameters(X.shape[1], X.shape[1]))
    candidates = list(map(space.decode, *space.sample(count, np.random.default_rng(0))))
    tasks = [Task(Purpose.SCORE, 0, candidate) for candidate in candidates]
    scoring = "roc_auc" if y.max() == 1 else one_against_rest_auc

    evaluator = Evaluator(Problem(features, y, scopes, model, "roc_auc"))
    evaluator.evaluate(tasks[0])  # Loads the kernels and prepares the folds, which a worker does once.
    started = time.perf_counter()
    ours = [evaluator.evaluate(task).score for task in tasks]
    our_seconds = time.perf_counter() - started

    splits = scopes[0].inner_splits()
    started = time.perf_counter()
    theirs = [
        cross_val_score(
            make_pipeline(StandardScaler(), model.estimator(candidate.params, len(y), seed=0)),
            X[:, candidate.mask(X.shape[1])],
            y,
            cv=splits,
            scoring=scoring,
        ).mean()
        for candidate in candidates
    ]
    their_seconds = time.perf_counter() - started
    return 1000 * their_seconds / count, 1000 * our_seconds / count, np.abs(np.subtract(ours, theirs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", default=",".join(TABLES))
    parser.add_argument("--models", default="svm,adaboost")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Table | Model | `cross_val_score`, ms | swarmsift, ms | Ratio | AUC difference, median and largest |")
    print("|---|---|---|---|---|---|")
    for table in options.tables.split(","):
        load, *counts = TABLES[table]
        for name in options.models.split(","):
            with threadpool_limits(1):
                theirs, ours, gaps = compare(*load(), MODELS[name], counts[name == "adaboost"])
            figures = f"{theirs:.0f} | {ours:.2f} | {theirs / ours:.1f} | {np.median(gaps):.0e}, {gaps.max():.0e}"
            print(f"| {table} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
