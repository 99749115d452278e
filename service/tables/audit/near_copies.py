"""Finds clusters of rows that nearly copy each other, where no column says so.

Rows are clustered by their measurements, from finely to coarsely. Clusters matter if their rows share a label that
neither the nearest row outside nor a linear model foretells. In a table that is merely easy to predict, a row agrees
with that nearest row about as often as with its own cluster.
"""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform

from swarmsift.tables.audit.likeness import FAIR_Z, WEAK_Z, Sample, effective_count

MAX_EXAMINED, CUTS = 2000, 24
MIN_ROWS, MIN_FEATURES = 30, 3
MIN_CLUSTERS, MANY_CLUSTERS = 6, 10
STRONG_Z = 7
# A row's distance to the rest of its cluster, as a share of that to the nearest row outside. Nine rows in
# ten must be under these.
TIGHT, APART, BLURRED = 0.5, 0.9, 1.3


class NearCopies(NamedTuple):
    clusters: np.ndarray
    is_certain: bool  # Else they are so few or so blurred that they may as well be kinds of case.
    reach: float  # A distance within which a row has its cluster, and seldom another.


def find_near_copies(sample: Sample) -> NearCopies | None:
    # Where one value is common, rows are close by coincidence.
    count, everyone = len(sample.rows), np.arange(len(sample.rows))
    axes = [each for each in sample.features.values() if each.is_ordered and each.counts.max() <= count / 4]
    if len(axes) < max(MIN_FEATURES, len(sample.features) / 3) or count < MIN_ROWS:
        return None
    points = np.hstack([each.encoded(everyone) for each in axes])
    # In a long table, the rows around one point still have their copies beside them, as a random sample would not.
    rows = np.sort(np.linalg.norm(points - points[0], axis=1).argsort(kind="stable")[:MAX_EXAMINED])
    points = points * _axis_weights(points[rows])
    condensed = pdist(points[rows])
    joins, distances = linkage(condensed, "ward"), squareform(condensed.astype(np.float32))
    lowest, highest = joins[len(joins) // 20, 2], joins[-MIN_CLUSTERS, 2]
    heights = np.geomspace(max(lowest, highest / 100), highest, CUTS) if highest else np.array([])
    cuts = (_judge_cut(fcluster(joins, height, "distance"), distances, rows, sample) for height in heights[::-1])
    best = max(filter(None, cuts), key=lambda cut: cut.is_certain, default=None)  # The coarsest, to split no subject.
    if best is None or not best.is_certain or count <= MAX_EXAMINED:
        return best
    from sklearn.neighbors import radius_neighbors_graph  # It takes longer to import than most tables to read.

    return best._replace(clusters=connected_components(radius_neighbors_graph(points, best.reach), directed=False)[1])


def _axis_weights(points: np.ndarray) -> np.ndarray:
    """A weight for each axis: high where nearest neighbours agree, as in a height, and low for noise."""
    weights = np.ones(points.shape[1])
    for _ in range(2):
        scaled = points * weights
        closeness = scaled @ scaled.T - (scaled**2).sum(axis=1) / 2
        np.fill_diagonal(closeness, -np.inf)
        spread = ((points - points[closeness.argmax(axis=1)]) ** 2).mean(axis=0) / 2
        weights = 1 / np.sqrt(spread + spread.mean() / 4 + 0.02)
    return weights


def _judge_cut(clusters: np.ndarray, distances: np.ndarray, rows: np.ndarray, sample: Sample) -> NearCopies | None:
    """The cut, if keeping its clusters whole would change the estimate."""
    target, sizes = sample.target, np.bincount(clusters)
    members, count = np.flatnonzero(sizes[clusters] > 1), effective_count(sizes)
    fewest = max(MIN_CLUSTERS, np.count_nonzero(sizes > 1) / 3, 0 if target.is_ordered else 2 * len(target.counts))
    if count < fewest or not target.expected_difference(rows):
        return None
    is_mate, mates = clusters[members, None] == clusters, sizes[clusters[members]] - 1
    outside = np.where(is_mate, np.float32(np.inf), distances[members])
    nearest = outside.argmin(axis=1)
    # How much labels differ, as shares of chance.
    far = target.differences(rows[members], rows[nearest]).mean() / target.expected_difference(rows)
    first, second = np.divmod(np.flatnonzero(is_mate), len(rows))
    within = (target.differences(rows[members[first]], rows[second]) / mates[first]).sum() / len(members)
    within /= target.expected_difference(rows)
    gap, z_score = min(far, 1) - within, target.z_score(within, far, pairs=len(rows) - clusters.max())
    if gap < 0.3 or z_score < WEAK_Z:
        return None

    to_outside = outside.min(axis=1)
    to_mates = np.bincount(first, distances[members[first], second]) / mates
    looseness = np.quantile(to_mates / np.maximum(to_outside, 1e-6), 0.9)
    predicted, holds_most_rows = sample.cross_validated_correlation(clusters, rows), len(members) >= 0.8 * len(rows)
    is_many = count >= MANY_CLUSTERS
    # The looser the clusters, the more they could be the structure that a model is meant to learn.
    if looseness < TIGHT:
        is_found = predicted < 0.85 and (holds_most_rows or (z_score > FAIR_Z and is_many))
    elif looseness < APART:
        is_found = predicted < 0.7 and holds_most_rows and z_score > FAIR_Z
    else:
        is_found = predicted < 0.25 and holds_most_rows and z_score > STRONG_Z and looseness < BLURRED
    reach = min(np.quantile(to_outside, 0.02), 1.5 * np.quantile(to_mates, 0.9) + 1e-6)
    return NearCopies(clusters, is_many and looseness < APART, reach) if is_found else None
