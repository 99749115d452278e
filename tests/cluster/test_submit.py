"""docs/cluster.md, step by step, with real `ray up`, `ray submit` and `ray job submit`."""

import json
import shutil

import yaml

from tests.support import ROOT
from tests.support.hosts import ended
from tests.support.processes import kill_all, wait_until
from tests.support.studies import answer, outcome_count, query, study
from tests.support.tables import clinic, save

OPTIONS = "--budget 600 --folds 3 --outer 2"
OWN_ESTIMATOR = """
import scipy.stats, sklearn.tree, swarmsift

class Own(sklearn.tree.DecisionTreeClassifier):
    pass

own = {"model": Own(), "params": {"max_depth": scipy.stats.poisson(2, 1)}, "metric": lambda m, X, y: m.score(X, y)}
for out, options in [("cluster", {"address": "auto"}), ("inline", {"engine": "inline"})]:
    swarmsift.run("iris", out=out, budget=10, outer=2, tracking_uri="none", **own, **options)
"""


def cluster_file(laptop, head, worker):
    """Our own file, less the installation: the hosts have no network, and share the tests' environment."""
    config = yaml.safe_load((ROOT / "docker" / "cluster-own.yaml").read_text())
    config["provider"] |= {"head_ip": head.address, "worker_ips": [worker.address]}
    config["auth"]["ssh_user"] = "root"
    config["setup_commands"] = []
    assert "ray stop" not in str(config)
    (laptop.home / "dist").mkdir()
    (laptop.home / "cluster.yaml").write_text(yaml.safe_dump(config))
    shutil.copy(ROOT / "docker" / "submit.py", laptop.home)


def test_a_user_submits_loses_the_connection_resumes_and_fetches_the_local_result(lab):
    laptop, head, worker = map(lab.host, ["laptop", "head", "worker"])
    del laptop.environment["RAY_AUTH_TOKEN"]
    table = save(clinic().rename(columns={"outcome": "got ill"}), laptop.home / "my table.csv")
    study(table, "local", target="got ill", drop="noise 1,noise 2", budget=600)
    cluster_file(laptop, head, worker)

    laptop.run("ray up --yes cluster.yaml")
    laptop.run('ray rsync-up cluster.yaml "my table.csv" "~/"')
    wait_until(lambda: worker.processes("raylet"))
    submit = "ray submit cluster.yaml submit.py --"
    first = laptop.start(
        f'{submit} run "my table.csv" --target "got ill" --drop "noise 1,noise 2" --out "my study" {OPTIONS}'
    )
    remote = head.home / "my study"
    wait_until(lambda: outcome_count(remote) > 50 or first.poll() is not None)
    kill_all(laptop.processes("ssh"))
    ended(first, code=1)
    wait_until(lambda: "is stopped" in laptop.run(f'{submit} show "my study"'))

    assert "Estimated AUC on unseen rows" in laptop.run(f'{submit} resume "my study"')
    laptop.run('ray rsync-down cluster.yaml "~/my study" .')
    fetched = laptop.home / "my study"
    assert answer(fetched) == answer("local")
    assert {node for (node,) in query(fetched, "SELECT node FROM outcomes")} == {head.address, worker.address}
    assert not list(worker.home.glob("my *")), "the worker had the table only through the object store"
    assert "probability_ill" in laptop.run(f'{submit} predict "my study" "my table.csv"')
    assert "were in the training table" in laptop.run(f'{submit} evaluate "my study" "my table.csv"')
    assert "is up to date" in laptop.run('swarmsift sync "my study"')
    assert (laptop.home / "mlflow.db").exists()


def test_a_ray_job_runs_on_the_cluster_and_its_study_outlives_the_working_directory(lab):
    head, worker = lab.host("head"), lab.host("worker")
    head.run(f"ray start --head --num-cpus=0 --node-ip-address={head.address}")
    worker.run(f"ray start --num-cpus=1 --address={head.address}:6379 --node-ip-address={worker.address}")
    (head.home / "project").mkdir()
    study(save(clinic(), head.home / "project" / "my table.csv"), "local")

    job = 'swarmsift run "my table.csv" --target outcome --budget 40 --folds 3 --outer 2'
    output = head.run(f"ray job submit --working-dir project -- {job}")
    folder = head.home / "studies" / "my-table-sift-auto"
    assert "swarmsift predict /mnt/studies/my-table-sift-auto" in output
    assert answer(folder) == answer("local")
    assert query(folder, "SELECT DISTINCT node FROM outcomes") == [(worker.address,)]
    assert (head.home / "mlflow.db").exists()

    head.run("ray job submit --working-dir project -- swarmsift resume studies/my-table-sift-auto --budget 50")
    assert json.loads((folder / "result.json").read_text())["budget"] == 50

    (head.home / "own.py").write_text(OWN_ESTIMATOR)
    head.run("python own.py")
    assert answer(head.home / "cluster") == answer(head.home / "inline")
    assert query(head.home / "cluster", "SELECT DISTINCT node FROM outcomes") == [(worker.address,)]
