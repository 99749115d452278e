"""Every format gives the dataset of the CSV, and a file past a limit is refused."""

import gzip
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlwt

from swarmsift.errors import InputError
from swarmsift.tables.new_rows import read_new_rows
from swarmsift.tables.read import limits
from swarmsift.tables.settings import FileSettings
from tests.support.tables import clinic, save
from tests.tables.helpers import assert_same, load, load_as_is

TABLE = clinic(60).assign(
    seen=pd.date_range("2024-01-01", periods=60, freq="31h"), insured=[True, False] * 30, ratio=[1.234, 2.345] * 30
)


@pytest.mark.parametrize(
    "name", ["t.csv.gz", "t.tsv.bz2", "t.csv.xz", "t.zip", "t.csv.zst", "t.xlsx", "t.ods", "t.parquet"]
)
def test_a_format_gives_the_csvs_dataset_and_a_cut_file_a_message(name):
    if name.endswith("zst"):
        Path(name).write_bytes(pa.compress(TABLE.to_csv(index=False).encode(), "zstd", asbytes=True))
    else:
        getattr(TABLE, {"t.xlsx": "to_excel", "t.ods": "to_excel", "t.parquet": "to_parquet"}.get(name, "to_csv"))(
            name, index=False
        )
    assert_same(load(name, time="seen"), load(TABLE, time="seen"))
    Path(name).write_bytes(Path(name).read_bytes()[:-200])
    with pytest.raises(InputError, match="Cannot read"):
        load(name)


@pytest.mark.parametrize(
    "frame",
    [
        TABLE,
        TABLE.convert_dtypes(),
        TABLE.convert_dtypes(dtype_backend="pyarrow"),
        TABLE.astype(object),
        TABLE.astype({"glucose": "float32", "ward": "category", "patient_id": "category"}),
        TABLE.set_index("patient_id"),
        pa.Table.from_pandas(TABLE),
        pl.from_pandas(TABLE),
        pl.from_pandas(TABLE).cast({"ward": pl.Categorical, "smoker": pl.Enum(["no", "yes"])}),
    ],
)
def test_a_frame_gives_its_csvs_dataset(frame):
    assert_same(load_as_is(frame, time="seen"), load(TABLE, time="seen"))


def test_a_categorical_column_is_a_category_even_of_numbers():
    frame = TABLE.assign(stage=pd.Categorical([1, 2, None] * 20), outcome=pd.Categorical(np.arange(60) % 20 * 7))
    dataset = load_as_is(frame)
    assert (dataset.schema.columns[-1].categories, len(dataset.schema.classes)) == (["1", "2"], 20)


def test_a_duration_is_a_number_of_days():
    assert load_as_is(TABLE.assign(stay=pd.to_timedelta([12, 48] * 30, "h"))).features.stay[:2].tolist() == [0.5, 2]


def test_long_whole_numbers_stay_apart_in_a_frame():
    dataset = load_as_is(TABLE.assign(patient_id=2**60 + np.arange(60)))
    assert (len(set(dataset.groups)), dataset.identifiers.patient_id[1]) == (60, str(2**60 + 1))


def test_an_arrays_columns_count_from_one():
    array = np.c_[np.random.default_rng(0).random((30, 2)), np.arange(30) % 2]
    np.testing.assert_array_equal(load_as_is(array, target=3).features[["1", "2"]], array[:, :2])
    array[4, 0] = np.inf
    with pytest.raises(InputError, match="row 5: column '1' holds 'inf'"):
        load_as_is(array, target=3)
    with pytest.raises(InputError, match="two dimensions"):
        load_as_is(array[0])


