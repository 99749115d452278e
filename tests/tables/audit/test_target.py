"""Labels keep their spelling, and the positive class is the condition."""

import numpy as np
import pandas as pd
import pytest

import swarmsift
from swarmsift.delivery.model import class_values, load_model
from tests.support.studies import study
from tests.support.tables import clinic, save
from tests.tables.helpers import load, load_as_is


def labelled(labels):
    return clinic().assign(outcome=np.resize(labels, 120))


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        *[("ckd", "notckd"), ("smoker", "Non-smoker"), ("recurrence-events", "no-recurrence-events")],
        *[("has diabetes", "has no diabetes"), ("Relapsed", "No relapse"), ("tested_positive", "tested_negative")],
        *[("ER+", "ER\N{MINUS SIGN}"), ("1.0", "0.0"), ("1", "-1"), ("with CHD", "without CHD")],
    ],
)
def test_a_label_is_positive_beside_its_negation_even_if_it_is_commoner(yes, no):
    schema = load(labelled([yes, yes, no])).schema
    assert (schema.positive, schema.notes) == (yes, [])


@pytest.mark.parametrize(("common", "rare"), [("normal", "abnormal"), ("north", "rth x"), ("2", "4")])
def test_any_other_default_says_that_it_is_one(common, rare):
    schema = load(labelled([common, common, rare])).schema
    assert schema.positive == rare
    assert "--positive" in schema.notes[0].text
    assert not load(labelled([common, common, rare]), positive=common).schema.notes


@pytest.mark.parametrize("codes", [["250.0", "250.00", "401.9"], ["38.9", "038.9", "401.9"]])
def test_diagnosis_codes_stay_apart(codes):
    table = labelled(codes)
    for dataset in (load(table), load(table, categorical="outcome"), load_as_is(table.astype({"outcome": "category"}))):
        assert dataset.schema.classes == dict.fromkeys(codes, 40)
    assert load(table, positive=codes[1]).schema.positive == codes[1]


def test_a_whole_number_is_one_label_with_or_without_its_decimal_point():
    schema = load(labelled(["0", "1", "1.0"])).schema
    assert (schema.classes, schema.notes[0].text) == (
        {"0": 40, "1": 80},
        "Spellings read as one: '1.0' as '1' in outcome.",
    )


def test_labels_keep_their_spelling_from_file_to_prediction_and_saved_model():
    table = clinic()
    table["outcome"] = pd.qcut(table.glucose, 3, labels=["007", "010", "2E1"]).astype(str)
    result = study(save(table), budget=8, outer=0)
    assert set(swarmsift.predict("study", table).prediction) == {"007", "010", "2E1"}
    assert load_model(result.folder / "model").classes_.tolist() == ["007", "010", "2E1"]
    assert swarmsift.evaluate("study", save(table)).classes == table.outcome.value_counts().to_dict()


@pytest.mark.parametrize("labels", [["0", "-1"], ["0.0", "1.0"], ["007", "10"], ["1", "1.5"], ["0.", "1."]])
def test_the_models_classes_are_numbers_only_where_that_keeps_their_spelling(labels):
    values = class_values(labels)
    assert [str(value) for value in values.tolist()] == labels
    assert (values.dtype.kind in "if") == (labels[0] in ("0", "0.0"))
