"""Finds clusters of rows that nearly copy each other, where no column says so.

Rows are joined, nearest first, until the next joins are much longer than the last. The clusters matter if a row
shares its label with its nearest neighbour, but not with the nearest row outside its cluster. In a table that is
merely easy to predict, it shares its label with both.
"""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform

from swarmsift.tables.audit.likeness import EVIDENCE, FAIR_EVIDENCE, FEWEST_SUBJECTS, Sample, Variable, even_count

MOST_EXAMINED = 2000
FEWEST_ROWS, FEWEST_FEATURES = 30, 3
MANY_CLUSTERS = 10
TIGHT = 0.25  # The distance to a copy, as a share of that to any other row.


def find_near_copies(sample: Sample) -> np.ndarray | None:
    """Each row's cluster, if there are such."""
    target, features = sample.target, sample.features.values()
    # Where one value is common, rows are close by coincidence.
    axes = [each.values for each in features if each.is_ordered and each.counts.max() <= len(each.codes) / 4]
    if len(axes) < max(FEWEST_FEATURES, len(features) / 3) or len(target.codes) < FEWEST_ROWS or len(target.counts) < 2:
        return None
    points = np.column_stack(axes) / len(target.codes)
    # In a long table, the rows around one point still have their copies beside them, as a random sample would not.
    rows = np.linalg.norm(points - points[0], axis=1).argsort(kind="stable")[:MOST_EXAMINED]
    distances = pdist(points[rows])
    joins = linkage(distances, "single")
    radius = _radius(joins)
    if radius is None or not _share_labels(squareform(distances), fcluster(joins, radius, "distance"), rows, target):
        return None
    from sklearn.neighbors import radius_neighbors_graph  # It takes longer to import than most tables to read.

    return connected_components(radius_neighbors_graph(points, radius), directed=False)[1]


def _radius(joins: np.ndarray) -> float | None:
    """Where the joins' lengths rise most steeply, before any cluster holds a quarter of the rows."""
    lengths, largest = joins[:, 2] + 1e-3, np.maximum.accumulate(joins[:, 3])
    cuts = np.arange(10, min(int(largest.searchsorted(len(joins) / 4)) + 1, len(joins) - 3))
    if not len(cuts):
        return None
    reach = np.minimum(cuts, len(joins) - cuts) // 20
    cut = cuts[(np.log(lengths[cuts + reach] / lengths[cuts - reach - 1]) * cuts).argmax()]
    return joins[cut - 1 : cut + 1, 2].mean() + 1e-6


def _share_labels(distances: np.ndarray, clusters: np.ndarray, rows: np.ndarray, target: Variable) -> bool:
    sizes = np.bincount(clusters)
    if even_count(sizes) < max(FEWEST_SUBJECTS, 0 if target.is_ordered else 2 * len(target.counts)):
        return False
    members = np.flatnonzero(sizes[clusters] > 1)
    np.fill_diagonal(distances, np.inf)
    inside = distances[members]
    outside = np.where(clusters[members, None] == clusters, np.inf, inside)
    near, far = (
        target.differences(rows[members], rows[each.argmin(axis=1)]).mean() / target.chance()
        for each in (inside, outside)
    )
    # The looser the clusters, the more they could be the structure that a model is meant to learn.
    looseness = np.median(inside.min(axis=1) / outside.min(axis=1))
    evidence = target.evidence(near, far, pairs=len(rows) - clusters.max())
    hold_most_rows = len(members) >= 0.85 * len(rows)
    if looseness < TIGHT and hold_most_rows:
        return near < far / 2 and far > 2 * looseness and evidence > FAIR_EVIDENCE
    is_step = far > max(4 * near, min(0.3 + 6 * near, 0.6)) and evidence > EVIDENCE
    return is_step and (hold_most_rows or even_count(sizes) >= MANY_CLUSTERS)
