"""Whether a new table's outcome is as common, or as large, as the model expects."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import norm

from swarmsift.study.intervals import NORMAL_QUANTILE
from swarmsift.study.result import Interval, OutcomeShift
from swarmsift.trainables.target import Classes, Target, effective_size

# A shift is named when it is both beyond chance and this many of the outcome's standard deviations.
SIGNIFICANCE_LEVEL, SIZE = 0.01, 0.1


def find_outcome_shift(
    training: Target,
    new: Target,
    answers: np.ndarray,
    class_names: list[str],
    is_calibrated: bool,
    subjects: tuple[np.ndarray | None, np.ndarray | None] = (None, None),
) -> OutcomeShift | None:
    """Of several classes, that of the one which has moved most. `subjects` number the rows of the two tables.

    Unless the probabilities are calibrated to the classes' shares, they are off by design, and only the shares count.
    """
    # Of two classes only the positive one has answers, and a quantity has no name.
    names: Sequence[str | None] = class_names[-answers.shape[1] :] if class_names else [None]
    series = zip(names, _outcomes(training), _outcomes(new), answers.T, strict=True)
    level, found = norm.isf(SIGNIFICANCE_LEVEL / len(names) / 2), []
    for name, old, now, predicted in series:
        spread, change = np.sqrt(training.variance(old)), new.mean(now) - training.mean(old)
        old_rows, new_rows = _independent_rows(training, old, subjects[0]), _independent_rows(new, now, subjects[1])
        share = new_rows / (old_rows + new_rows)
        pooled_variance = (1 - share) * spread**2 + share * new.variance(now) + share * (1 - share) * change**2
        change_error = np.sqrt(pooled_variance * (1 / old_rows + 1 / new_rows))
        has_shifted = abs(change) > max(level * change_error, SIZE * spread)
        miss = new.mean(predicted - now)
        miss_error = np.sqrt(new.variance(predicted - now) / _independent_rows(new, predicted - now, subjects[1]))
        # With few rows of a class, or none, the rows' own spread is too small.
        least_error = np.sqrt(new.mean(predicted * (1 - predicted)) / new_rows) if name else spread / new_rows
        miss_error = max(miss_error, least_error)
        by_chance = miss_error * np.sqrt(1 + new_rows / old_rows)  # The model has the training rows' luck in it too.
        is_off = is_calibrated and abs(miss) > max(level * by_chance, SIZE * spread)
        if has_shifted or is_off:
            margin = NORMAL_QUANTILE * miss_error
            error = Interval(mean=miss, low=miss - margin, high=miss + margin)
            found.append(
                OutcomeShift(
                    label=name,
                    has_shifted=bool(has_shifted),
                    training=training.mean(old),
                    observed=new.mean(now),
                    predicted=new.mean(predicted),
                    error=error,
                )
            )
    return max(found, key=lambda shift: abs(shift.observed - shift.training), default=None)


def _independent_rows(target: Target, values: np.ndarray, subjects: np.ndarray | None) -> float:
    """How many such rows, of equal weight, would give as steady a mean of the values."""
    shares = target.row_weights / target.row_weights.sum()
    influence = shares * (values - target.mean(values))
    if subjects is not None:
        shares, influence = np.bincount(subjects, shares), np.bincount(subjects, influence)
    if not np.ptp(values[target.row_weights > 0]) or not influence.any():
        return effective_size(shares)
    return min(target.variance(values) / (influence @ influence), len(target))


def _outcomes(target: Target) -> np.ndarray:
    """A row for each column of the model's answers."""
    series = target.indicators().astype(float)
    return series[1:] if isinstance(target, Classes) and target.is_binary else series