def test_the_sheet_with_the_target_is_read_unless_another_is_named():
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"About": ["An export"]}).to_excel(book, sheet_name="Notes", index=False)
        TABLE.to_excel(book, sheet_name="2023", index=False, startrow=3, startcol=2)
        TABLE[:40].to_excel(book, sheet_name="Later", index=False)
    dataset = load("t.xlsx")
    assert_same(dataset, load(TABLE))
    assert dataset.identifiers.line[0] == 5
    assert "Read sheet '2023', and not 'Notes', 'Later'" in dataset.schema.notes[0].text
    assert [load("t.xlsx", sheet=sheet).schema.rows for sheet in ("later", 3, 2023)] == [40, 40, 60]
    with pytest.raises(InputError, match="Did you mean 'Later'"):
        load("t.xlsx", sheet="Latr")


ARFF = """% A comment
@RELATION visits
@attribute 'body mass'\treal
@attribute ward {'east, upper', west}
@attribute seen date "yyyy-MM-dd"
@attribute outcome {0,1}
@data
"""


@pytest.mark.parametrize(
    "data",
    [
        "1.5,'east, upper',2024-01-02,0\n% More\n?, west,2024-01-03,1\n0,west,2024-01-01,0\n",
        "1.5\t'east, upper'\t2024-01-02\t0 % It's 5%, or so\n?\twest\t2024-01-03\t1\n0,west,2024-01-01,0\t%\n",
        "{0 1.5, 2 2024-01-02}\n{0 ?, 1 west, 2 2024-01-03, 3 1}\n{1 west, 2 2024-01-01}\n",
    ],
)
def test_arff_is_read_dense_or_sparse(data):
    Path("t.arff").write_text(ARFF + data)
    dataset = load("t.arff", time="seen")
    assert dataset.features.fillna(-1).to_dict("list") == {
        "body mass": [1.5, -1, 0],
        "ward": ["east, upper", "west", "west"],
    }
    assert (dataset.labels.tolist(), dataset.times.argsort().tolist()) == ([0, 1, 0], [2, 0, 1])


def test_arff_types_are_taken_as_declared():
    header = "@relation r\n@attribute code {1,2,NA}\n@attribute dose numeric\n@attribute outcome {a,b}\n@data\n"
    Path("t.arff").write_text(header + "1,01,a\n2,02,b\nNA,03,a\n?,04,b\n")
    assert load("t.arff").features.fillna(0).to_dict("list") == {"code": ["1", "2", "NA", 0], "dose": [1, 2, 3, 4]}


def test_an_old_excel_workbook_gives_the_csvs_dataset():
    book, table = xlwt.Workbook(), TABLE.drop(columns="seen")
    sheet = book.add_sheet("Visits")
    for row, values in enumerate([table.columns, *table.astype(object).fillna("").to_numpy()]):
        for column, value in enumerate(values):
            sheet.write(row, column, value)
    book.save("t.xls")
    assert_same(load("t.xls"), load(table))


PLAIN = clinic(60).rename(columns=lambda name: name.replace(" ", "")).fillna({"ward": ""})
CODED = PLAIN.assign(smoker=(PLAIN.smoker == "yes") + 1, outcome=(PLAIN.outcome == "ill") * 1, pain=np.arange(60) % 5)
LABELS = {"smoker": {1: "no", 2: "yes"}, "outcome": {0: "well", 1: "ill"}, "pain": {0: "none", 4: "worst"}}


