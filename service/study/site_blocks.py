"""The blocks of sites that the jackknife leaves out in turn. A block's score follows from `result.json`."""

import numpy as np

from swarmsift.study.subgrouping import FEWEST_HIDDEN_ROWS, FEWEST_ROWS
from swarmsift.study.tested_rows import FEW_SUBJECTS


def site_blocks(subjects_by_site: list[np.ndarray]) -> np.ndarray:
    """For each site, its block. Each site is given as the subjects of its rows.

    A site is a block of its own, unless its score could give a row away. Small sites then share one. If all of them
    together are too small, they join the largest site, as they do in the results by site.
    """
    sizes = np.array([len(subjects) for subjects in subjects_by_site])
    small = [site for site in sizes.argsort(kind="stable") if not _are_enough(subjects_by_site[site], FEWEST_ROWS)]
    blocks, waiting, host = np.arange(len(sizes)), [], sizes.argmax()
    for site in small:
        waiting.append(site)
        if _are_enough(np.concatenate([subjects_by_site[one] for one in waiting]), FEWEST_HIDDEN_ROWS):
            blocks[waiting] = host = site
            waiting = []
    blocks[waiting] = host
    distinct, numbered = np.unique(blocks, return_inverse=True)
    return numbered if len(distinct) > 1 else np.arange(len(sizes))  # One block would give no interval.


def _are_enough(subjects: np.ndarray, fewest_rows: int) -> bool:
    return len(subjects) >= fewest_rows and len(np.unique(subjects)) >= FEW_SUBJECTS
