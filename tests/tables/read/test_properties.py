"""Whatever is written is read back, and whatever cannot be read gets a message."""

import csv
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmsift.errors import InputError
from swarmsift.tables.names import tidy
from swarmsift.tables.read import delimited, numbers
from swarmsift.tables.read.cells import Cells
from swarmsift.tables.read.frames import raw_column
from swarmsift.tables.read.numbers import number_text, to_number
from swarmsift.tables.read.rows import Rows
from swarmsift.tables.read.texts import extract
from tests.tables.helpers import assert_same, load, load_as_is

NUMBERS = st.floats(-1e12, 1e12) | st.integers(-5000, 5000).map(lambda number: number / 1000) | st.just(np.nan)
WORDS = st.sampled_from(["east", "größer", 'say "no"', "a,b", "a;b", "two words", "=1+1", "None", "two\nlines", None])


@st.composite
def tables(draw):
    rows = draw(st.integers(6, 9))
    kinds = draw(st.lists(st.sampled_from([NUMBERS, WORDS]), min_size=1, max_size=4))
    columns = {f"x{n}": draw(st.lists(kind, min_size=rows, max_size=rows)) for n, kind in enumerate(kinds)}
    return pd.DataFrame(columns).assign(dose=np.arange(rows) / 4, outcome=np.resize(["ill", "well"], rows))


@given(
    tables(),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("|", "."), (",", ",")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "?", "NA", "#N/A"]),
    st.sampled_from(["", "Export of the ward\n\n"]),
)
def test_any_way_of_saving_a_frame_gives_its_dataset(table, marks, encoding, ending, quoting, gap, title):
    text = table.iloc[:, ::-1].to_csv(
        index=False, sep=marks[0], decimal=marks[1], lineterminator=ending, quoting=quoting, na_rep=gap
    )
    Path("t.csv").write_bytes((title + text).encode(encoding))
    assert_same(load("t.csv"), load_as_is(table[table.columns[::-1]]))


def split_or_refuse(lines):
    try:
        rows = Rows.pack(delimited.read_delimited(iter(lines), "t.csv", ",")[0], "t.csv")
    except InputError as error:
        return str(error)
    second = rows[rows.widths > 1].column(1).to_pylist()
    return second, [(rows.lines[at], rows.widths[at], rows.filled[at], rows.row(at)) for at in range(len(rows))]


FIELD = st.sampled_from(["1", "", " é ", '"a,b"', '"x""y"', '"a"b', 'a"b', ' "a,b"', '"open', '"two\nlines"', "1,2"])
LINE = st.tuples(FIELD, st.just(","), FIELD, st.sampled_from(["\n", "\n", "\r\n", "\r", "\n\n"])).map("".join)


@settings(max_examples=200)
@given(st.lists(LINE | st.just("1,2\n" * 5), max_size=6))
def test_the_batches_of_a_long_file_are_split_as_a_short_file_is(parts):
    lines = "".join(parts).splitlines(keepends=True)
    expected = split_or_refuse(lines)
    with patch.multiple(delimited, MIN_LINES=1, BATCH_LINES=0), patch("swarmsift.tables.read.rows.CHUNK_ROWS", 0):
        assert split_or_refuse(lines) == expected


# White space and the composition of accents are tidied, and nothing else is.
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8).map(lambda text: tidy(f"<{text}>"))


@settings(max_examples=200)
@given(TEXT)
def test_any_utf8_text_comes_through_as_name_category_and_label(text):
    table = pd.DataFrame({"dose": np.arange(40) / 4, text: [text, "b"] * 20, "outcome": [text, text, "c", "c"] * 10})
    dataset = load(table)
    assert dataset.features[text].tolist() == table[text].tolist()
    assert set(dataset.schema.classes) == {text, "c"}


CODES = st.sampled_from(["1", "01", "1.0", "1.00", "2E1", "NA", "null", "?", "-", "5%", "1,2", "1/2/2020", "(3)", "é"])
TYPED = {
    "float64": st.floats(0, 90) | st.none(),
    "Int64": st.integers(2, 90) | st.none(),
    "category": CODES | st.none(),
    "str": st.sampled_from(["1", "01", "1.0", "2E1", "7"]) | st.none(),
}


