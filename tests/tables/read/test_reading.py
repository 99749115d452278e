"""Files as people save them give the clean file's dataset, or a message that names the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from swarmsift.errors import InputError
from swarmsift.tables.dataset import load_dataset
from swarmsift.tables.settings import TableSettings
from tests.support.tables import clinic, save

TABLE = clinic(60).replace("north", "nörth")
CLEAN = TABLE.to_csv(index=False)
WITH_UNITS = CLEAN.replace("\n", "\n,mg/dL,mmHg,,,,,,,,class\n", 1)


def read(content, **options):
    Path("t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_dataset("t.csv", TableSettings.of({"target": "outcome"} | options))


def saved(**options):
    return TABLE.to_csv(**{"index": False} | options)


SAME = {
    "tabs": saved(sep="\t"),
    "pipes": saved(sep="|"),
    "spaces": saved(sep=" ", na_rep="?"),
    "semicolons and decimal commas": saved(sep=";", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "all quoted": saved(quoting=1),
    "all in single quotes": saved(quoting=1, quotechar="'"),
    "words in single quotes": saved(quoting=2, quotechar="'", na_rep="nan").replace("'nan'", "nan"),
    "windows line ends": saved(lineterminator="\r\n"),
    "old mac line ends": saved(lineterminator="\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "stray white space": CLEAN.replace(",", " ,\t ").replace("\n", "\t\n"),
    "title": "Clinic export\nPrinted,2024-01-01\n\n" + CLEAN,
    "padded title": "Clinic export" + "," * 10 + "\n" + CLEAN,
    "footer": CLEAN + "\nEnd of report\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,,,,,\n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "columns reversed": TABLE.iloc[:, ::-1].to_csv(index=False),
    "an index column": saved(index=True),
    "other gaps": saved(na_rep="#N/A"),
    "some values in capitals": CLEAN.replace("west", "WEST", 2).replace("ill", "Ill", 3),
    "comments": "# exported, in full, by the lab, on Monday, for review, by hand\n" + CLEAN,
    "export details": "By,lab,Site,east,Day,Monday,Form,v2,Rows,60,\n" + CLEAN,
    "headings above the names": "Patient,Blood,,History,,Other,,,,,Result\n" + CLEAN,
    "padded footnote": CLEAN + "Source: the ward's register" + "," * 10,
    "accents as macOS stores them": CLEAN.replace("ö", "o\N{COMBINING DIAERESIS}"),
    "totals": CLEAN + "Total,6000,4800,,,1,2,3,4,5,\n",
    "row names as R writes them": saved(index=True).removeprefix(","),
    "units": TABLE.assign(glucose=TABLE.glucose.astype(str) + " mg/dL").to_csv(index=False),
    "one column with decimal commas": TABLE.assign(glucose=TABLE.glucose.astype(str).str.replace(".", ",")).to_csv(
        index=False
    ),
    "header repeated": CLEAN + CLEAN.splitlines()[0],
}


@pytest.mark.parametrize("variant", SAME)
def test_a_variant_gives_the_clean_files_dataset(variant):
    clean, other = read(CLEAN), read(SAME[variant])
    pd.testing.assert_frame_equal(other.features, clean.features)
    assert (other.labels == clean.labels).all()
    assert other.schema.classes == clean.schema.classes


def test_a_file_without_a_header_gets_numbers_or_the_given_names():
    assert read(saved(header=False), target=11).features.columns.tolist() == [str(n) for n in range(2, 11)]
    named = read(saved(header=False), names=",".join(TABLE.columns))
    pd.testing.assert_frame_equal(named.features, read(CLEAN).features)


def test_names_replace_a_header_and_ignore_letter_case():
    dataset = read(CLEAN, names=["id", *"abcdefghi", "Y"], target="y", drop="A")
    assert (dataset.schema.rows, list(dataset.features)) == (60, list("bcdefghi"))


@pytest.mark.parametrize("header", [True, False])
def test_a_header_is_found_in_a_table_of_words_alone(header):
    words = TABLE[["smoker", "ward", "outcome"]]
    assert read(words.to_csv(index=False, header=header), target=None).schema.rows == 60


def test_a_header_of_numbers_is_found_by_its_target():
    spectra = pd.DataFrame(np.random.default_rng(0).random((30, 5)), columns=range(400, 405)).assign(
        outcome=[0, 1] * 15
    )
    assert list(read(spectra.to_csv(index=False)).features) == ["400", "401", "402", "403", "404"]


def with_line(number, text):
    lines = CLEAN.splitlines()
    lines[number - 1] = text
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (b"\x89PNG\x00\x00\x00\x14\x00\x08" * 9, "not delimited text"),
        (CLEAN.splitlines()[0], "no rows"),
        (with_line(7, "1,2,3,yes,east,1,1,1,1,1,,ill"), "line 7: 12 fields.*extra"),
        (with_line(9, "1,2,3,yes,east,1,1,1,1,ill"), "line 9: 10 fields.*missing.*--skip-lines 9"),
        (with_line(4, "1,<0.01,3,yes,east,1,1,1,1,1,ill"), "line 4: column 'glucose' holds '<0.01'.*--missing"),
        (with_line(4, "1,inf,3,yes,east,1,1,1,1,1,ill"), "line 4: column 'glucose' holds 'inf'"),
        (with_line(4, "1,1e300,3,yes,east,1,1,1,1,1,ill"), "line 4.*too large"),
        (with_line(30, '1,2,3,yes,east,1,1,1,1,1,"ill') + "\n", "line 30.*quote"),
        (TABLE.to_json(orient="records"), "holds JSON"),
        (TABLE.to_json(orient="records", lines=True), "holds JSON"),
        (TABLE.to_json(indent=2), "holds JSON"),
        (TABLE.to_html(), "holds a web page"),
        ('a,outcome\n"1,234",x\n"2,345",y\n', "line 2: column 'a' holds '1,234'.*--decimal"),
        ("a;outcome\n12;x\n350.000;y\n", "line 3: column 'a' holds '350.000'.*--decimal"),
        (WITH_UNITS, "line 2: column 'glucose' holds 'mg/dL'.*row of units.*--skip-lines 2"),
        (with_line(4, "1,5 mg,3,yes,east,1,1,1,1,1,ill"), "line 4: column 'glucose' holds '5 mg'"),
    ],
)
def test_a_fault_is_named_with_its_line(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(("decimal", "first"), [(".", 1234), (",", 1.234)])
def test_the_decimal_option_settles_an_ambiguous_number(decimal, first):
    assert read('a,outcome\n"1,234",x\n"2,345",y\n', decimal=decimal).features.a[0] == first


@pytest.mark.parametrize("options", [{"missing": "glucose=<0.01"}, {"numeric": "glucose"}, {"missing": "<0.01"}])
def test_the_options_that_the_message_names_settle_a_stray_word(options):
    glucose = read(with_line(4, "1,<0.01,3,yes,east,1,1,1,1,1,ill"), **options).features.glucose
    assert glucose.isna().tolist() == [row == 2 for row in range(60)]


@pytest.mark.parametrize("text", ["12,345.5", "12 345,5", "12\u00a0345,5", "12'345.5", "12.345,5", "1.23455e4"])
def test_thousands_separators_are_understood(text):
    assert read(f"a;outcome\n{text};x\n2;y\n").features.a[0] == 12345.5


def test_bundled_samples_know_their_target():
    assert load_dataset("wdbc", TableSettings()).schema.classes == {"benign": 357, "malignant": 212}
    assert load_dataset(save(TABLE, "wine"), TableSettings(target="outcome")).schema.rows == 60


def test_skipping_lines_settles_a_row_of_units_and_keeps_the_line_numbers():
    dataset = read(WITH_UNITS, skip_lines=2)
    pd.testing.assert_frame_equal(dataset.features, read(CLEAN).features)
    assert dataset.identifiers.line[0] == 3
    assert read(with_line(30, '1,2,3,yes,east,1,1,1,1,1,"ill'), skip_lines="5-7,30").schema.rows == 56


def test_any_separator_can_be_named():
    pd.testing.assert_frame_equal(read(saved(sep="~"), separator="~").features, read(CLEAN).features)


def test_a_last_row_of_the_category_total_is_no_sum():
    assert read("resection,size,outcome\ntotal,1,0\npartial,2,1\npartial,4,0\ntotal,3,1\n").schema.rows == 4


def test_a_value_that_is_also_a_name_makes_no_header():
    assert (
        read("50,diabetes\n41,none\n62,diabetes\n33,none\n", names="age,diabetes", target="diabetes").schema.rows == 4
    )


@pytest.mark.parametrize("spelling", ["({})", "{}-"])
def test_accountants_negatives_are_read_unless_the_column_also_has_a_minus(spelling):
    rows = "a,outcome\n" + "".join(f"{n},x\n{spelling.format(n)},y\n" for n in (1.5, 2, 3))
    assert read(rows).features.a.tolist() == [1.5, -1.5, 2, -2, 3, -3]
    with pytest.raises(InputError, match="line 3: column 'a'"):
        read(rows + "-4,x\n")


@pytest.mark.parametrize("label", ["≤50K", "ε4", "ER\N{MINUS SIGN}", "₹120", "é"])
def test_valid_utf8_is_utf8_however_little_of_it_is_not_ascii(label):
    dataset = read(clinic(300).replace("ill", label).to_csv(index=False))
    assert set(dataset.schema.classes) == {label, "well"}


def test_a_file_that_is_not_utf8_gets_a_note():
    assert "Windows-1252" in read(CLEAN.encode("cp1252")).schema.notes[0].text


def test_apostrophes_are_no_quotes():
    features = read("code,who,outcome\n" + "'007,'t Hooft,a\n'010,O'Neil,b\n" * 3).features
    assert features.iloc[0].tolist() == ["'007", "'t Hooft"]


def test_columns_with_one_name_are_all_read_and_told_apart():
    dataset = read(
        CLEAN.replace("smoker", "Complete?").replace("ward", "Complete?").replace("noise 1", "complete? (2)")
    )
    assert dataset.features["Complete?"].tolist() == TABLE.smoker.tolist()
    assert set(dataset.features["Complete? (3)"].dropna()) == {"east", "west", "nörth"}
    assert "column 5 is 'Complete? (3)'" in dataset.schema.notes[0].text


def test_row_names_give_way_to_a_column_named_1():
    table = pd.DataFrame(np.random.default_rng(0).random((30, 3))).assign(outcome=[0, 1] * 15)
    assert list(read(table.to_csv()).features) == ["0", "1", "2"]


def test_the_faults_of_several_columns_are_named_together():
    with pytest.raises(InputError, match=r"'glucose' holds 'low'.*\n.*'pressure' holds 'high'"):
        read(with_line(4, "1,low,high,yes,east,1,1,1,1,1,ill"))
