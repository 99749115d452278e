"""What a report reads from a study's folder, beside the result."""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import BUDGETS, MAIN, Journal
from swarmsift.study.result import Result
from swarmsift.text import inert_cell


class History(NamedTuple):
    """The main search in proposal order. A failed candidate's score is NaN."""

    scores: np.ndarray
    params: list[dict[str, Any]]


class Predictions(NamedTuple):
    """Of the outer folds' test rows. Classes are numbered, and each has a column of probabilities.

    Rows of weight 0, such as those that were censored, are left out.
    """

    folds: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray
    weights: np.ndarray


def read_history(folder: StudyFolder, proposals: int | None = None) -> History:
    # candidates.csv spells out every subset, which on a wide table makes it many times larger than the journal.
    scores, params = [], []
    with Journal.open(folder.journal_file) as journal:
        for entry in islice(journal.entries(MAIN), proposals):
            scores.append(np.nan if entry.outcome.error else entry.outcome.score)
            params.append(entry.candidate.params)
    return History(np.array(scores), params)


def read_budgets(folder: StudyFolder) -> list[int]:
    with Journal.open(folder.journal_file) as journal:
        return journal.fact(BUDGETS)


def read_sample_sizes(folder: StudyFolder) -> list[int]:
    """Of a long table's race, from the smallest. Other tables have none."""
    with Journal.open(folder.journal_file) as journal:
        return journal.scopes()[0].sample_sizes[::-1]


def read_predictions(folder: StudyFolder, result: Result) -> Predictions:
    """Columns are taken by their place from the right, so the identifiers before them are never loaded."""
    width = len(pd.read_csv(folder.out_of_fold_file, nrows=0).columns)
    first = width - len(result.classes) - 3
    labels = dict.fromkeys(("actual", "prediction"), str if result.classes else float)
    places = range(first - 1 if is_weighted(result) else first, width)
    table = pd.read_csv(folder.out_of_fold_file, usecols=places, dtype=labels, na_filter=False)
    weights = table.pop("weight").to_numpy(float) if is_weighted(result) else np.ones(len(table))
    table, weights = table[weights > 0], weights[weights > 0]
    if result.classes:
        numbers = {inert_cell(name): number for number, name in enumerate(result.classes)}
        table = table.assign(**{column: table[column].map(numbers) for column in labels})
    folds, actual, predicted = (table[column].to_numpy() for column in ("fold", *labels))
    return Predictions(folds, actual, predicted, table.iloc[:, 3:].to_numpy(float), weights)


def is_weighted(result: Result) -> bool:
    return result.weighting is not None or result.horizon is not None
