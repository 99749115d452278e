"""Faults of whole machines. Nothing finished is lost, nothing hangs, and the result is the unbroken one."""

import shutil
from pathlib import Path

import pytest

import swarmsift
from tests.support.hosts import ended
from tests.support.processes import wait_until
from tests.support.studies import answer, outcome_count, query, study
from tests.support.tables import clinic, save

BUDGET = 2500
RUN = f"swarmsift run table.csv --target outcome --out study --folds 3 --outer 0 --tracking-uri none --budget {BUDGET}"
EVERYTHING = "SELECT * FROM outcomes ORDER BY id"


@pytest.fixture
def head(lab):
    head = lab.host("head")
    study(save(clinic(), head.home / "table.csv"), "unbroken", budget=BUDGET, outer=0, searcher="random")
    return head


def start_head(head, cpus):
    # By default Ray takes a minute to give up on a silent node.
    impatient = {"RAY_health_check_period_ms": "500", "RAY_health_check_timeout_ms": "2000"}
    head.run(
        f"ray start --head --include-dashboard=false --num-cpus={cpus} --node-ip-address={head.address}", **impatient
    )


def join(host, head, **environment):
    host.run(f"ray start --num-cpus=1 --address={head.address}:6379 --node-ip-address={host.address}", **environment)
    return host


def launch(head, address="auto"):
    return head.start(f"{RUN} --searcher random --address {address}")


def worked(head, host):
    folder = head.home / "study"
    return outcome_count(folder) and query(folder, f"SELECT count(*) FROM outcomes WHERE node = '{host.address}'")[0][0]


def assert_unbroken(head, finished_before=()):
    assert answer(head.home / "study") == answer("unbroken")
    assert outcome_count(head.home / "study") == outcome_count("unbroken")
    assert query(head.home / "study", EVERYTHING)[: len(finished_before)] == list(finished_before)


def test_a_study_outlives_its_only_worker_node_and_a_node_that_joins_gets_the_work(lab, head):
    start_head(head, cpus=0)
    worker = join(lab.host("worker"), head)
    driver = launch(head, f"{head.address}:6379")
    wait_until(lambda: worked(head, worker) > 50)
    worker.pull_the_plug()
    latecomer = join(lab.host("latecomer"), head)
    assert "Traceback" not in ended(driver)
    assert worked(head, latecomer) > BUDGET / 2
    assert_unbroken(head)


def test_a_node_that_joins_mid_run_shares_the_work_and_its_loss_costs_nothing(lab, head):
    start_head(head, cpus=1)
    latecomer = lab.host("latecomer")
    driver = launch(head)
    wait_until(lambda: worked(head, head))
    join(latecomer, head)
    wait_until(lambda: worked(head, latecomer) > 20 or driver.poll() is not None)
    assert driver.poll() is None
    latecomer.pull_the_plug()
    ended(driver)
    assert_unbroken(head)


def test_a_study_whose_head_was_killed_resumes_on_a_new_cluster(lab, head):
    start_head(head, cpus=0)
    worker = join(lab.host("worker"), head)
    launch(head)
    wait_until(lambda: worked(head, worker) > 200)
    finished = query(head.home / "study", EVERYTHING)
    head.pull_the_plug()
    worker.pull_the_plug()

    head.boot()
    assert "--address local" in head.run("swarmsift resume study", code=1)
    start_head(head, cpus=1)
    head.run("swarmsift resume study --pack auto")
    assert_unbroken(head, finished)


def test_a_node_with_another_version_is_refused_before_it_scores_anything(lab, head):
    start_head(head, cpus=1)
    worker = lab.host("worker")
    package = Path(swarmsift.__file__).parent
    other = shutil.copytree(package, worker.home / "old" / "swarmsift", ignore=shutil.ignore_patterns("__pycache__"))
    (other / "__init__.py").write_text((package / "__init__.py").read_text().replace(swarmsift.__version__, "0.0.9"))

    driver = launch(head)
    wait_until(lambda: worked(head, head))
    join(worker, head, PYTHONPATH="/mnt/old")
    for output in (ended(driver, code=1), head.run("swarmsift resume study", code=1)):
        assert f"The node {worker.address} has swarmsift 0.0.9" in output
        assert f"this one has swarmsift {swarmsift.__version__}" in output
    assert not worked(head, worker)


@pytest.mark.parametrize("when", ["searching", "saving the model"])
def test_a_full_disk_stops_the_study_with_a_message_and_it_resumes_when_there_is_room(head, when):
    head.run("mkdir disk && mount -t tmpfs -o size=20m tmpfs disk")
    run = f"cd disk && {RUN.replace('table.csv', '../table.csv')} --searcher random --engine inline"
    if when == "searching":
        head.run("mount -o remount,size=400k disk")
        output = head.run(run, code=1)
    else:
        head.run(run)
        # Room for the journal's index, the tables and the report, and not for the model after them.
        size = int(head.run("cat disk/study/*.csv disk/study/report.html | wc -c")) + 60_000
        head.run("cd disk/study && rm -r model result.json *.csv report.html && mkdir model")
        head.run(f"cd disk && (cat /dev/zero > filler; truncate --size=-{size} filler)")
        output = head.run("swarmsift resume disk/study", code=1)
        assert "Cannot save the model" in output
    assert "disk is full" in output or "No space left" in output
    assert "Traceback" not in output
    head.run("mount -o remount,size=40m disk && swarmsift resume disk/study && cp -r disk/study study")
    assert_unbroken(head)
