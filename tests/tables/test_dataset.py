import numpy as np
import pandas as pd
import pytest

from swarmsift.errors import InputError
from swarmsift.tables.dataset import load_dataset
from swarmsift.tables.settings import TableSettings
from tests.helpers import clinic, save, shared

RNG = np.random.default_rng(0)


def load(table, **options):
    data = table if isinstance(table, str) else save(table)
    return load_dataset(data, TableSettings.of({"target": "outcome"} | options))


def kind(name, values, **options):
    columns = load(clinic().drop(columns="patient_id").assign(**{name: values}), **options).schema.columns
    return columns[-1].kind


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("PatientID", np.repeat(range(30), 4), "identifier"),
        ("subject", np.repeat(range(12), 10), "identifier"),
        ("Sample code number", RNG.integers(10**6, size=120), "identifier"),
        ("x", RNG.permutation(120), "identifier"),
        ("x", [f"P{n // 2:03}" for n in range(120)], "identifier"),
        ("x", [f"seen on day {n}" for n in range(120)], "text"),
        ("USUBJID", [f"01-701-{n // 2}" for n in range(120)], "identifier"),
        ("hospital_number", np.repeat(RNG.permutation(10**6)[:60], 2), "identifier"),
        ("mrn_hash", RNG.permutation(10**6)[:120], "identifier"),
        ("PT", RNG.integers(10, 24, 120), "number"),
        ("copy number", RNG.integers(40, size=120), "number"),
        ("diagnosis", [f"I{n % 35 + 10}" for n in range(120)], "category"),
        ("site_id", RNG.integers(3, size=120), "number"),
        ("PID", RNG.choice(["yes", "no"], 120), "category"),
        ("lipid", RNG.permutation(5000)[:120], "number"),
        ("platelets", RNG.permutation(400_000)[:120] + 50_000, "number"),
        ("patient age", RNG.integers(20, 90, 120), "number"),
        ("index", RNG.random(120), "number"),
        ("x", ["7", "7.0", ""] * 40, "constant"),
        ("x", "?", "empty"),
        ("x", ["None", "Mild", "Severe"] * 40, "category"),
    ],
)
def test_a_columns_kind_is_recognised(name, values, expected):
    assert kind(name, values) == expected


@pytest.mark.parametrize(
    ("option", "expected"),
    [("keep", "number"), ("numeric", "number"), ("categorical", "category"), ("groups", "groups")],
)
def test_options_overrule_what_looks_like_an_identifier(option, expected):
    assert kind("x", range(120), **{option: "x"}) == expected


@pytest.mark.parametrize(
    ("labels", "positive"),
    [([1, 1, 0], "1"), (["Yes", "Yes", "No"], "Yes"), ([True, True, False], "True"), ([2, 2, 1], "1"), ("aab", "b")],
)
def test_the_positive_class_is_the_yes_or_else_the_rarer(labels, positive):
    assert load(clinic().assign(outcome=list(labels) * 40)).schema.positive == positive


def test_positive_merges_classes():
    dataset = load(clinic().assign(outcome=[0, 1, 2.0, 3] * 30), positive="1,2.0")
    assert dataset.schema.classes == {"0|3": 60, "1|2": 60}
    assert dataset.labels[:4].tolist() == [0, 1, 1, 0]


def test_rows_without_a_target_are_counted():
    dataset = load(clinic().assign(outcome=["a", "b", "", "?"] * 30))
    assert dataset.schema.rows == 60
    assert "Left out 60 of 120 rows" in dataset.schema.notes[0]


@pytest.mark.parametrize("missing", ["a,b=0", "a=0,b=0.0", ["a=0", "B=0"]])
def test_missing_marks_gaps_in_the_named_columns_only(missing):
    table = pd.DataFrame({name: [0, 1, 2, 0.0] for name in "abc"}).assign(outcome=list("xyxy"))
    assert load(table, missing=missing).features.isna().sum().tolist() == [2, 2, 0]


