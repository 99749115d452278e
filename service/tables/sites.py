"""The --sites column: where each row comes from."""

import numpy as np
import pandas as pd

from swarmsift.errors import InputError
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.read.table import Table
from swarmsift.tables.schema import Note

MAX_SITES = 100
# A few subjects are seen at two sites. Beyond this share of the rows, the sites must be using the same numbers.
SHARED_BY_CHANCE = 0.2


def read_sites(grid: Grid, table: Table, name: str) -> np.ndarray:
    """Each row's site, by its name."""
    sites = table.values[name]
    grid.refuse(name, sites.ranks < 0, "--sites needs a site in every row")
    if not 2 <= len(sites.distinct) <= MAX_SITES:
        raise InputError(
            f"--sites leaves out one site at a time, which takes 2 to {MAX_SITES}, and {name!r} has "
            f"{len(sites.distinct):,}. To keep each of many within one fold, use --groups."
        )
    return np.asarray(sites).astype(object)


def number_within_sites(identifiers: dict[str, np.ndarray], sites: np.ndarray) -> tuple[dict, list[Note]]:
    """New codes for those identifiers that start again at each site. A code of -1 is a gap."""
    site, renumbered, notes = pd.factorize(sites)[0], {}, []
    for name, codes in identifiers.items():
        is_shared = (pd.Series(site).groupby(codes).transform("nunique") > 1) & (codes >= 0)
        if is_shared.mean() > SHARED_BY_CHANCE:
            within = np.unique(codes.astype(np.int64) * MAX_SITES + site, return_inverse=True)[1]
            renumbered[name] = np.where(codes < 0, -1, within)
            text = f"The same values of {name!r} occur at several sites, and were taken for different cases."
            notes.append(Note(f"{text} If they are the same, name it in --groups."))
    return renumbered, notes
