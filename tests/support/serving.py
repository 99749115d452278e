"""Tables that are hard to serve, and the ways in which a client may send their rows."""

import json

import numpy as np
import pandas as pd

# For each kind of column, the values of its three levels.
LEVELS = {
    "truth": [False, True, True],
    "flag": [0, 1, 1],
    "stage": [1, 2, 10],
    "ward": ["east", "None", "Süd, 2"],
    "zip": ["007", "010", "2E1"],
    "diagnosis": ["250.0", "250.00", "038.9"],
    "age": [45, 60, 71],
    "dose": [0.1, 2.5, 1e4 / 3],
    "share": ["5%", "12%", "30%"],
    "seen": ["2021-03-04", "2022-11-30", "2024-01-02"],
    "tick": ["x", "", ""],
}
CATEGORICAL, NUMERIC = {"stage", "zip", "diagnosis"}, {"seen"}
LABELS = {"two": ["007", "010"], "whole": [0, 1], "three": ["low", "=mid", "high"], "quantity": None}


def awkward(kinds=tuple(LEVELS), labels="two", gaps=(), rows=90, seed=0):
    """Each column bears on the outcome, so that none can be misread unnoticed. Those in `gaps` have some."""
    rng = np.random.default_rng(seed)
    levels = {kind: rng.permutation(rows) % 3 for kind in kinds}
    table = pd.DataFrame({"patient_id": [f"{number:05}" for number in rng.permutation(rows)]})
    for kind in kinds:
        values = [LEVELS[kind][level] for level in levels[kind]]
        table[kind] = [None if kind in gaps and row % 7 == 0 else value for row, value in enumerate(values)]
    risk = sum(levels.values()) + rng.normal(0, 0.7, rows)
    names = LABELS[labels]
    table["outcome"] = risk if names is None else np.array(names)[pd.qcut(risk, len(names), labels=False)]
    return table


def keeping_all(table):
    """Options for a tiny study that must use every column of an `awkward` table."""
    kinds = [name for name in table if name in LEVELS]
    declared = {"categorical": sorted(CATEGORICAL & set(kinds)), "numeric": sorted(NUMERIC & set(kinds))}
    return {"keep": kinds, "searcher": "random", "budget": 2, "outer": 0, "independent": True} | declared


def bodies(rows):
    """By name, a request's content type and body."""
    plain = rows.astype(object).where(rows.notna(), None)
    records = plain.to_dict("records")
    forms = {
        "dataframe_records": records,
        "dataframe_split": plain.to_dict("split", index=False),
        "inputs": plain.to_dict("list"),
        "instances": records,
    }
    requests = {key: ("application/json", json.dumps({key: form})) for key, form in forms.items()}
    return requests | {"csv": ("text/csv", rows.to_csv(index=False))}


def assert_same_answers(found, expected, door):
    found, expected = (pd.DataFrame(table).reset_index(drop=True) for table in (found, expected))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9, atol=1e-12, obj=door)
