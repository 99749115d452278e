"""Dates, units, codes and gaps, in a study's table and in new rows."""

import numpy as np
import pandas as pd
import pytest

from swarmsift.errors import InputError
from swarmsift.tables.new_rows import read_new_rows
from swarmsift.tables.settings import FileSettings
from tests.support.tables import clinic, save
from tests.tables.helpers import load, load_as_is

DATES = pd.Series(pd.date_range("1955-11-20", periods=60, freq="397D")).sample(frac=1, random_state=0).to_numpy()
DAYS = DATES.astype("M8[D]").astype(float)


def with_x(values):
    return clinic(60).assign(x=np.resize(values, 60))


def dated(spelling, dates=DATES):
    return with_x(pd.DatetimeIndex(dates).strftime(spelling))


def new_rows(table, dataset, columns=("x",), labelled=False):
    return read_new_rows(save(table, "new.csv"), FileSettings(), dataset.schema, list(columns), labelled)


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y"),
        *("%A, %B %dth, %Y", "%d%b%Y", "%Y-%m-%dT02:00:00+02:00", "%m/%d/%Y 12:00 AM", "%Y-%m-%d 00:00:00.000Z"),
    ],
)
def test_dates_are_read_in_their_usual_spellings(spelling):
    np.testing.assert_array_equal(load(dated(spelling), time="x").times, DAYS)
    assert load(dated(spelling)).schema.columns[-1].kind == "date"


def test_a_date_is_a_feature_on_request_and_new_rows_follow_its_order():
    dataset = load(dated("%m/%d/%Y"), numeric="x")
    np.testing.assert_array_equal(dataset.features.x, DAYS)
    assert new_rows(with_x(["02/01/1970"]), dataset).features.x[0] == 31


@pytest.mark.parametrize(("order", "first"), [("dmy", 31), ("mdy", 1)])
def test_day_against_month_is_asked_about_only_when_it_matters(order, first):
    table = with_x(["01/02/1970", "03/04/1970"])
    with pytest.raises(InputError, match=r"line 2: column 'x' holds '01/02/1970'.*--date-order"):
        load(table, time="x")
    assert load(table, time="x", date_order=order).times[0] == first
    assert "x" in load(table).schema.left_out


@pytest.mark.parametrize("fault", ["", "soon", "31/02/2020", "12/25/2020", "45000"])
def test_a_time_that_is_missing_or_no_date_is_named(fault):
    table = dated("%d/%m/%Y")
    table.loc[5, "x"] = fault
    with pytest.raises(InputError, match="line 7: column 'x'"):
        load(table, time="x")


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["12%", "0.5 %", "-3%"], [12, 0.5, -3]),
        (["$1,200", "-$5.50", "($30)"], [1200, -5.5, -30]),
        (["1.200,50 €", "3 €"], [1200.5, 3]),
        (["1 day", "2 days", "30"], [1, 2, 30]),
        (["37.5°C", "38 °C"], [37.5, 38]),
    ],
)
def test_a_unit_is_taken_off(texts, numbers):
    dataset = load(with_x(texts))
    assert dataset.features.x[: len(texts)].tolist() == numbers
    assert "without their units: x" in dataset.schema.notes[0].text


@pytest.mark.parametrize(
    "texts",
    [["1st", "2nd"], ["1a", "1b", "1d"], ["10-14", "15-19"], ["10 mg", "20 mg", "placebo"], ["1 day", "2 weeks"]],
)
def test_categories_with_digits_stay_categories(texts):
    assert load(with_x(texts)).schema.columns[-1].categories == texts


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([f"{n} kg" for n in range(40)] + ["150 lb"] * 20, "line 42.*'150 lb' among numbers in kg"),
        (["10%", "20%"] * 29 + ["unknown"], "line 60.*'unknown'"),
        (["10%", "20%", "0.3"], "line 4.*share or a percentage"),
    ],
)
def test_mixed_units_and_stray_words_are_named(texts, message):
    with pytest.raises(InputError, match=message):
        load(with_x(texts))


@pytest.mark.parametrize("texts", [[f"{100 + n}/80" for n in range(60)], [f"{n}{'MMF'[n % 3]}" for n in range(60)]])
def test_ratios_and_codes_have_no_unit(texts):
    assert load(with_x(texts)).schema.left_out["x"] == "free text"


def test_new_rows_keep_the_studys_unit_and_its_na():
    dataset = load(with_x(["5 kg", "6 kg"]).assign(ward=["NA", "east"] * 30))
    rows = new_rows(with_x(["7kg"]).assign(ward="NA"), dataset, ["ward", "x"])
    assert (rows.features.iloc[0].tolist(), rows.notes) == (["NA", 7], [])
    with pytest.raises(InputError, match="share or a percentage"):
        new_rows(with_x([0.12]), load(with_x(["12%", "30%"])))
    assert "no unit here" in new_rows(with_x([7]), dataset).notes[0].text
    with pytest.raises(InputError, match="line 2: column 'x' holds '7 lb'"):
        new_rows(with_x(["7 lb"]), dataset)


def test_new_labels_are_the_studys_classes():
    dataset = load(clinic().assign(outcome=["a", "b|c", "d"] * 40), positive="b|c,d")
    new = clinic(4).assign(outcome=["D", "", "a", "b|c"])
    rows = new_rows(new, dataset, ["glucose"], labelled=True)
    assert rows.outcomes.labels.tolist() == [1, 0, 1]
    assert rows.identifiers.patient_id.tolist() == new.patient_id.drop(1).astype(str).tolist()
    assert "Left out 1 of 4" in rows.notes[0].text
    with pytest.raises(InputError, match="line 2: column 'outcome' holds 'b'"):
        new_rows(new.assign(outcome="b"), dataset, ["glucose"], labelled=True)