@pytest.mark.parametrize(
    ("write", "gap", "gaps"),
    [
        (pyreadstat.write_sav, 77, {"missing_ranges": {"pressure": [77]}}),
        (pyreadstat.write_dta, "a", {"missing_user_values": {"pressure": ["a"]}}),
    ],
)
def test_spss_and_stata_files_give_their_labels_and_their_own_gaps(write, gap, gaps):
    plain = PLAIN.assign(pain=CODED.pain, pressure=PLAIN.pressure + 0.5)
    pressure = plain.pressure.astype(object if gap == "a" else float).fillna(gap)
    write(CODED.assign(pressure=pressure), "t.data", variable_value_labels=LABELS, **gaps)
    dataset = load("t.data")
    assert_same(dataset, load(plain))
    assert load("t.data", numeric="smoker").features.smoker.tolist() == CODED.smoker.tolist()
    assert load("t.data", missing="pain=worst").features.pain.isna().sum() == 12

    write(CODED[:1], "new.data", variable_value_labels=LABELS)  # Here every code of the scale has a label.
    rows = read_new_rows("new.data", FileSettings(), dataset.schema, ["pain", "smoker"], labelled=False)
    assert rows.features.iloc[0].tolist() == [0, PLAIN.smoker[0]]
    Path("t.data").write_bytes(Path("t.data").read_bytes()[:300])
    with pytest.raises(InputError, match=r"Cannot read t\.data as a file of S"):
        load("t.data")


@pytest.mark.parametrize("write", [pyreadstat.write_xport, pyreadstat.write_sas7bdat])
def test_a_sas_file_gives_the_csvs_dataset(write):
    write(PLAIN, "t.data")
    assert_same(load("t.data"), load(PLAIN))


def test_the_lettered_gaps_of_sas_are_gaps():
    table = PLAIN.assign(pressure=PLAIN.pressure.astype(object).fillna("A"))
    pyreadstat.write_sas7bdat(table, "t.sas7bdat", missing_user_values={"pressure": ["A"]})
    assert_same(load("t.sas7bdat"), load(PLAIN))


def test_an_arff_row_with_an_extra_value_is_named():
    Path("t.arff").write_text(ARFF + "1,west,2024-01-02,0\n1,2,west,2024-01-02,0\n")
    with pytest.raises(InputError, match=r"line 9: not the 4 values.*--skip-lines 9"):
        load("t.arff")


@pytest.mark.parametrize(("limit", "value"), [("BYTES", 2000), ("ROWS", 59), ("COLUMNS", 13), ("CELLS", 800)])
@pytest.mark.parametrize("writer", ["to_csv", "to_excel", "to_parquet"])
def test_each_limit_holds_in_each_format(monkeypatch, limit, value, writer):
    getattr(TABLE, writer)("t.xlsx", index=False)  # The content decides the format.
    monkeypatch.setattr(limits, f"MAX_{limit}", value)
    with pytest.raises(InputError, match=f"over the limit of {value:,} {limit.lower()}"):
        load("t.xlsx")


def test_columns_of_thousands_of_categories_are_features():
    rng = np.random.default_rng(0)
    places = {
        name: [f"{name} {code:x}" for code in rng.integers(2500, size=12_000)] for name in ("town", "firm", "job")
    }
    schema = load(clinic(12_000).assign(**places)).schema
    assert [(column.kind, len(column.categories) > 2400) for column in schema.columns[-3:]] == [("category", True)] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory is Linux's.")
def test_small_files_that_unpack_to_huge_tables_are_refused_under_a_cap_on_memory():
    Path("long.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 2**20) * 1000)
    Path("large.csv.gz").write_bytes(gzip.compress(b"x" * 2**22) * 300)
    Path("wide.csv.gz").write_bytes(gzip.compress(b"1," * 2**20) * 20)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save("stray.xlsx")
    code = """
import resource, sys
from swarmsift.tables.dataset import InputError, TableSettings, load_dataset
import psutil
cap = psutil.Process().memory_info().data + 2**29
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
for name in sys.argv[1:]:
    try:
        load_dataset(name, TableSettings())
    except InputError as error:
        print(error)
"""
    names = ["long.csv.gz", "large.csv.gz", "wide.csv.gz", "stray.xlsx"]
    assert subprocess.check_output([sys.executable, "-c", code, *names], text=True).count("over the limit") == 4


def test_an_archive_must_hold_one_file():
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.write(save(TABLE, "a.csv"))
        archive.write(save(TABLE, "b.csv"))
    with pytest.raises(InputError, match=r"holds a\.csv, b\.csv"):
        load("t.zip")
