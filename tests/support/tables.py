"""Tables to study."""

import numpy as np
import pandas as pd
import pytest

from tests.support import ROOT

SHARED_DATA = ROOT.parent / "shared" / "data"


def shared(name):
    if not (SHARED_DATA / name).exists():
        pytest.skip(f"{name} is not beside the checkout")
    return str(SHARED_DATA / name)


def clinic(rows=120, seed=0):
    """A generated clinical table. The outcome depends on glucose, pressure and smoker."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "patient_id": rng.permutation(rows) + 1000,
            "glucose": rng.normal(100, 20, rows).round(1),
            "pressure": rng.normal(80, 10, rows).round(),
            "smoker": rng.choice(["yes", "no"], rows),
            "ward": rng.choice(["east", "west", "north"], rows),
            **{f"noise {n}": rng.normal(size=rows).round(2) for n in range(1, 6)},
        }
    )
    risk = (table.glucose - 100) / 10 + (table.pressure - 80) / 10 + 2 * (table.smoker == "yes") - 2
    table["outcome"] = np.where(risk + rng.normal(size=rows) > 0, "ill", "well")
    table.loc[5::17, "pressure"] = np.nan
    table.loc[3::19, "ward"] = np.nan
    return table


def save(table, path="table.csv", **options):
    table.to_csv(path, index=False, **options)
    return str(path)


def cohort(rows=240, seed=0, horizon=5):
    """Follow-up in years, with about 40% censored before the horizon. Also each row's true risk by then."""
    rng = np.random.default_rng(seed)
    table = clinic(rows, seed).drop(columns="outcome")
    hazard = 0.08 * np.exp((table.glucose - 100) / 20 + 0.8 * (table.smoker == "yes"))
    event, censoring = rng.exponential(1 / hazard), rng.exponential(horizon * 1.3, rows)
    table["years"], table["outcome"] = np.minimum(event, censoring), (event <= censoring).astype(int)
    return table, 1 - np.exp(-horizon * hazard.to_numpy())
