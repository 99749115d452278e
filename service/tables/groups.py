"""Which rows must stay in one fold."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

# Equal rows count as copies when chance alone would give fewer twins than this.
CHANCE_TWINS = 0.01
# In standard errors: far beyond what any of a table's real measurements reaches by chance.
CASE_EVIDENCE = 4.5
MIN_CASES = 20


def group_rows(
    features: pd.DataFrame,
    labels: np.ndarray,
    keys: dict[str, np.ndarray],
    suspects: dict[str, np.ndarray],
    notes: list[str],
) -> np.ndarray:
    """A group number for each row. `keys` are the identifiers, and `suspects` the ranks of other columns' values."""
    reasons = {f"share a value of column {name!r}": key for name, key in keys.items()}
    reasons["are copies"] = find_copies(features)
    # One row of each known group: those that are linked already prove nothing.
    rows = np.unique(link_rows(list(reasons.values())), return_index=True)[1]
    evidence = {name: case_evidence(suspects[name][rows], labels[rows]) for name in sorted(suspects)}
    if (suspect := max(evidence, key=evidence.__getitem__, default=None)) and evidence[suspect] > CASE_EVIDENCE:
        reasons[f"look like repeats of one case, by column {suspect!r} (see --groups)"] = suspects[suspect]
    for reason, key in reasons.items():
        sizes = np.bincount(key[key >= 0])
        if repeated := sizes[sizes > 1].sum():
            notes.append(f"{repeated:,} rows {reason}; each such set stays in one fold.")
    return link_rows(list(reasons.values()))


def find_copies(features: pd.DataFrame) -> np.ndarray:
    """A key that copied rows share, and -1 for rows that only match because the columns are coarse."""
    rows = len(features)
    pattern, log_chance = np.zeros(rows, np.int64), np.zeros(rows)
    for _, column in features.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        pattern = pd.factorize(pattern * rows + codes)[0]
        if pattern.max() == rows - 1:
            return np.full(rows, -1)
        log_chance += np.log(np.bincount(codes)[codes] / rows)
    return np.where(log_chance < np.log(CHANCE_TWINS / rows), pattern, -1)


def case_evidence(ranks: np.ndarray, labels: np.ndarray) -> float:
    """How strongly a column behaves like a patient number that no name gave away. A rank of -1 is a gap.

    Rows with equal values of a measurement agree on the label about as often as rows with neighbouring
    values do. Rows of one patient agree far more often.
    """
    sizes = np.bincount(ranks[ranks >= 0])
    if (sizes > 1).sum() < MIN_CASES or sizes.max() > len(ranks) / 10:
        return 0.0
    rows = np.random.default_rng(0).permutation(np.flatnonzero(ranks >= 0))  # A file may be sorted by label.
    rows = rows[ranks[rows].argsort(kind="stable")]
    tied, agree = np.diff(ranks[rows]) == 0, np.diff(labels[rows]) == 0
    among_ties, among_neighbours = agree[tied].mean(), agree[~tied].mean()
    # In a long table even a slight excess is beyond chance, so most of the disagreement must also be gone.
    if 1 - among_ties >= (1 - among_neighbours) / 3:
        return 0.0
    return float((among_ties - among_neighbours) / np.sqrt(agree.var() * (1 / tied.sum() + 1 / (~tied).sum())))


def link_rows(keys: list[np.ndarray]) -> np.ndarray:
    """A group number for each row, such that rows sharing any key are together. A key of -1 links nothing."""
    count = len(keys[0])
    rows, partners = [], []
    for key in keys:
        _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
        rows.append(np.arange(count))
        partners.append(np.where(key >= 0, first[inverse], rows[-1]))
    edges = np.concatenate(rows), np.concatenate(partners)
    return connected_components(coo_array((np.ones(len(edges[0])), edges), (count, count)), directed=False)[1]
