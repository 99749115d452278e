"""docs/tutorial-cluster.md, as it is written. The hosts share the tests' environment, so they install no wheel."""

import json
import shutil

import yaml

from tests.support import ROOT
from tests.support.processes import wait_until
from tests.support.tutorials import blocks, steps

PAGE = "tutorial-cluster.md"
RUNS = "curl -s 127.0.0.1:5000/api/2.0/mlflow/runs/search -H 'Content-Type: application/json' -d @query.json"


def prepare(laptop, head, worker):
    """What the page asks its reader to do by hand."""
    folder = laptop.home / "tutorial"
    (folder / "dist").mkdir(parents=True)
    (folder / "clinic.toml").write_text(*blocks(PAGE, "toml"))
    shutil.copy(ROOT / "docker" / "submit.py", folder)
    template = (ROOT / "docker" / "cluster-own.yaml").read_text()
    for word, value in {" HEAD_IP": f" {head.address}", "WORKER_IP": worker.address, "USER": "root"}.items():
        template = template.replace(word, value)
    (folder / "cluster.yaml").write_text(yaml.safe_dump(yaml.safe_load(template) | {"setup_commands": []}))
    laptop.run(f"cd tutorial && python {ROOT / 'examples' / 'make_clinic.py'}")


def test_the_tutorial_prints_what_its_page_shows(lab):
    laptop, head, worker = map(lab.host, ["laptop", "head", "worker"])
    del laptop.environment["RAY_AUTH_TOKEN"]
    prepare(laptop, head, worker)

    *commands, ui = steps(PAGE)
    for step in commands:
        step.check(laptop.run(f"cd tutorial && {step.command}"))

    server = laptop.start(f"cd tutorial && {ui.command} 2>server.log")
    wait_until(lambda: server.poll() is not None or laptop.start("curl -sf 127.0.0.1:5000/health").wait() == 0)
    ui.check(server.output())
    (laptop.home / "query.json").write_text(json.dumps({"experiment_ids": ["1"], "filter": "tags.kind = 'study'"}))
    runs = json.loads(laptop.run(RUNS))["runs"]
    assert {run["info"]["run_name"] for run in runs} == {"on-laptop", "on-cluster"}
