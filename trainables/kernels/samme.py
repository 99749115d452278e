"""The bookkeeping of AdaBoost (SAMME) as scikit-learn does it, whatever the weak learner."""

import numpy as np

from swarmsift.trainables.kernels.compiling import entry, inner
from swarmsift.trainables.kernels.lanes import LANES, load, multiply_add, spread, summed

EPSILON = np.finfo(np.float64).eps


def first_weights(count: int, weights: np.ndarray | None) -> np.ndarray:
    return np.full(count, 1 / count) if weights is None else np.maximum(weights / weights.sum(), EPSILON)


@inner
def _split_weight(weights: np.ndarray, wrong: np.ndarray) -> tuple[float, float]:
    whole = len(weights) - len(weights) % LANES
    missed_lanes = all_lanes = spread(0.0)
    for t in range(0, whole, LANES):
        missed_lanes = multiply_add(load(weights, t), load(wrong, t), missed_lanes)
        all_lanes = all_lanes + load(weights, t)
    missed, total = summed(missed_lanes), summed(all_lanes)
    for t in range(whole, len(weights)):
        missed, total = missed + weights[t] * wrong[t], total + weights[t]
    return missed, total - missed


@entry
def reweigh(weights: np.ndarray, wrong: np.ndarray, n_classes: int, learning_rate: float) -> tuple[float, float]:
    """Boost the weights of a learner's mistakes. Return its say, and the factor by which the other weights shrank.

    `wrong` holds 1.0 for each mistake and 0.0 elsewhere. The factor is 0 when boosting is over, and so is the
    say of a learner that is no better than chance.
    """
    missed, hit = _split_weight(weights, wrong)
    error = missed / (missed + hit)
    if error >= 1 - 1 / n_classes:
        return 0.0, 0.0
    if error == 0:
        return 1.0, 0.0
    say = learning_rate * (np.log((1 - error) / error) + np.log(n_classes - 1))
    # In logs, since the boost alone can overflow where the boosted weights do not.
    total = hit + np.exp(np.log(missed) + say)
    if_wrong, if_right = np.exp(say - np.log(total)), 1 / total
    for t in range(len(weights)):
        weights[t] = max(weights[t] * (if_wrong if wrong[t] else if_right), EPSILON)
    return say, if_right


def decisions(votes: np.ndarray, total_say: float) -> np.ndarray:
    """`decision_function`, from the say that each class (a row) got for each sample."""
    n_classes = len(votes)
    if n_classes == 2:
        return (votes[1] * (4 / total_say) - 2)[:, None]
    return (votes.T / total_say * n_classes - 1) / (n_classes - 1)
