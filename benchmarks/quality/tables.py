"""Tables in which every column is a number: public ones from files, the same padded with noise, and generated ones."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import KFold, StratifiedKFold

PADDING = 200
OUTER_FOLDS = 5
SAMPLED_ROWS = 500

DEVELOPMENT = ("hepatitis", "diabetes", "wdbc", "wpbc", "cleveland", "sonar", "ionosphere")
HELD_OUT = ("wbc", "student", "spambase", "arrhythmia", "colon")
REGRESSION = ("progression", "grades", "ames")
GENERATED = ("pairs", "mixed", "twins", "wide", "blocks")


class Table(NamedTuple):
    values: np.ndarray
    target: np.ndarray
    # For a generated table, the signal that each column carries. Noise is -1, and twins share a number.
    signal: np.ndarray | None = None

    @property
    def regression(self):
        return self.target.dtype.kind == "f"

    def splits(self, seed):
        splitter = KFold if self.regression else StratifiedKFold
        return list(splitter(OUTER_FOLDS, shuffle=True, random_state=seed).split(self.values, self.target))


def load(name, folder, seed):
    """A name that ends in + is the table with 200 row-shuffled copies of its own columns."""
    rng = np.random.default_rng([seed, *name.encode()])
    if name in GENERATED:
        values, target, signal = _generate(name, rng)
        order = rng.permutation(len(signal))
        return Table(values[:, order], target.astype(int), signal[order])
    features, target = _read(name.removesuffix("+"), Path(folder))
    values = features.apply(_as_numbers).to_numpy(float)
    values = values[:, np.nanstd(values, axis=0) > 0]
    if name.endswith("+"):
        values = np.hstack([values, rng.permuted(values[:, np.arange(PADDING) % values.shape[1]], axis=0)])
    # No method may gain from finding the real columns first.
    values = values[:, rng.permutation(values.shape[1])]
    return Table(values, target.to_numpy(int if target.dtype == bool else float))


def _as_numbers(column):
    return column if pd.api.types.is_numeric_dtype(column) else column.astype("category").cat.codes


def _read(name, folder):
    def bare(file):
        return pd.read_csv(folder / file, header=None, na_values="?")

    def last_is(table, positive):
        return table.iloc[:, :-1], table.iloc[:, -1] == positive

    match name:
        case "hepatitis":
            table = bare("hepatitis.data")
            return table.iloc[:, 1:], table[0] == 1
        case "diabetes":
            return last_is(pd.read_csv(folder / "diabetes.csv"), 1)
        case "wdbc":
            table = bare("wdbc.data")
            return table.iloc[:, 2:], table[1] == "M"
        case "wpbc":
            table = bare("wpbc.data")
            return table.iloc[:, 3:], table[1] == "R"
        case "cleveland":
            return last_is(bare("processed.cleveland.data"), 0)
        case "sonar":
            return last_is(bare("sonar.all-data"), "M")
        case "ionosphere":
            return last_is(bare("ionosphere.data"), "b")
        case "wbc":
            return last_is(bare("breast-cancer-wisconsin.data").drop_duplicates(0).iloc[:, 1:], 4)
        case "spambase":
            return last_is(bare("spambase.data").drop_duplicates().sample(SAMPLED_ROWS, random_state=0), 1)
        case "arrhythmia":
            return last_is(bare("arrhythmia.data"), 1)
        case "colon":
            features, target = last_is(bare("colon.csv"), 1)
            return np.log(features), target
        case "student":
            table = pd.read_csv(folder / "student-mat.csv", sep=";")
            return table.drop(columns=["G1", "G2", "G3"]), table["G3"] < 10
        case "grades":
            table = pd.read_csv(folder / "student-mat.csv", sep=";")
            return table.drop(columns="G3"), table["G3"]
        case "ames":
            table = pd.read_csv(folder / "AmesHousing.csv").sample(SAMPLED_ROWS, random_state=0)
            return table.drop(columns=["Order", "PID", "SalePrice"]), np.log(table["SalePrice"])
        case "progression":
            return datasets.load_diabetes(return_X_y=True, as_frame=True)
    raise ValueError(f"no table is called {name}")


def _generate(name, rng):
    rows, width = {"pairs": (400, 50), "twins": (400, 50), "wide": (100, 2000)}.get(name, (400, 100))
    values, signal = rng.normal(size=(rows, width)), np.full(width, -1)
    x, noise = values.T, rng.logistic(size=rows)
    match name:
        case "pairs":  # No column says anything alone.
            signal[:4] = range(4)
            target = 3 * x[0] * x[1] + 3 * x[2] * x[3] > noise
        case "mixed":  # Two slopes, a U shape and a pair.
            signal[:5] = range(5)
            target = 1.5 * (x[0] + x[1]) + 1.2 * (x[2] ** 2 - 1) + 2.5 * x[3] * x[4] > noise
        case "twins":  # Five slopes, each measured twice.
            signal[:10] = [*range(5), *range(5)]
            target = np.linspace(2, 1, 5) @ x[:5] > noise
            x[5:10] = x[:5] + 0.2 * x[5:10]
        case "blocks":  # Five slopes that stand alone, among blocks of correlated noise.
            signal[:5] = range(5)
            target = np.linspace(1.5, 0.7, 5) @ x[:5] > noise
            x[20:] += 1.5 * rng.normal(size=(4, rows)).repeat(20, axis=0)
        case "wide":
            signal[:5] = range(5)
            target = np.arange(rows) % 2 == 1
            x[:5] += 1.2 * target
    return values, target, signal