@given(st.data(), st.lists(st.sampled_from(list(TYPED)), min_size=1, max_size=4), st.booleans())
def test_any_typed_frame_comes_through_unchanged(data, dtypes, as_parquet):
    columns = {
        f"x{n}": pd.Series(data.draw(st.lists(TYPED[dtype], min_size=3, max_size=6, unique=True)) * 4, dtype=dtype)[:12]
        for n, dtype in enumerate(dtypes)
    }
    frame = pd.DataFrame(columns).assign(outcome=["a", "b"] * 6)
    frame.to_parquet("t.parquet")
    features = load_as_is("t.parquet" if as_parquet else frame).features
    for name, column in columns.items():
        assert features[name].fillna(-1).tolist() == column.astype(object).fillna(-1).tolist()


@given(NUMBERS.filter(np.isfinite), st.sampled_from(".,"))
def test_a_typed_numbers_text_means_the_same_under_either_mark(number, decimal):
    np.testing.assert_equal(to_number(number_text(number), decimal), number)


PIECES = [*',,,,;\t"\n\n\n\r .-#', "1", "25", "1,234", "NA", "a", "outcome", "5%", "1/2/2020", "Total", "é", "1e999"]


@settings(max_examples=300)
@given(st.sampled_from(["", "a,outcome\n", "a;b;outcome\n1;2;3\n"]), st.lists(st.sampled_from(PIECES), max_size=40))
def test_any_text_gives_a_consistent_dataset_or_a_message(start, pieces):
    Path("t.csv").write_text(start + "".join(pieces), encoding="utf-8")
    with suppress(InputError):
        dataset = load("t.csv", target="outcome" if start else None)
        assert len(dataset.features) == len(dataset.labels) == len(dataset.groups) == dataset.schema.rows
        assert not np.isinf(dataset.features.select_dtypes(float)).any(axis=None)


PARTS = [
    *"0123456789.,-+eE '()$%:/P",
    "\N{MINUS SIGN}",
    "\xa0",
    "٣",
    " mg",
    "USD",
    "kr.",
    "/m2",
    "1,234",
    "1 000",
    "nan",
]


@settings(max_examples=200)
@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=5).map("".join), max_size=20), st.sampled_from(".,"))
def test_the_first_pass_over_many_texts_rules_out_no_number_or_amount(texts, decimal):
    with patch.object(numbers, "MANY_TEXTS", 0):
        found, (amounts, _) = numbers.to_other_numbers(texts, decimal), numbers.to_quantities(texts, decimal)
    np.testing.assert_equal(found, [to_number(text, decimal) for text in texts])
    np.testing.assert_equal(amounts, [numbers.to_quantity(text, decimal)[0] for text in texts])


@given(st.lists(st.text("019é-:", max_size=6), min_size=1, max_size=20))
def test_parts_that_are_found_by_shape_are_each_texts_own(texts):
    pattern = re.compile(r"é?\d*-(?P<rest>\d+:?)?")
    codes, parts = extract(pa.array(["skipped", *texts])[1:], pattern, "rest")
    assert [parts[code] for code in codes] == [(match and match["rest"]) or "" for match in map(pattern.match, texts)]


@given(st.lists(st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1)) | st.none(), min_size=1), st.booleans())
def test_a_typed_time_is_spelt_as_pandas_spells_it(times, in_seconds):
    column = pd.Series(times, dtype="datetime64[us]").dt.floor("s" if in_seconds else "us")
    assert raw_column(column).to_pylist() == ["" if pd.isna(time) else str(time) for time in column]


@settings(max_examples=200)
@given(st.lists(st.lists(st.sampled_from([*"ab1?-" * 3, *"A. é"]), max_size=3).map("".join), min_size=1, max_size=6))
def test_a_column_of_many_texts_has_the_categories_that_few_would(texts):
    column = Cells.read(pa.chunked_array([texts]), ".")
    expected = pd.Series(column.categories())
    with patch("swarmsift.tables.read.cells.MANY_TEXTS", 0):
        pd.testing.assert_series_equal(pd.Series(column.categories()), expected)
