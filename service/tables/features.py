"""The frame of features that a model is given."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from swarmsift.tables.read.ranked import Ranked


def feature_frame(columns: Mapping[str, np.ndarray | Ranked], rows: int) -> pd.DataFrame:
    """Floats, and texts as objects. Each column is written straight to its place, so a long table is held once."""
    blocks = []
    for is_text in (False, True):
        names = [name for name, column in columns.items() if (column.dtype == object) == is_text]
        block = np.empty((len(names), rows), object if is_text else float)
        for place, name in enumerate(names):
            block[place] = np.asarray(columns[name])
        # Left to itself, pandas would give text its own string type.
        blocks.append(pd.DataFrame(block.T, columns=pd.Index(names, "str"), dtype=block.dtype, copy=False))
    return pd.concat(blocks, axis=1)[list(columns)]