@pytest.mark.parametrize(
    "texts",
    [
        ["00501", "02134", "94110"],
        ["038.9", "250.0", "250.00", "38.9"],
        ["0", "1", "2", "3+"],
        ["1", "2", "3a", "3b"],
        ["1", "1,2", "2"],
        ["1", "1,2,3", "2,3"],
        ["1", "2", "2,1"],
    ],
)
def test_codes_grades_and_lists_of_answers_are_categories_as_written(texts):
    schema = load(with_x(texts)).schema
    assert schema.columns[-1].categories == texts
    assert "codes, grades or lists of answers: x" in schema.notes[0].text


@pytest.mark.parametrize("minus", ["\N{MINUS SIGN}", "\N{EN DASH}"])
@pytest.mark.parametrize("unit", ["", " kg"])
def test_a_typeset_minus_is_a_minus(minus, unit):
    assert load(with_x([f"{minus}1.5{unit}", f"2.5{unit}"])).features.x[:2].tolist() == [-1.5, 2.5]


def test_one_stray_zero_and_decimal_commas_are_still_numbers():
    assert load(with_x(["07", *map(str, range(8, 67, 2))] + ["9"] * 29)).features.x[0] == 7
    assert load(with_x(["1", "0,5", "1,5"])).features.x[:3].tolist() == [1, 0.5, 1.5]


def test_merged_spellings_are_named_in_a_private_note():
    (note, _) = load(with_x(["Yes", "yes", "yes", "no"])).schema.notes
    assert (note.text, note.quotes_cells) == ("Spellings read as one: 'Yes' as 'yes' in x.", True)


@pytest.mark.parametrize("spelling", [["$({})", "${}", "$ -"], ["$ ({})", "$  {}", "$ -  "], ["({})", "{}", "-"]])
def test_accounts_are_read_with_their_negatives_and_zeros(spelling):
    dataset = load(with_x([cell.format(amount) for amount in ("323.54", "1,200.00", "5.10") for cell in spelling]))
    assert dataset.features.x[:6].tolist() == [-323.54, 323.54, 0, -1200, 1200, 0]
    assert new_rows(with_x(spelling[2:]), dataset).features.x[0] == 0


MEASURED = np.random.default_rng(0).gamma(4, 50, 52).round(1).tolist()


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (MEASURED, [-200]),
        (MEASURED, [-999.9]),
        (MEASURED, [9999]),
        (MEASURED, [-9, -8]),
        (MEASURED, [7777, 9999]),
        ([1, 2, 3, 4] * 13, [97, 98, 99]),
        ([0, 1] * 26, [-9]),
        ([value / 10 - 20 for value in MEASURED], [-999]),
    ],
)
def test_a_repeated_impossible_value_is_a_gap_unless_it_is_kept(values, codes):
    table = with_x([*np.resize(codes, 8), *values])
    dataset = load(table)
    assert dataset.features.x.isna().tolist() == [True] * 8 + [False] * 52
    assert (f"{codes[-1]} in x" in dataset.schema.notes[0].text, dataset.schema.notes[0].quotes_cells) == (True, True)
    assert new_rows(with_x(codes), dataset).features.x.isna().all()
    assert load(table, not_missing=[f"x={code}" for code in codes]).features.x.notna().all()


@pytest.mark.parametrize(
    "values", [[-1, 0, 1], [-1, 1], range(-2, 9), [*range(60, 100), 99], [-5, -5, *MEASURED, -3.2]]
)
def test_possible_values_stay(values):
    assert load(with_x(list(values))).features.x.notna().all()


def test_rows_whose_target_is_impossible_are_left_out():
    dataset = load(clinic(60).assign(outcome=[-200] * 8 + MEASURED))
    assert dataset.labels.tolist() == MEASURED
    assert any("-200 in outcome" in note.text for note in dataset.schema.notes)


def test_a_frames_text_is_text_unless_it_holds_measurements():
    table = with_x(["1", "2"]).assign(region=["NA", "?", None] * 20, count=["5", "?", "7"] * 20)
    features = load_as_is(table.astype({"noise 1": str})).features
    assert features.fillna(0)[["x", "region", "count"]][:2].to_numpy().tolist() == [["1", "NA", 5], ["2", "?", 0]]
    assert features["noise 1"].tolist() == table["noise 1"].tolist()


def test_new_rows_match_a_code_that_another_program_respelt_but_not_another_code():
    dataset = load(with_x(["007", "250.0", "1"]), categorical="x")
    rows = new_rows(with_x(["7", "250", "1.0", "250.00"]), dataset)
    assert rows.features.x[:4].tolist() == ["007", "250.0", "1", "250.00"]
    assert "has not seen, and ignores: '250.00'" in rows.notes[0].text


def test_padded_measurements_are_numbers():
    assert load(with_x([f"{value:05.1f}" for value in MEASURED])).features.x[:52].tolist() == MEASURED


def test_a_group_or_a_patient_may_have_the_number_999():
    table = with_x([*range(1, 15), 999])
    assert load(table, groups="x").groups.max() == load(table.assign(patient_id=table.x)).groups.max() == 14
