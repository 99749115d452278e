"""A study that the first reader made goes on reading new rows as it did."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import swarmsift
from swarmsift.tables.new_rows import read_new_rows
from swarmsift.tables.schema import Note, Schema
from swarmsift.tables.settings import FileSettings
from tests.support import ROOT
from tests.support.tables import clinic, save

STORED = ROOT / "tests" / "stored" / "format-1"


def stored_schema(*columns, **changes):
    stored = json.loads((STORED / "finished" / "table.json").read_text())
    return Schema.model_validate(stored | {"columns": [*stored["columns"], *columns]} | changes)


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        ({"kind": "category", "categories": ["250", "38.9"]}, ["250.00", "038.90"], ["250", "38.9"]),
        ({"kind": "category", "categories": [">50K", "â‰¤50K"]}, ["≤50K", ">50K"], ["â‰¤50K", ">50K"]),
        ({"kind": "category", "categories": ["'no'", "'yes'"]}, ["'yes'", "'no'"], ["'yes'", "'no'"]),
        ({"kind": "number"}, ["02134", "00501"], [2134, 501]),
        ({"kind": "number"}, ["-999", "-999", "3", "4", "5"], [-999, -999, 3, 4, 5]),
        ({"kind": "number"}, ["(1)", "(2)", "(3)", "4", "-"], [-1, -2, -3, 4, np.nan]),
    ],
)
def test_cells_that_are_now_read_differently_keep_the_studys_meaning(column, cells, expected):
    name = "'x'" if "'" in cells[0] else "x"
    Path("new.csv").write_text("\n".join(f"{cell},1" for cell in [name, *cells]), encoding="utf-8")
    rows = read_new_rows("new.csv", FileSettings(header=True), stored_schema(column | {"name": name}), [name], False)
    np.testing.assert_array_equal(rows.features[name], expected)


def test_a_stored_study_takes_a_repeated_impossible_value_as_it_stands():
    shutil.copytree(STORED / "finished", "study")
    table = clinic(40).assign(glucose=lambda table: table.glucose.mask(table.index < 8, -200))
    together = swarmsift.predict("study", save(table))
    pd.testing.assert_frame_equal(together[:1], swarmsift.predict("study", save(table[:1])))
    assert together.probability_ill[0] != swarmsift.predict("study", table.replace(-200, np.nan)).probability_ill[0]


def test_a_note_stored_as_plain_text_counts_as_quoting_cells():
    assert stored_schema(notes=["A note."]).notes == [Note("A note.", quotes_cells=True)]
