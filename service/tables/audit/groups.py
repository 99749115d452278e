"""Which rows must stay in one fold."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from swarmsift.errors import listing
from swarmsift.tables.audit.identifiers import MIN_VALUES, names_person, precedence
from swarmsift.tables.audit.leaks import comparable, differences
from swarmsift.tables.schema import Note, TargetKind

# Equal rows count as copies when chance alone would give fewer twins than this.
CHANCE_TWINS = 0.01
# In standard errors: far beyond what any of a table's real measurements reaches by chance.
CASE_EVIDENCE = 4.5
MIN_CASES = 20


def group_rows(
    features: list[np.ndarray],
    labels: np.ndarray,
    task: TargetKind,
    keys: dict[str, np.ndarray],
    suspects: dict[str, np.ndarray],
    notes: list[Note],
) -> tuple[np.ndarray, list[str]]:
    """A group number for each row, and the columns that link rows.

    Columns come as ranks: `keys` are identifiers, and `suspects` may be.
    """
    reasons = {f"share a value of column {name!r}": key for name, key in keys.items()}
    reasons["are copies"] = find_copies(features, len(labels))
    columns = [name for name, key in keys.items() if repeated_rows(key)]
    # One row of each known group: those that are linked already prove nothing.
    rows = np.unique(link_rows(list(reasons.values())), return_index=True)[1]
    rows = np.random.default_rng(0).permutation(rows)  # A file may be sorted by label.
    labels = comparable(labels[rows], task)
    evidence = {name: case_evidence(suspects[name][rows], labels, task) for name in sorted(suspects)}
    if (suspect := max(evidence, key=evidence.__getitem__, default=None)) and evidence[suspect] > CASE_EVIDENCE:
        reasons[f"look like repeats of one case, by column {suspect!r} (see --groups)"] = suspects[suspect]
        columns.append(suspect)
    for reason, key in reasons.items():
        if repeated := repeated_rows(key):
            notes.append(Note(f"{repeated:,} rows {reason}; each such set stays in one fold."))
    return link_rows(list(reasons.values())), columns


def repeated_rows(key: np.ndarray) -> int:
    sizes = np.bincount(key[key >= 0])
    return int(sizes[sizes > 1].sum())


def compatible_keys(keys: dict[str, np.ndarray], chosen: str | None, notes: list[Note]) -> dict[str, np.ndarray]:
    """The identifiers that can all stay whole. Patients who each see several doctors would else link every row.

    The `chosen` column always stays. The rest are tried by their names' precedence, then by most values.
    """
    repeating = [name for name, key in keys.items() if repeated_rows(key)]
    held: list[str] = []
    for name in sorted(repeating, key=lambda name: (name != chosen, precedence(name), -keys[name].max(), name)):
        if held and _collapses(link_rows([keys[other] for other in held]), keys[name], names_person(name)):
            notes.append(
                Note(
                    f"Rows that share a value of column {name!r} may be in different folds: keeping them together "
                    f"as well as those of {listing([repr(other) for other in held])} would leave too few groups "
                    "to split. To put it first, name it in --groups."
                )
            )
        else:
            held.append(name)
    return {name: key for name, key in keys.items() if name in held or name not in repeating}


def _collapses(groups: np.ndarray, key: np.ndarray, is_person: bool) -> bool:
    """Whether the two cross so much that together they split far worse than either does alone."""
    before, alone, both = (np.bincount(link_rows(keys)) for keys in ([groups], [key], [groups, key]))
    if len(key) - both.max() < (len(key) - max(before.max(), alone.max())) / 2:
        return True
    # Fewer folds are a fair price for keeping patients whole, but not for a coarser unit such as their doctors.
    return not is_person and len(both) < min(MIN_VALUES, len(alone)) and len(alone) < len(before)


def find_copies(features: list[np.ndarray], rows: int) -> np.ndarray:
    """A key that copied rows share, and -1 for rows that only match because the columns are coarse."""
    pattern, log_chance = np.zeros(rows, np.int64), np.zeros(rows)
    for ranks in features:
        pattern = pd.factorize(pattern * (rows + 1) + ranks)[0]
        if pattern.max() == rows - 1:
            return np.full(rows, -1)
        log_chance += np.log(np.bincount(ranks + 1)[ranks + 1] / rows)
    return np.where(log_chance < np.log(CHANCE_TWINS / rows), pattern, -1)


def case_evidence(ranks: np.ndarray, labels: np.ndarray, task: TargetKind) -> float:
    """How strongly a column behaves like a patient number that no name gave away. A rank of -1 is a gap.

    Rows with equal values of a measurement agree on the label about as often as rows with neighbouring
    values do. Rows of one patient agree far more often.
    """
    sizes = np.bincount(ranks[ranks >= 0])
    if (sizes > 1).sum() < MIN_CASES or sizes.max() > len(ranks) / 10:
        return 0.0
    rows = np.flatnonzero(ranks >= 0)
    rows = rows[ranks[rows].argsort(kind="stable")]
    tied, differ = np.diff(ranks[rows]) == 0, differences(labels[rows], task)
    among_ties, among_neighbours = differ[tied].mean(), differ[~tied].mean()
    # In a long table even a slight excess is beyond chance, so most of the disagreement must also be gone.
    if among_ties >= among_neighbours / 3:
        return 0.0
    return float((among_neighbours - among_ties) / np.sqrt(differ.var() * (1 / tied.sum() + 1 / (~tied).sum())))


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
