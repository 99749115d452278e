"""Scores a method on a table's unseen rows."""

import warnings

import numpy as np
from sklearn.metrics import r2_score, roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.quality import suites, tables
from benchmarks.quality.methods import Problem


def measure(method, name, seed, data):
    """The figures of each of the table's splits."""
    signal = tables.load(name, data, seed).signal if name in tables.GENERATED else None
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        return [_measure_split(method, split, seed, signal) for split in suites.splits(name, seed, data)]


def _measure_split(method, split, seed, signal):
    train, test = split.train.drop(columns=split.target), split.test.drop(columns=split.target)
    answer = method(Problem(train, split.train[split.target], test, split.task, seed))
    figures = {"cpu_seconds": answer.cpu_seconds, "family": answer.family}
    for choice, (columns, values) in answer.predictions.items():
        figures[f"score_{choice}"] = _score(split, values)
        figures[f"share_{choice}"] = len(columns) / train.shape[1]
        if signal is not None:
            found = len(set(signal[train.columns.get_indexer(columns)]) - {-1})
            figures[f"found_{choice}"] = found / (signal.max() + 1)
            figures[f"false_{choice}"] = 1 - found / len(columns)
    return figures


def _score(split, values):
    """R², or the mean AUC of each class against the rest."""
    truth = split.test[split.target]
    if split.task == "regression":
        return r2_score(truth, values)
    classes = np.unique(split.train[split.target])
    return np.mean([roc_auc_score(truth == label, column) for label, column in zip(classes, values.T, strict=True)])
