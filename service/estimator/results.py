"""`cv_results_`, in the layout of scikit-learn's searches."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.exceptions import FitFailedWarning

from swarmsift.errors import listing
from swarmsift.estimator.job import Job
from swarmsift.estimator.scoring import SCORE, searched_name
from swarmsift.spaces import Candidate
from swarmsift.study.journal import Entry
from swarmsift.trainables.tasks import Figure

CALLER = 5  # How far up the stack the user called `fit`.


class Results:
    """All proposals of a finished search."""

    def __init__(self, job: Job, entries: list[Entry], choice: Candidate, refit: Any) -> None:
        self._job, self._entries, self._refit = job, entries, refit
        self.n_splits = job.problem.scopes[0].inner.shape[1]
        self._choice = next(entry.position for entry in entries if entry.candidate == choice)
        # A scorer that returns a dict has told its metrics' names only now.
        figures = entries[self._choice].outcome.figures or {}
        returned = [key.removeprefix("test_") for key in figures if key.startswith("test_")]
        self.has_several = list(job.scorers) != [SCORE] or bool(returned)
        self.names, self.searched = list(job.scorers), job.searched
        if returned and self.names == [SCORE]:
            self.names, self.searched = returned, searched_name(returned, refit)

    def table(self, error_score: Any) -> dict[str, Any]:
        job, entries = self._job, self._entries
        params = [job.params_of(entry.candidate) for entry in entries]
        support = [job.support_of(entry.candidate) for entry in entries]
        table = {"params": params, **_parameter_columns(params), "support": support, "n_features": np.sum(support, 1)}
        for key in ("fit_time", "score_time"):
            means, by_split = self._figures(key, failed=0.0)
            table |= {f"mean_{key}": means, f"std_{key}": by_split.std(axis=1)}
        has_train = any(key.startswith("train_") for key in job.problem.other_metrics)
        sides = ["test", "train"] if has_train else ["test"]
        failed_score = np.nan if error_score == "raise" else error_score
        for name in self.names:
            for side in sides:
                key = f"{side}_{name}"
                means, by_split = self._figures(key, failed=failed_score)
                table |= {f"split{number}_{key}": scores for number, scores in enumerate(by_split.T)}
                table |= {f"mean_{key}": means, f"std_{key}": by_split.std(axis=1)}
            table[f"rank_test_{name}"] = self._ranks(name)
        return table

    def best_index(self, table: dict[str, Any]) -> int:
        if not callable(self._refit):
            return self._choice
        index = self._refit(table)
        if not isinstance(index, Integral):
            raise TypeError("best_index_ returned is not an integer")
        if not 0 <= int(index) < len(self._entries):
            raise IndexError("best_index_ index out of range")
        if error := self._entries[int(index)].outcome.error:
            raise ValueError(f"refit chose candidate {index}, which failed: {error}")
        return int(index)

    def report_failures(self, error_score: Any) -> None:
        errors = [entry.outcome.error for entry in self._entries if entry.outcome.error]
        if not errors:
            return
        message = f"{len(errors)} of {len(self._entries)} candidates failed. The first: {errors[0]}"
        if error_score == "raise":
            raise ValueError(message)
        warnings.warn(message, FitFailedWarning, stacklevel=CALLER)

    def warn_of_untried(self) -> None:
        """A short search can end before it has come to a family, or has varied a parameter."""
        space, candidates = self._job.problem.space, [entry.candidate for entry in self._entries]
        if space.families:
            tried = set(map(space.family_of, candidates))
            untried = [family for family in space.families if family not in tried]
        else:
            searched = [name for name, one in space.parameters.items() if one.decode(0) != one.decode(1)]
            unvaried = [name for name in searched if len({one.params[name] for one in candidates}) == 1]
            untried = [f"a second value of {name}" for name in unvaried]
        if untried:
            warnings.warn(f"The search ended before it tried {listing(untried)}. Raise the budget.", stacklevel=CALLER)

    def warn_of_undefined_splits(self, index: int) -> None:
        counts = [np.isnan(entry.outcome.fold_scores or []).sum() for entry in self._entries]
        is_pooled = not self._job.problem.metric.needs_estimator
        if count := counts[index]:
            remedy = "is that of all the splits' test rows together" if is_pooled else "leaves those out"
            warnings.warn(
                f"The score is undefined in {count} of {self.n_splits} splits, so it {remedy}.", stacklevel=CALLER
            )
        elif any(counts) and not is_pooled:
            message = (
                f"The score of {np.count_nonzero(counts)} other candidates leaves out splits where it is undefined."
            )
            warnings.warn(message, stacklevel=CALLER)

    def _ranks(self, name: str) -> np.ndarray:
        means, _ = self._figures(f"test_{name}", failed=np.nan)
        merit = np.nan_to_num(means, nan=-np.inf)
        if name == self.searched:
            merit[self._choice] = np.inf  # Even where the searcher passed over a slightly higher score.
        return rankdata(-merit, method="min").astype(np.int32)

    def _figures(self, key: str, failed: float) -> tuple[np.ndarray, np.ndarray]:
        figures = [self._even(failed) if entry.outcome.error else self._figure(entry, key) for entry in self._entries]
        return np.array([one.overall for one in figures], float), np.array([one.by_fold for one in figures], float)

    def _figure(self, entry: Entry, key: str) -> Figure:
        outcome = entry.outcome
        if key == f"test_{self.searched}":
            return Figure(outcome.score, outcome.fold_scores or [])
        # A kernel fits and scores in one go.
        untimed = {"fit_time": outcome.seconds / self.n_splits, "score_time": 0.0}
        return (outcome.figures or {}).get(key) or self._even(untimed.get(key, np.nan))

    def _even(self, value: float) -> Figure:
        return Figure(value, [value] * self.n_splits)


def _parameter_columns(params: list[dict[str, Any]]) -> dict[str, np.ma.MaskedArray]:
    """A candidate that lacks a parameter is masked in its column."""
    columns = {}
    for name in dict.fromkeys(name for own in params for name in own):
        values = {row: own[name] for row, own in enumerate(params) if name in own}
        are_numbers = all(isinstance(value, Real) for value in values.values())
        dtype = np.array(list(values.values())).dtype if are_numbers else np.dtype(object)
        column = np.ma.masked_all(len(params), dtype)
        for row, value in values.items():
            column[row] = value
        columns[f"param_{name}"] = column
    return columns
