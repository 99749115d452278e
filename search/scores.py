"""Gets more out of noisy scores: pooling over partitions, and smoothing over neighbouring points."""

import numpy as np

# The Gaussian process. Distances are in the size's logarithm and in genes, and spreads in units of the noise.
SIZE_MEMORY, SIZE_REACH, GENE_REACH = 9.0, 6.0, 0.3
SETTINGS_SPREAD = 3.0
# A mean over partitions still holds the luck of the table's rows, which their spread does not show.
ERROR = 2.0
# Where scores have next to no noise, these shares of their own spread stand in.
LEAST_SETTINGS_SPREAD, LEAST_ERROR = 0.3, 0.01


def pooled(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """From scores by point and partition, with gaps: each point's mean and count, and the noise between partitions."""
    seen = ~np.isnan(scores)
    scores, counts = scores[:, seen.any(axis=0)], seen.sum(axis=1)
    whole = scores[counts == scores.shape[1]]
    if not len(whole) or scores.shape[1] == 1:
        return np.nanmean(scores, axis=1), counts, 0.0
    # Some partitions are kinder than others, which must not favour a point that was scored on those alone.
    kindness = np.median(whole - whole.mean(axis=1, keepdims=True), axis=0)
    return np.nanmean(scores - kindness, axis=1), counts, float(np.sqrt(np.median(whole.var(axis=1, ddof=1))))


def smoothed(scores: np.ndarray, noise: float, sizes: np.ndarray, genes: np.ndarray) -> np.ndarray:
    """A Gaussian process's mean: a rough curve over sizes, plus a smooth effect of the settings."""
    if not (unit := max(np.ptp(scores) and scores.std(), noise)):
        return scores
    apart = np.abs(np.log(sizes)[:, None] - np.log(sizes))
    distances = np.square((genes[:, None] - genes) / GENE_REACH).sum(axis=2) + np.square(apart / SIZE_REACH)
    settings = max(SETTINGS_SPREAD * noise / unit, LEAST_SETTINGS_SPREAD) ** 2 * np.exp(-distances / 2)
    covariance = np.exp(-apart / SIZE_MEMORY) + settings
    errors = max(ERROR * noise / unit, LEAST_ERROR) ** 2 * np.eye(len(scores))
    fitted = covariance @ np.linalg.solve(covariance + errors, (scores - scores.mean()) / unit)
    return scores.mean() + unit * fitted.round(6)  # Rounded, since BLAS's last bits depend on its threads.
