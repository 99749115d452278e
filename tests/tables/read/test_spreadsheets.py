"""What spreadsheets and the people who fill them do to a table, in a study and in new rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from swarmsift.errors import InputError
from swarmsift.tables.new_rows import read_new_rows
from swarmsift.tables.settings import FileSettings
from tests.support.tables import clinic, save
from tests.tables.helpers import assert_same, load

TABLE = clinic(60)
COSTS = TABLE.assign(outcome=(TABLE.glucose * 3).round())


def written(text):
    Path("written.csv").write_text(text, encoding="utf-8")
    return "written.csv"


def new_rows(text, dataset, columns, labelled=False):
    return read_new_rows(written(text), FileSettings(), dataset.schema, columns, labelled)


@pytest.mark.parametrize(
    ("text", "column", "values"),
    [
        ("glucose\n95,5\n101,2\n", "glucose", [95.5, 101.2]),
        ("glucose\n95.5\n", "glucose", [95.5]),
        ("smoker\nyes\nno\n", "smoker", ["yes", "no"]),
        ("ward\nfar east\nnear west\n", "ward", ["far east", "near west"]),
        ("Outcome\nglucose,ward\n95,east\n", "glucose", [95]),
    ],
)
def test_new_rows_may_have_one_column(text, column, values):
    assert new_rows(text, load(TABLE), [column]).features[column].tolist() == values


@pytest.mark.parametrize(
    ("saved", "text"),
    [({}, "glucose;pressure\n1,025;80\n"), ({"sep": ";", "decimal": ","}, "glucose,pressure\n1.025,80\n")],
)
def test_the_studys_decimal_mark_does_not_settle_a_file_from_another_locale(saved, text):
    with pytest.raises(InputError, match=r"line 2: column 'glucose' holds '1.025'.*--decimal"):
        new_rows(text, load(save(TABLE, **saved)), ["glucose"])
    other = load(save(TABLE, **({} if saved else {"sep": ";", "decimal": ","})))
    assert new_rows(text, other, ["glucose"]).features.glucose[0] == 1.025


def test_a_column_is_not_read_with_points_as_both_marks():
    density = [f"{1 + n / 1000:g}" for n in range(1, 61)]
    with pytest.raises(InputError, match=r"line 11: column 'density' holds '1\.01'"):
        load(save(TABLE.assign(density=density), sep=";", decimal=","))


@pytest.mark.parametrize(
    "labels", [["Total (n=60)"], ["Gesamtergebnis"], ["Mean", "SD"], ["Average:", "Median", "Min", "Max"]]
)
@pytest.mark.parametrize("under_words", ["", "#DIV/0!", "-"])
def test_rows_of_statistics_below_the_table_are_skipped(labels, under_words):
    footer = "".join(f"{label},100,80,{under_words},{under_words},1,1,1,1,1,300\n" for label in labels)
    assert_same(load(written(COSTS.to_csv(index=False) + footer)), load(COSTS))


@pytest.mark.parametrize("label", ["", "All wards"])
@pytest.mark.parametrize("outcome", [COSTS.outcome, np.arange(60) % 2])
def test_a_row_that_sums_the_target_is_named(label, outcome):
    text = TABLE.assign(outcome=outcome).to_csv(index=False) + f"{label},6000,4800,,,1,1,1,1,1,{outcome.sum()}\n"
    with pytest.raises(InputError, match=r"line 62.*sum of the other rows.*--skip-lines 62"):
        load(written(text))
    with pytest.raises(InputError, match=r"line 62.*sum of the other rows"):
        new_rows(text, load(COSTS), ["glucose"], labelled=True)


def test_a_cell_that_is_merged_down_rows_is_in_each():
    table = TABLE.dropna().sort_values(["outcome", "smoker"])
    table.set_index(["outcome", "smoker", "patient_id"]).to_excel("t.xlsx", startrow=2, startcol=1)
    assert_same(load("t.xlsx"), load(table))


def test_the_groups_column_may_name_only_each_subjects_first_row():
    dataset = load(TABLE.assign(family=[f"F{n}" if n % 5 == 0 else "" for n in range(60)]), groups="family")
    assert dataset.groups.tolist() == (np.arange(60) // 5).tolist()


def test_new_durations_must_have_the_studys_unit():
    table = clinic().assign(outcome=[0, 1] * 60, followed=[f"{n % 50 + 1} months" for n in range(120)])
    dataset = load(table, duration="followed", horizon=24)
    with pytest.raises(InputError, match="holds '365 days' among numbers in month"):
        new_rows("glucose,followed,outcome\n95.5,365 days,1\n", dataset, ["glucose"], labelled=True)


def test_binary_identifiers_are_read():
    pd.DataFrame(TABLE.assign(patient_id=[bytes([200, n]) for n in range(60)])).to_parquet("t.parquet")
    assert_same(load("t.parquet"), load(TABLE))
