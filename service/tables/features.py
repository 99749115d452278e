"""The frame of features that a model is given."""

import numpy as np
import pandas as pd


def feature_frame(columns: dict[str, np.ndarray], rows: int) -> pd.DataFrame:
    # Left to itself, pandas would give text its own string type.
    texts = {name: pd.Series(values, dtype=object) for name, values in columns.items() if values.dtype == object}
    return pd.DataFrame(columns | texts, range(rows))
