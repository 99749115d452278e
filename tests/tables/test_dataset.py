import numpy as np
import pandas as pd
import pytest

from swarmsift.errors import InputError
from swarmsift.storage.snapshot import load_snapshot, save_snapshot
from swarmsift.storage.study_folder import StudyFolder
from tests.support.tables import clinic, save, shared
from tests.tables.helpers import assert_same, load

RNG = np.random.default_rng(0)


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
        ("LV ID", RNG.normal(50, 6, 120).round(), "number"),
        ("LV ID", RNG.integers(38, 66, 120), "number"),
        ("LV ID", RNG.normal(50_000, 6000, 120).round(), "number"),
        ("platelets", np.sort(RNG.permutation(400_000)[:120] + 50_000), "number"),
        ("Unnamed: 0", RNG.permutation(5000)[:120], "identifier"),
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
    assert dataset.schema.classes == {"0.0|3.0": 60, "1.0|2.0": 60}
    assert dataset.labels[:4].tolist() == [0, 1, 1, 0]


def test_rows_without_a_target_are_counted():
    dataset = load(clinic().assign(outcome=["a", "b", "", "?"] * 30))
    assert dataset.schema.rows == 60
    assert "Left out 60 of 120 rows" in dataset.schema.notes[0].text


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
    assert "'ref'" in dataset.schema.notes[0].text


def test_ties_in_a_strong_measurement_are_not_taken_for_repeated_patients():
    table = clinic(600).assign(glucose=lambda table: table.glucose.round()).sort_values("outcome")
    assert len(set(load(table).groups)) == 600


def test_kidney_disease_has_two_classes_numeric_counts_and_no_id():
    schema = load(shared("kidney_disease.csv"), target="classification").schema
    assert schema.classes == {"ckd": 250, "notckd": 150}
    assert schema.positive == "ckd"
    assert {"pcv", "wc", "rc"} <= set(schema.named("number"))
    assert schema.left_out == {"id": "identifier"}
    assert all(column.distinct == 2 for column in schema.columns if column.kind == "category")


def test_the_arff_file_is_the_csvs_table_and_its_extra_commas_are_named():
    declared = load(shared("chronic_kidney_disease.arff"), target="class").schema.named("category")
    assert {"sg", "al", "su"} <= set(declared)
    arff = load(shared("chronic_kidney_disease.arff"), target="class", numeric="sg,al,su")
    csv = load(shared("kidney_disease.csv"), target="classification")
    pd.testing.assert_frame_equal(arff.features.rename(columns={"wbcc": "wc", "rbcc": "rc"}), csv.features)
    assert (arff.labels == csv.labels).all()
    assert "extra comma on line 99, 102, 399" in arff.schema.notes[0].text


@pytest.mark.parametrize(
    ("name", "target", "shape", "classes", "gaps"),
    [
        ("kidney_disease.csv", "classification", (400, 24), 2, 1012),
        ("hepatitis.data", 1, (155, 19), 2, 167),
        ("diabetes.csv", "Outcome", (768, 8), 2, 0),
        ("breast-cancer-wisconsin.data", 11, (699, 9), 2, 16),
        ("wdbc.data", 2, (569, 30), 2, 0),
        ("wpbc.data", 2, (198, 33), 2, 4),
        ("processed.cleveland.data", 14, (303, 13), 5, 6),
        ("sonar.all-data", 61, (208, 60), 2, 0),
        ("ionosphere.data", 35, (351, 33), 2, 0),
        ("arrhythmia.data", 280, (452, 262), 13, 408),
        ("spambase.data", 58, (4601, 57), 2, 0),
        ("clean1.data", 169, (476, 166), 2, 0),
        ("colon.csv", 2001, (62, 2000), 2, 0),
        ("AmesHousing.csv", "SalePrice", (2930, 79), 0, 719),
        ("student-mat.csv", "G3", (395, 32), 0, 0),
    ],
)
def test_a_public_table_is_read_as_published_and_raises_no_alarm(name, target, shape, classes, gaps):
    dataset = load(shared(name), target=target)
    assert (dataset.features.shape, len(dataset.schema.classes)) == (shape, classes)
    assert dataset.features.isna().sum().sum() == gaps
    assert list(dataset.schema.leaks) == (["3"] if name == "wpbc.data" else [])  # Its follow-up time.
    assert any("--independent" in note.text for note in dataset.schema.notes) == (name == "clean1.data")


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
    dataset = load(shared("AmesHousing.csv"), target="SalePrice")
    assert (list(dataset.schema.left_out), dataset.schema.task) == (["Order", "PID"], "regression")
    assert (dataset.features == "NA").sum().sum() == 13_278
    assert (dataset.features["Mas Vnr Type"] == "None").sum() == 1752


