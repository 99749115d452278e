"""Real servers, in an environment that has nothing but a saved model's own requirements."""

import io
import json
import os
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

import swarmsift
from swarmsift.trainables.models import CLASSIFIERS, REGRESSORS
from tests.support.environments import KEEP_BYTECODE, other, run_in
from tests.support.processes import free_port, kill_all, wait_until
from tests.support.serving import assert_same_answers, awkward, bodies, keeping_all
from tests.support.studies import study
from tests.support.tables import save

GAPS = ["truth", "stage", "ward", "dose", "seen"]
# MLflow's own app for each model, under its folder's name: one process is much quicker to start than twenty.
MANY_MODELS = """
import sys, fastapi, mlflow.pyfunc, uvicorn
from mlflow.pyfunc import scoring_server
app = fastapi.FastAPI()
app.get("/ping")(lambda: "")
for name in sys.argv[2:]:
    app.mount(f"/{name}", scoring_server.init(mlflow.pyfunc.load_model(f"{name}/model")))
uvicorn.run(app, port=int(sys.argv[1]))
"""


@contextmanager
def serving(port, *command):
    programs = other("serving") / "bin"
    variables = os.environ | KEEP_BYTECODE | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    with Path("server.log").open("w") as log:
        server = subprocess.Popen(list(map(str, command)), env=variables, stdout=log, stderr=log)

    def is_up():
        assert server.poll() is None, Path("server.log").read_text()[-3000:]
        with suppress(OSError):
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/ping").status == 200

    try:
        wait_until(is_up)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(psutil.NoSuchProcess):
            kill_all([*psutil.Process(server.pid).children(recursive=True), server])
        server.wait()


def post(address, content_type, body):
    request = urllib.request.Request(f"{address}/invocations", body, {"Content-Type": content_type})
    return json.load(urllib.request.urlopen(request))["predictions"]


def assert_serves_as_predict_does(address, folder):
    new = awkward(gaps=GAPS, rows=15, seed=1)
    expected = swarmsift.predict(folder, save(new, "new.csv"))
    for part in (slice(None), slice(0, 1)):  # The first row has all the gaps.
        for name, (content_type, body) in bodies(new[part]).items():
            assert_same_answers(post(address, content_type, body.encode()), expected[part], f"{folder}, {name}")
    parquet = post(address, "application/vnd.apache.parquet", new.to_parquet())
    assert_same_answers(parquet, expected, f"{folder}, Parquet")


def trained(model, labels):
    table = awkward(labels=labels, gaps=GAPS)
    return study(table, f"{model}-{labels}", model=model, **keeping_all(table) | {"budget": 1, "folds": 2}).folder.name


def test_mlflow_models_serve_answers_as_the_command_line_does(cli):
    folder, port = trained("average", "two"), free_port()
    options = ["--model-uri", f"{folder}/model", "--env-manager", "local", "--port", port]
    with serving(port, "mlflow", "models", "serve", *options) as address:
        assert_serves_as_predict_does(address, folder)
        printed = cli("predict", folder, "new.csv").stdout
        expected = pd.read_csv(io.StringIO(printed), dtype={"patient_id": str, "prediction": str})
        assert_same_answers(post(address, "text/csv", Path("new.csv").read_bytes()), expected, "the command line")
        example = Path(folder, "model", "serving_input_example.json").read_bytes()
        assert len(post(address, "application/json", example)) == 1
        with pytest.raises(urllib.error.HTTPError) as refusal:
            post(address, "text/csv", awkward(rows=3).assign(age="old").to_csv().encode())
        assert refusal.value.code == 400
        assert "column 'age' holds 'old'" in json.load(refusal.value)["message"]
    assert "Warning" not in Path("server.log").read_text()


def test_every_family_is_served_from_its_own_requirements():
    folders = [trained(model, ("two", "three")[number % 2]) for number, model in enumerate(CLASSIFIERS)]
    folders += [trained("average", "three"), *(trained(model, "quantity") for model in [*REGRESSORS, "average"])]
    listing = "import importlib.metadata as m; print(*(f'{d.name}=={d.version}' for d in m.distributions()))"
    installed = set(run_in("serving", "-c", listing).stdout.lower().replace("_", "-").split())
    assert not {pin.partition("==")[0] for pin in installed} & {"swarmsift", "ray", "numba"}
    for folder in folders:
        pins = Path(folder, "model/requirements.txt").read_text().split()
        assert set(pins) <= installed
        assert any(pin.startswith("lightgbm") for pin in pins) == folder.startswith(("lightgbm", "average"))
    port = free_port()
    with serving(port, "python", "-c", MANY_MODELS, port, *folders) as address:
        for folder in folders:
            assert_serves_as_predict_does(f"{address}/{folder}", folder)
    assert "Warning" not in Path("server.log").read_text()
