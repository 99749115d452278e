"""The settings that the boosting kernel shares with LightGBM. Importing them does not load Numba."""

from typing import Any, NamedTuple

# LightGBM grows the kernel's trees when it has these, the same `Settings`, `max_bin` and seed (`random_state`).
LIBRARY_SETTINGS: dict[str, Any] = {
    "n_jobs": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
    "subsample_freq": 1,
    "enable_bundle": False,  # Bundling shuffles the columns, and so their random streams.
    "feature_pre_filter": False,  # The filter depends on `min_child_samples`, and bins are made once for all fits.
    "subsample_for_bin": 2**31 - 1,  # Bins come from all rows.
}


class Settings(NamedTuple):
    """Names and defaults are those of LightGBM's scikit-learn models."""

    n_estimators: int = 100
    learning_rate: float = 0.1
    num_leaves: int = 31
    min_child_samples: int = 20
    reg_lambda: float = 0.0
    colsample_bytree: float = 1.0
    subsample: float = 1.0
    extra_trees: bool = False
    cat_smooth: float = 10.0
    cat_l2: float = 10.0
    min_data_per_group: int = 100