@pytest.mark.parametrize(
    ("values", "other_gaps", "options", "is_category"),
    [
        (["NA", "gravel", "paved"], "", {}, True),
        (["NA", "gravel", "paved"], "", {"missing": "NA"}, False),
        (["NA", "gravel", "paved"], "NA", {}, False),
        (["NA", "gravel", "paved"], "NA", {"not_missing": "NA"}, True),
        (["NA", "gravel", "paved"], "80", {}, False),
        (["NA", "EU", "APAC"], "80", {}, True),
        (["NA", "YES", "NO"], "80", {}, False),
        (["NA"] + ["yes"] * 60 + ["no"] * 59, "", {}, False),
    ],
)
def test_na_is_a_category_where_the_file_or_an_option_shows_it(values, other_gaps, options, is_category):
    table = clinic().assign(x=np.resize(values, 120))
    assert (load(save(table, na_rep=other_gaps), **options).features.x == "NA").any() == is_category


@pytest.mark.parametrize(
    ("values", "task", "is_close"),
    [
        (RNG.normal(size=300), "regression", False),
        (RNG.integers(20, 90, 300), "regression", False),
        (RNG.binomial(20, 0.5, 300), "regression", True),
        ([f"${n:,}" for n in RNG.integers(1000, 90_000, 300)], "regression", False),
        (np.arange(300) % 10, "classification", True),
        (np.arange(300) % 26 + 1, "classification", True),
        (np.maximum(np.arange(300) % 26 - 12, 1), "classification", True),
        (np.arange(300) % 5, "classification", False),
        ([0.5, 1.5] * 150, "classification", False),
    ],
)
def test_the_task_is_detected_and_a_close_call_names_the_option(values, task, is_close):
    dataset = load(clinic(300).assign(outcome=values))
    assert (dataset.schema.task, dataset.labels.dtype.kind) == (task, "f" if task == "regression" else "i")
    assert bool(dataset.schema.classes) == (task == "classification")
    assert any("--task" in note.text for note in dataset.schema.notes) == is_close


def test_options_settle_the_task():
    table = clinic().assign(outcome=np.arange(120) % 40)
    assert len(load(table, task="classification").schema.classes) == 40
    assert load(table, positive="0").schema.positive == "0"
    assert load(table.assign(outcome=table.outcome % 3), task="regression").labels[:3].tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="line 2: column 'outcome' holds 'unknown'"):
        load(table.assign(outcome=["unknown", *range(119)]))
    assert load("diabetes", target=None).schema.task == "regression"


def test_identifiers_keep_their_spelling_and_line_through_a_snapshot(tmp_path):
    table = clinic().assign(patient_id=[f"{n:04}" for n in range(120)], line=0.5, seen="2024-03-01")
    table.loc[0, "outcome"] = ""
    dataset = load(table, time="seen")
    assert dataset.identifiers.iloc[0].to_dict() == {"line_": 3, "patient_id": "0001"}
    save_snapshot(StudyFolder(tmp_path), dataset)
    assert_same(load_snapshot(StudyFolder(tmp_path)), dataset)
    pd.testing.assert_frame_equal(load_snapshot(StudyFolder(tmp_path)).identifiers, dataset.identifiers)
