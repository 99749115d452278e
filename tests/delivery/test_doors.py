"""`predict`, MLflow's two loaders and its server's handler give one answer. tests/services has a real server."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import mlflow.pyfunc
import mlflow.sklearn
import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from mlflow import MlflowException
from mlflow.pyfunc import scoring_server

import swarmsift
from swarmsift.delivery.example import example_row
from swarmsift.delivery.requirements import pickled_libraries, requirements
from swarmsift.delivery.shipping import shipment
from swarmsift.tables.dataset import load_dataset
from swarmsift.tables.settings import TableSettings
from tests.support.serving import LABELS, LEVELS, assert_same_answers, awkward, bodies, keeping_all
from tests.support.studies import study
from tests.support.tables import save

# The pipeline alone takes plain numbers, and not their text.
CLEAN = [kind for kind in LEVELS if kind not in ("share", "seen")]


@pytest.fixture(autouse=True)
def loading_leaves_no_trace(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(scoring_server, "parse_csv_input", scoring_server.parse_csv_input)


@pytest.fixture(scope="module")
def training():
    table = awkward(CLEAN, gaps=["ward", "dose"])
    return table.assign(secret=np.resize(["hush", "mum"], len(table)))


@pytest.fixture(scope="module")
def folder(training, tmp_path_factory):
    options = keeping_all(training) | {"model": "logistic", "max_features": len(CLEAN)}
    return study(training, tmp_path_factory.mktemp("doors") / "study", **options).folder


@pytest.fixture
def model(folder):
    return mlflow.pyfunc.load_model(str(folder / "model"))


def post(model, content_type, body):
    response = scoring_server.invocations(body.encode(), content_type, model, model.metadata.get_input_schema())
    return json.loads(response.response)["predictions"]


def assert_pipeline_agrees(pipeline, rows, expected):
    predicted = pipeline.predict(rows)
    if expected.prediction.dtype == float:
        assert predicted == pytest.approx(expected.prediction.to_numpy())
        return
    assert list(map(str, predicted)) == expected.prediction.tolist()
    columns = [f"probability_{label}" for label in pipeline.classes_]
    assert pipeline.predict_proba(rows) == pytest.approx(expected[columns].to_numpy())


@settings(max_examples=4, phases=[Phase.generate])  # Shrinking would run a study for each step.
@given(
    kinds=st.lists(st.sampled_from(list(LEVELS)), min_size=1, max_size=6, unique=True),
    gaps=st.sets(st.sampled_from(list(LEVELS)), min_size=3),
    labels=st.sampled_from(list(LABELS)),
    preparation=st.sampled_from([{}, {"encoding": "ordinal"}, {"model": "lightgbm", "params": {"n_estimators": 9}}]),
    from_file=st.booleans(),
    seed=st.integers(0, 99),
)
def test_every_door_gives_the_same_answer_on_generated_tables(kinds, gaps, labels, preparation, from_file, seed):
    table = awkward(kinds, labels, gaps if seed % 2 else (), seed=seed)
    options = keeping_all(table) | {"model": "ridge" if labels == "quantity" else "logistic"} | preparation
    folder = study(save(table) if from_file else table, Path(tempfile.mkdtemp(dir="."), "study"), **options).folder
    new = awkward(kinds, labels, gaps, rows=12, seed=seed + 1)
    expected = swarmsift.predict(folder, save(new, "new.csv"))
    model, pipeline = mlflow.pyfunc.load_model(str(folder / "model")), mlflow.sklearn.load_model(str(folder / "model"))
    for part in (slice(None), slice(0, 1), slice(5, 6)):  # The first row has all the gaps.
        rows, answers = new[part], expected[part]
        assert_same_answers(model.predict(rows), answers, "pyfunc")
        for name, request in bodies(rows).items():
            assert_same_answers(post(model, *request), answers, name)
        if set(kinds) <= set(CLEAN):
            assert_pipeline_agrees(pipeline, rows, answers)


@pytest.mark.parametrize(
    "retyped",
    [
        lambda rows: rows,
        lambda rows: rows.astype(object).where(rows.notna(), None),
        lambda rows: rows.astype({"stage": float, "age": float, "truth": int, "flag": bool}),
        lambda rows: rows.astype(dict.fromkeys(["stage", "truth", "diagnosis", "ward"], "category")),
        lambda rows: rows.convert_dtypes().astype({"ward": "str"}),
        lambda rows: rows.assign(zip=rows["zip"].astype(float)).iloc[:, ::-1],
    ],
    ids=["as given", "objects", "other numbers", "categorical", "nullable", "codes as numbers"],
)
def test_true_and_false_and_whole_numbers_as_categories_are_not_ignored(folder, model, training, retyped):
    expected = swarmsift.predict(folder, save(training))
    assert_same_answers(model.predict(retyped(training)), expected, "pyfunc")
    assert_pipeline_agrees(model.get_raw_model(), retyped(training), expected)
    for name, value in {"truth": True, "stage": 10}.items():
        assert not model.predict(training.assign(**{name: value})).equals(expected)


def test_a_lone_null_gets_the_answer_that_it_gets_in_a_batch(folder, model, training):
    batch = training[CLEAN][:8]
    assert batch.ward.isna()[0]
    expected = swarmsift.predict(folder, batch)[:1]
    (row,) = json.loads(batch[:1].to_json(orient="records", double_precision=15))
    assert_same_answers(post(model, "application/json", json.dumps({"inputs": row})), expected, "one object")
    assert_same_answers(post(model, "application/json", json.dumps({"dataframe_records": [row]})), expected, "record")
    assert_same_answers(model.predict(row), expected, "dict")
    assert_pipeline_agrees(model.get_raw_model(), pd.DataFrame([row]), expected)


def test_pandas_own_gap_in_a_category_is_read_by_pyfunc_and_refused_by_the_pipeline(folder, model, training):
    rows = training.convert_dtypes()
    assert_same_answers(model.predict(rows), swarmsift.predict(folder, training), "pyfunc")
    with pytest.raises(TypeError, match="NA"):
        model.get_raw_model().predict(rows)


def test_an_unseen_category_is_ignored_aloud(folder, model, training, caplog):
    rows = training[:4].assign(ward=["south", "east", None, 7])
    with pytest.warns(UserWarning, match="has not seen"):
        expected = swarmsift.predict(folder, rows)
    assert_same_answers(model.predict(rows), expected, "pyfunc")
    assert "'ward' has categories that the model has not seen" in caplog.text
    with pytest.warns(UserWarning, match="unknown categories"):
        assert_pipeline_agrees(model.get_raw_model(), rows, expected)


def test_a_frames_index_is_kept_and_a_csv_body_is_read_as_written(folder, model, training):
    rows = training[:6].set_axis(list("aabbcc"))
    pd.testing.assert_frame_equal(model.predict(rows), swarmsift.predict(folder, rows))
    body = "\ufeff" + rows.rename(columns=str.upper).to_csv(index=False, na_rep="?", lineterminator="\r\n") + "\r\n"
    assert_same_answers(post(model, "text/csv", body), swarmsift.predict(folder, rows), "csv")


def test_a_bad_request_is_refused_with_its_cause(model, training):
    rows = training[CLEAN][:2]
    header, first, _ = rows.to_csv(index=False).splitlines()
    for body, cause in [
        (rows.drop(columns="age").to_csv(index=False), r"missing inputs \['age'\]"),
        (rows.assign(age=[50, "old"]).to_csv(index=False), r"row 2: column 'age' holds 'old'.* Correct it\.$"),
        (f"{header}\n1,{first}\n", "Cannot read the request as CSV"),
        (header, "no rows"),
    ]:
        with pytest.raises(MlflowException) as refusal:
            post(model, "text/csv", body)
        assert re.search(cause, refusal.value.message)
        assert refusal.value.get_http_status_code() == 400


def test_the_signature_and_the_example_describe_the_model(folder, model, training):
    inputs, outputs = model.metadata.get_input_schema(), model.metadata.get_output_schema()
    assert (sorted(inputs.required_input_names()), inputs.optional_input_names()) == (sorted(CLEAN), ["patient_id"])
    assert outputs.input_names() == list(swarmsift.predict(folder, training))
    expected = [json.loads((folder / "model" / "example_answer.json").read_text())["answer"]]
    assert_same_answers(model.predict(model.input_example), expected, "example")
    request = (folder / "model" / "serving_input_example.json").read_text()
    assert_same_answers(post(model, "application/json", request), expected, "example request")


@pytest.mark.parametrize("kinds", [["truth"], ["flag"], ["ward", "stage"], ["flag", "ward"], ["share"], ["seen"]])
def test_the_example_is_no_real_row_even_where_every_usual_one_occurs(kinds):
    table = awkward(kinds)
    declared = {key: keeping_all(table)[key] for key in ("categorical", "numeric", "independent")}
    dataset = load_dataset(table, TableSettings(target="outcome", **declared))
    example = example_row(dataset.features, dataset.schema)
    assert list(example) == kinds
    assert example.astype(str).merge(table.astype(str)).empty
    assert example.notna().all(axis=None)


def test_the_model_holds_nothing_of_other_columns_and_no_address(folder, training):
    texts = {file.name: file.read_text() for file in (folder / "model").glob("*") if file.suffix in (".json", ".txt")}
    for private in ("secret", "hush", training.patient_id[0]):
        assert [name for name, text in texts.items() if f'"{private}"' in text] == []
    pins = dict(re.fullmatch(r"([\w-]+)==([\w.]+)", line).groups() for line in texts["requirements.txt"].splitlines())
    assert list(pins) == ["mlflow", "numpy", "pandas", "pyarrow", "pydantic", "scikit-learn", "scipy", "skops"]


def test_a_users_estimator_brings_its_libraries_into_the_requirements():
    import lightgbm
    import yaml

    class Own:
        def __init__(self):
            self.booster, self.read = lightgbm.LGBMClassifier(), yaml.safe_load

    names = {pin.partition("==")[0].lower() for pin in requirements(pickled_libraries(Own()))}
    assert {"lightgbm", "pyyaml"} <= names


def test_models_with_different_code_load_side_by_side_without_swarmsift(folder, training):
    code = shipment("swarmsift.delivery.served")
    shutil.copytree(folder / "model", "later")
    shutil.rmtree("later/code")
    changed = {path: text.replace('"prediction"', '"verdict"') for path, text in code.sources.items()}
    later = code._replace(sources=changed)
    later.write(Path("later/code"))
    Path("later/MLmodel").write_text(Path("later/MLmodel").read_text().replace(code.package, later.package))
    script = (
        "import sys; sys.modules.update(swarmsift=None, ray=None, numba=None)\n"
        "import mlflow.pyfunc\n"
        f"for model in [mlflow.pyfunc.load_model(path) for path in ({str(folder / 'model')!r}, 'later')]:\n"
        "    print(model.predict(model.input_example).columns[0])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["prediction", "verdict"]
