"""Gets more out of noisy scores: pooling over partitions, and smoothing over neighbouring points."""

import numpy as np

# The Gaussian process. Distances are in the size's logarithm and in genes, and spreads in units of the noise.
SIZE_MEMORY, SIZE_REACH, GENE_REACH = 9.0, 6.0, 0.3
SETTINGS_SPREAD = 3.0
# Families share the curve over sizes. Each has its own level, and its own effect of the settings.
FAMILY_SPREAD, SPREAD_WITHIN_A_FAMILY = 4.0, 0.5
# Where scores have next to no noise, these shares of their own spread stand in.
LEAST_SETTINGS_SPREAD, LEAST_ERROR = 0.3, 0.01
FURTHEST = 3  # How many errors smoothing may move a score.
FEWEST_RIVALS = 4  # Fewer points cannot show what they share.


def pooled(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """From scores by point and partition, with gaps: each point's mean and count, and the noise between partitions."""
    scores, complete = _used_and_complete(scores)
    counts = np.count_nonzero(~np.isnan(scores), axis=1)
    if not len(complete) or scores.shape[1] == 1:
        return np.nanmean(scores, axis=1), counts, 0.0
    noise = float(np.sqrt(np.median(complete.var(axis=1, ddof=1))))
    return np.nanmean(scores - _kindness(complete), axis=1), counts, noise


def unshared_noise(scores: np.ndarray) -> float:
    """As `pooled` gives it, without the part that all these points share on each partition."""
    scores, complete = _used_and_complete(scores)
    if len(complete) >= FEWEST_RIVALS:
        scores = complete - _kindness(complete)
    return pooled(scores)[2]


def _used_and_complete(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scores on the partitions that have any, and those of the points that were scored on all of them."""
    used = scores[:, ~np.isnan(scores).all(axis=0)]
    return used, used[~np.isnan(used).any(axis=1)]


def _kindness(complete: np.ndarray) -> np.ndarray:
    """Some partitions are kinder than others, which must not favour a point that was scored on those alone."""
    return np.median(complete - complete.mean(axis=1, keepdims=True), axis=0)


def smoothed(
    scores: np.ndarray, noise: float, error: float, sizes: np.ndarray, genes: np.ndarray, families: np.ndarray
) -> np.ndarray:
    """A Gaussian process's mean: a rough curve over sizes, plus a smooth effect of the family and the settings.

    `error` is that of each score, in units of the `noise`.
    """
    unit = max(scores.std() if np.ptp(scores) else 0, noise)
    if not unit:
        return scores
    apart = np.abs(np.log(sizes)[:, None] - np.log(sizes))
    similar_sizes = np.exp(-np.square(apart / SIZE_REACH) / 2)
    similar_genes = np.exp(-np.square((genes[:, None] - genes) / GENE_REACH).sum(axis=2) / 2)
    effects = max(SETTINGS_SPREAD * noise / unit, LEAST_SETTINGS_SPREAD) ** 2 * similar_genes
    same_family = families[:, None] == families
    if not same_family.all():
        level = max(FAMILY_SPREAD * noise / unit, LEAST_SETTINGS_SPREAD) ** 2
        effects = same_family * (level + SPREAD_WITHIN_A_FAMILY**2 * effects)
    covariance = np.exp(-apart / SIZE_MEMORY) + similar_sizes * effects
    errors = max(error * noise / unit, LEAST_ERROR) ** 2 * np.eye(len(scores))
    fitted = covariance @ np.linalg.solve(covariance + errors, (scores - scores.mean()) / unit)
    expected = scores.mean() + unit * fitted.round(6)  # Rounded, since BLAS's last bits depend on its threads.
    if same_family.all():
        return expected
    # A poor family's wide swings must not move a good one's precise scores.
    return expected.clip(scores - FURTHEST * error * noise, scores + FURTHEST * error * noise)
