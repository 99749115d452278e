"""Whole commands and the estimator, each beside its peer. Our times include every start-up cost.

python -m benchmarks.commands [packed default families classes trials estimator papers] [--data FOLDER]
"""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd
from scipy.stats import loguniform
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.svm import SVC

from benchmarks import peers
from benchmarks.papers import EXAMPLES, GOA, PSO
from swarmsift import SiftSearchCV
from swarmsift.environment import MLFLOW_OFFLINE
from swarmsift.storage.study_folder import StudyFolder

AS_THE_PEER = ["--scaler", "standard", "--class-weight", "none"]


def timed(scratch, *arguments):
    """Seconds for `swarmsift run` with a new MLflow store, and the study's folder."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    command = [sys.executable, "-m", "swarmsift", "run", *map(str, arguments), "--out", "study"]
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started, folder / "study"


def against_joblib(what, scratch, sample, *arguments):
    ours, folder = timed(scratch, *arguments, "--pack", "auto", "--outer", 0)
    theirs, distinct, gaps = peers.joblib_on_candidates(folder, sample)
    check = f"{distinct:,} distinct" + (f"; median score gap {gaps.median():.0e}" if len(gaps) else "")
    return what, "joblib", theirs, ours, check


def packed(scratch, _):
    for model, budget, sample in [("svm", 20_000, 300), ("adaboost", 10_000, 24)]:
        for searcher in ("sift", "pso"):
            options = ["--model", model, "--budget", budget, "--searcher", searcher, *AS_THE_PEER]
            yield against_joblib(f"{budget:,} packed, {searcher}, {model}", scratch, sample, "wdbc", *options)


def papers(scratch, data):
    for engine in ("tune", "inline"):
        if (kidney := data.absolute() / "kidney_disease.csv").exists():
            arguments = [EXAMPLES / f"{PSO}.toml", "--table", kidney, "--engine", engine]
            yield against_joblib(f"The kidney paper's search, {engine}", scratch, 150, *arguments)
        yield against_joblib(
            f"The GOA paper's search, {engine}", scratch, 400, EXAMPLES / f"{GOA}.toml", "--engine", engine
        )


def default(scratch, _):
    for model, share in [("svm", 1), ("adaboost", 0.05)]:
        ours, folder = timed(scratch, "wdbc", "--model", model)
        theirs, auc = peers.nested_optuna(model, share)
        check = f"outer AUC {StudyFolder(folder).finished_result().estimate.mean:.3f}, peer {auc:.3f}"
        yield f"The default command, {model}", "nested Optuna", theirs, ours, check


def families(scratch, _):
    """The default command with each family, against the SVM's. A first round compiles the kernels."""
    seconds = {model: [] for model in ("svm", "auto", "logistic", "lightgbm")}
    for _ in range(4):
        for model, times in seconds.items():
            times.append(timed(scratch, "wdbc", "--model", model)[0])
    medians = {model: statistics.median(times[1:]) for model, times in seconds.items()}
    for model in list(medians)[1:]:
        yield f"The default command, {model}", "`--model svm`", medians["svm"], medians[model], "median of 3"


def classes(scratch, _):
    """The default command on a generated table of 100 classes."""
    X, y = make_classification(
        1600, 64, n_informative=30, n_classes=100, n_clusters_per_class=1, class_sep=2, random_state=0
    )
    table = Path(scratch, "classes.csv")
    pd.DataFrame(X).add_prefix("x").assign(y=[f"c{label}" for label in y]).to_csv(table, index=False)
    ours, folder = timed(scratch, table, "--target", "y")
    theirs, auc = peers.plain_lightgbm(X, y)
    check = f"outer AUC {StudyFolder(folder).finished_result().estimate.mean:.3f}, peer {auc:.3f}"
    yield "The default command, 1,600 x 64, 100 classes", "One cross-validation of LightGBM", theirs, ours, check


def trials(scratch, _):
    ours, _ = timed(scratch, "wdbc", "--model", "svm", "--searcher", "random", "--budget", 1000, "--outer", 0)
    with redirect_stdout(io.StringIO()):
        theirs = 1000 * peers.plain_tune(scratch, trials=20)
    yield "1,000 candidates, each a trial and a run", "Tune and its callback", theirs, ours, ""


def estimator(*_):
    X, y = load_breast_cancer(return_X_y=True)
    theirs, count = peers.genetic_opt(X, y, generations=12)
    ranges = {"C": loguniform(0.1, 1000), "gamma": loguniform(0.001, 1)}
    for searcher in ("sift", "ga"):
        search = SiftSearchCV(SVC(), ranges, searcher=searcher, cv=5, scoring="roc_auc", random_state=0)
        search.set_params(budget=2).fit(X, y)  # Loads the kernels, as the peer's imports are not counted either.
        started = time.perf_counter()
        search.set_params(budget=count).fit(X, y)
        yield (
            f"`SiftSearchCV`, {searcher}",
            "sklearn-genetic-opt",
            theirs,
            time.perf_counter() - started,
            f"{count} candidates",
        )


def main():
    parts = {part.__name__: part for part in (packed, default, families, classes, trials, estimator, papers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--data", type=Path, default=Path("data"))
    options = parser.parse_args()
    os.environ.update(MLFLOW_OFFLINE)
    print("| What | Peer | Peer, s | swarmsift, s | Ratio | Check |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        # Compiles the kernels, which happens once for an installation.
        quick = ["--budget", 20, "--outer", 0, "--engine", "inline", "--tracking-uri", "none"]
        timed(scratch, "iris", "--model", "auto,adaboost,boosted-svm", "--searcher", "random", *quick)
        for name in options.parts:
            for what, peer, theirs, ours, check in parts[name](scratch, options.data):
                print(f"| {what} | {peer} | {theirs:,.1f} | {ours:.2f} | {theirs / ours:.3g} | {check} |", flush=True)


if __name__ == "__main__":
    main()