def test_a_name_may_hold_commas_and_equals_signs():
    dataset = load(clinic().rename(columns={"ward": 'a,"b"', "smoker": "=1+1"}), keep='a,"b"', missing="=1+1=yes")
    assert dataset.schema.keep == ['a,"b"']
    assert dataset.schema.left_out["=1+1"] == "only one value"


def test_copies_share_a_group_but_coincidences_do_not():
    table = clinic().drop(columns="patient_id")
    groups = load(pd.concat([table, table[:10]])).groups
    assert (groups[120:] == groups[:10]).all()
    assert len(set(groups)) == 120
    assert len(set(load(table[["smoker", "ward", "outcome"]]).groups)) == 120


def test_a_dropped_identifier_and_the_groups_column_both_link_rows():
    table = clinic().assign(patient_id=np.repeat(range(60), 2), family=[np.nan, "f", "f"] + [np.nan] * 117)
    groups = load(table, drop="patient_id", groups="family").groups
    assert len(set(groups[:4])) == 1
    assert len(set(groups)) == 59


@pytest.mark.parametrize(
    ("values", "categories", "gaps"),
    [
        (["-", "+", "++", ""], ["+", "++", "-"], 30),
        (["-", "low", "high", "low"], ["high", "low"], 30),
        (["AA", "Aa", "aa", "aa"], ["AA", "Aa", "aa"], 0),
        (["yes", "", "", "Yes"], ["(blank)", "yes"], 0),
    ],
)
def test_clinical_notations_keep_their_meaning(values, categories, gaps):
    column = load(clinic().assign(x=values * 30)).schema.columns[-1]
    assert (column.kind, column.categories, column.gaps) == ("category", categories, gaps)


@pytest.mark.parametrize(("spell", "options"), [(int, {}), (int, {"drop": "ref"}), ("{:x}/a".format, {})])
def test_repeated_patients_are_grouped_whatever_their_column_is_called(spell, options):
    rng = np.random.default_rng(1)
    patient = rng.permutation(np.repeat(range(120), 2))
    numbers, labels = rng.choice(10**6, 120, replace=False), rng.integers(2, size=120)
    table = clinic(240).assign(ref=[spell(number) for number in numbers[patient]], outcome=labels[patient])
    dataset = load(table, **options)
    assert pd.Series(dataset.groups).groupby(patient).nunique().tolist() == [1] * 120
    assert "'ref'" in dataset.schema.notes[0]


def test_ties_in_a_strong_measurement_are_not_taken_for_repeated_patients():
    table = clinic(600).assign(glucose=lambda table: table.glucose.round()).sort_values("outcome")
    assert len(set(load(table).groups)) == 600


def test_kidney_disease_has_two_classes_numeric_counts_and_no_id():
    schema = load(shared("kidney_disease.csv"), target="classification").schema
    assert schema.classes == {"ckd": 250, "notckd": 150}
    assert {"pcv", "wc", "rc"} <= set(schema.named("number"))
    assert schema.left_out == {"id": "identifier"}
    assert all(column.distinct == 2 for column in schema.columns if column.kind == "category")


def test_the_arff_files_extra_field_is_named():
    with pytest.raises(InputError, match="line 399: 26 fields"):
        load(shared("chronic_kidney_disease.arff"), target=25)


def test_musks_names_are_no_features_and_its_molecules_stay_whole():
    dataset = load(shared("clean1.data"), target=169)
    assert list(dataset.schema.left_out) == ["1", "2"]
    assert len(set(dataset.groups)) == 92


@pytest.mark.parametrize(
    ("name", "target", "features"), [("breast-cancer-wisconsin.data", 11, 9), ("spambase.data", 58, 57)]
)
def test_repeated_lines_share_a_group(name, target, features):
    dataset = load(shared(name), target=target)
    with open(shared(name)) as lines:  # noqa: PTH123
        assert pd.Series(dataset.groups).groupby(lines.read().split()).nunique().max() == 1
    assert dataset.features.shape[1] == features


def test_ames_loses_its_two_identifiers_and_nothing_else():
    assert list(load(shared("AmesHousing.csv"), target=None).schema.left_out) == ["Order", "PID"]
