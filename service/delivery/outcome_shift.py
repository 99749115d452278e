"""Whether a new table's outcome is as common, or as large, as the model expects."""

import numpy as np
from scipy.stats import norm

from swarmsift.study.intervals import CONFIDENCE
from swarmsift.study.result import Interval, OutcomeShift
from swarmsift.trainables.target import Classes, Target

# A shift is named when it is both beyond chance and this many of the outcome's standard deviations.
BEYOND_CHANCE, SIZE = 0.01, 0.1


def find_outcome_shift(
    training: Target, new: Target, answers: np.ndarray, class_names: list[str], is_calibrated: bool
) -> OutcomeShift | None:
    """Of several classes, that of the one which has moved most.

    Unless the probabilities are calibrated to the classes' shares, they are off by design, and only the shares count.
    """
    names: list[str | None] = [*class_names[-answers.shape[1] :]] or [None]
    series = zip(names, _outcomes(training), _outcomes(new), answers.T, strict=True)
    level, found = norm.isf(BEYOND_CHANCE / len(names) / 2), []
    for name, old, now, predicted in series:
        spread = old.std()
        change = now.mean() - old.mean()
        change_error = np.concatenate([old, now]).std() * np.sqrt(1 / len(old) + 1 / len(now))
        has_shifted = abs(change) > max(level * change_error, SIZE * spread)
        miss = (predicted - now).mean()
        miss_error = (predicted - now).std() / np.sqrt(len(now))
        # With few rows of a class, or none, the rows' own spread is too small.
        least_error = np.sqrt((predicted * (1 - predicted)).mean() / len(now)) if name else spread / len(now)
        miss_error = max(miss_error, least_error)
        by_chance = miss_error * np.sqrt(1 + len(now) / len(old))  # The model has the training rows' luck in it too.
        is_off = is_calibrated and abs(miss) > max(level * by_chance, SIZE * spread)
        if has_shifted or is_off:
            margin = norm.ppf((1 + CONFIDENCE) / 2) * miss_error
            error = Interval(mean=miss, low=miss - margin, high=miss + margin)
            found.append(
                OutcomeShift(
                    label=name,
                    has_shifted=bool(has_shifted),
                    training=old.mean(),
                    observed=now.mean(),
                    predicted=predicted.mean(),
                    error=error,
                )
            )
    return max(found, key=lambda shift: abs(shift.observed - shift.training), default=None)


def _outcomes(target: Target) -> np.ndarray:
    """A row for each column of the model's answers."""
    series = target.indicators().astype(float)
    return series[1:] if isinstance(target, Classes) and target.is_binary else series
