"""The same work done with other tools, as their documentation sets them up."""

import json
import time
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from swarmsift.settings.objects import PythonObjects
from swarmsift.storage.snapshot import load_snapshot
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import Journal
from swarmsift.trainables.models import CLASSIFIERS
from swarmsift.workflow.problem import build_problem

CORES = 2
ESTIMATORS = {"svm": SVC, "adaboost": AdaBoostClassifier}


def _cross_validate(pipeline, X, y, splits, metric):
    with warnings.catch_warnings(action="ignore"):
        return cross_val_score(pipeline, X, y, cv=splits, scoring=metric).mean()


def joblib_on_candidates(path, sample):
    """Seconds for a study's distinct candidates, scaled up from a random sample; their count; the scores' gaps."""
    folder = StudyFolder(path)
    settings, dataset = folder.read_settings(), load_snapshot(folder)
    with Journal.open(folder.journal_file) as journal:
        _, problem = build_problem(settings, dataset.features, dataset.target, journal.scopes(), PythonObjects())
    (model,) = problem.models.values()
    rows = pd.read_csv(folder.candidates_file).drop(columns="index").drop_duplicates().dropna(subset="score")
    drawn, jobs = rows.sample(min(sample, len(rows)), random_state=0), []
    for row in drawn.to_dict("records"):
        chosen, splits = json.loads(row["features"]), problem.scopes[0].splits(row["partition"])
        table = dataset.features[chosen]
        estimator = model.estimator({name: row[name] for name in settings.params}, len(splits[0][0]), 0)
        preparer = problem.preparation_for(model).transformer(table, problem.target, chosen)
        if len(preparer.transformers) == 1 and not table.isna().any(axis=None):
            # The peer gets the leanest pipeline that does the job.
            pipeline, table = make_pipeline(preparer.transformers[0][1][1:], estimator), table.to_numpy()
        else:
            pipeline = make_pipeline(preparer, estimator)
        jobs.append(delayed(_cross_validate)(pipeline, table, dataset.labels, splits, settings.metric))
    with Parallel(CORES) as parallel:
        parallel(jobs[:CORES])  # Its start-up is not counted, since it would be scaled up too.
        started = time.perf_counter()
        scores = parallel(jobs)
    seconds = (time.perf_counter() - started) * len(rows) / len(jobs)
    # A rule picks other columns in each fold, so only masks can be checked.
    return seconds, len(rows), np.abs(drawn.score - scores)[drawn.rule.isna()]


def _optuna_search(model, X, y, test, trials, select):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    ranges = CLASSIFIERS[model].parameters(X.shape[1], X.shape[1])

    def build(trial):
        params = {
            name: (trial.suggest_int if span.integer else trial.suggest_float)(name, span.low, span.high, log=span.log)
            for name, span in ranges.items()
        }
        mask = np.array([not select or trial.suggest_categorical(f"x{n}", [True, False]) for n in range(X.shape[1])])
        return make_pipeline(StandardScaler(), ESTIMATORS[model](**params)), mask | ~mask.any()

    def objective(trial):
        pipeline, mask = build(trial)
        return _cross_validate(pipeline, X[:, mask], y, StratifiedKFold(5, shuffle=True, random_state=0), "roc_auc")

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, n_trials=trials)
    pipeline, mask = build(study.best_trial)
    return roc_auc_score(test[1], pipeline.fit(X[:, mask], y).decision_function(test[0][:, mask]))


def nested_optuna(model, share):
    """Seconds for the main search, five outer ones and their baselines, scaled up from this share of the trials."""
    X, y = load_breast_cancer(return_X_y=True)
    outer = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    plans = [(split, 300, True) for split in [*outer, (slice(None), slice(None))]] + [(one, 40, False) for one in outer]
    with Parallel(CORES) as parallel:
        parallel(delayed(_optuna_search)("svm", X, y, (X, y), 1, False) for _ in range(CORES))
        started = time.perf_counter()
        scores = parallel(
            delayed(_optuna_search)(model, X[train], y[train], (X[test], y[test]), round(trials * share), select)
            for (train, test), trials, select in plans
        )
    return (time.perf_counter() - started) / share, np.mean(scores[:5])


def plain_lightgbm(X, y):
    """Seconds for five folds at its defaults, and the mean of each class's AUC against the rest."""
    from lightgbm import LGBMClassifier

    started = time.perf_counter()
    auc = _cross_validate(LGBMClassifier(n_jobs=CORES, verbose=-1), X, y, 5, "roc_auc_ovr")
    return time.perf_counter() - started, auc


def plain_tune(folder, trials):
    """Seconds a trial, once Ray is up, for a function trainable and Ray's MLflow callback."""
    from mlflow import MlflowClient
    from ray import tune
    from ray.air.integrations.mlflow import MLflowLoggerCallback

    from swarmsift.engines.ray_session import ray_session
    from swarmsift.settings import RunSettings

    X, y = load_breast_cancer(return_X_y=True)

    def objective(config):
        pipeline = make_pipeline(StandardScaler(), SVC(C=config["C"], gamma=config["gamma"]))
        return {"auc": cross_val_score(pipeline, X[:, config["mask"]], y, scoring="roc_auc").mean()}

    masks = [(np.random.default_rng(seed).random(30) < 0.5).tolist() for seed in range(trials)]
    space = {"C": tune.loguniform(0.1, 1000), "gamma": tune.loguniform(0.001, 1), "mask": tune.choice(masks)}
    uri = f"sqlite:///{folder}/peer.db"
    MlflowClient(uri).create_experiment("peer", f"{folder}/artifacts")
    callback = MLflowLoggerCallback(tracking_uri=uri, experiment_name="peer")
    with ray_session(RunSettings()):
        started = time.perf_counter()
        results = tune.Tuner(
            objective,
            param_space=space,
            tune_config=tune.TuneConfig(num_samples=trials),
            run_config=tune.RunConfig(storage_path=f"{folder}/tune", callbacks=[callback], verbose=0),
        ).fit()
        assert not results.num_errors
        return (time.perf_counter() - started) / trials


def genetic_opt(X, y, generations):
    """Seconds on one core, and how many subsets it cross-validated."""
    from sklearn_genetic import GAFeatureSelectionCV

    model = make_pipeline(StandardScaler(), SVC())
    search = GAFeatureSelectionCV(
        model, cv=5, scoring="roc_auc", population_size=20, generations=generations, verbose=False
    )
    started = time.perf_counter()
    search.fit(X, y)
    seconds = time.perf_counter() - started
    return seconds, len({tuple(mask) for mask in search.cv_results_["features"]})
