"""Ray's real autoscaler, on its fake provider, which starts each node as processes on the head."""

import json
import signal

from tests.support.hosts import ended
from tests.support.processes import wait_until
from tests.support.tables import clinic, save

HEAD_ID = "f" * 51 + "00000"  # The provider knows the head by this.
CLUSTER = {
    "cluster_name": "fake",
    "max_workers": 3,
    "idle_timeout_minutes": 0.05,
    "provider": {
        # By its own name, it would read defaults from a file that Ray's wheels leave out.
        "type": "external",
        "module": "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider",
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
        "launch_multiple": True,
        "head_node_id": HEAD_ID,
    },
    "head_node_type": "ray.head.default",
    "available_node_types": {
        "ray.head.default": {"resources": {"CPU": 1}, "node_config": {}, "max_workers": 0},
        "worker": {"resources": {"CPU": 1, "object_store_memory": 10**8}, "node_config": {}, "max_workers": 1},
        "other": {"resources": {"other": 1, "object_store_memory": 10**8}, "node_config": {}, "max_workers": 1},
    },
    "auth": {},
    "file_mounts": {},
    "cluster_synced_files": [],
    "initialization_commands": [],
    "setup_commands": [],
    "head_setup_commands": [],
    "worker_setup_commands": [],
    "head_start_ray_commands": [],
    "worker_start_ray_commands": [],
}
AUTOSCALER = {
    "AUTOSCALER_UPDATE_INTERVAL_S": "1",
    "RAY_FAKE_CLUSTER": "1",
    "RAY_enable_autoscaler_v2": "1",
    "RAY_CLOUD_INSTANCE_ID": HEAD_ID,
    "RAY_OVERRIDE_NODE_ID_FOR_TESTING": HEAD_ID,
}
ANOTHER_JOB = """
import ray, ray.autoscaler.sdk

ray.init("auto")
ray.autoscaler.sdk.request_resources(bundles=[{"other": 1}])
"""
# The command, with reviews each second. Its candidates take a steady time, and next to no CPU.
COMMAND = """
import os, pathlib, time
from swarmsift.cli.app import main
from swarmsift.engines import demand
from swarmsift.trainables.models import CLASSIFIERS

class Slow(type(CLASSIFIERS["naive-bayes"])):
    def decide(self, *arguments):
        import ray

        pathlib.Path("/mnt/worked", ray.get_runtime_context().get_node_id()).touch()
        time.sleep(0.2)
        return super().decide(*arguments)

CLASSIFIERS["naive-bayes"] = Slow()
demand.REVIEW_SECONDS = 1
demand.MIN_BUSY_SHARE = 0  # On a loaded machine the driver is slow.
pathlib.Path("driver").write_text(str(os.getpid()))
main()
"""
RUN = (
    "python command.py run table.csv --target outcome --model naive-bayes --searcher random --folds 2 --outer 0 "
    "--tracking-uri none --address auto"
)


def test_a_long_study_gets_a_node_and_lets_it_go_and_a_short_one_asks_for_none(lab):
    head = lab.host("head")
    save(clinic(), head.home / "table.csv")
    for name, text in {"cluster.json": json.dumps(CLUSTER), "another.py": ANOTHER_JOB, "command.py": COMMAND}.items():
        (head.home / name).write_text(text)
    worked = head.home / "worked"
    worked.mkdir()

    def nodes():
        return {raylet.pid for raylet in head.processes("raylet")}

    def wait_for_a_new_node_to_work(driver):
        before = {HEAD_ID, *(file.name for file in worked.iterdir())}
        wait_until(lambda: {file.name for file in worked.iterdir()} - before or driver.poll() is not None)
        assert driver.poll() is None, driver.output()
        assert nodes() > others

    def send(number):
        head.run(f"kill -{number} $(cat driver)")

    options = "--include-dashboard=false --num-cpus=1 --object-store-memory=100000000"
    head.run(
        f"ray start --head {options} --node-ip-address={head.address} --autoscaling-config=cluster.json", **AUTOSCALER
    )
    head.run("python another.py")
    wait_until(lambda: len(nodes()) == 2)
    others = nodes()

    assert "asks for" not in head.run(f"{RUN} --out short --budget 20")
    assert [file.name for file in worked.iterdir()] == [HEAD_ID]
    assert nodes() == others

    driver = head.start(f"{RUN} --out long --budget 100000")
    wait_for_a_new_node_to_work(driver)
    send(signal.SIGINT)
    assert "asks for 4 workers" in ended(driver, 130)
    wait_until(lambda: nodes() == others)

    # The cluster cannot grow to all that was asked for, so some of the request is still open at the kill.
    driver = head.start("python command.py resume long")
    wait_for_a_new_node_to_work(driver)
    send(signal.SIGKILL)
    wait_until(lambda: nodes() == others)
    assert "no resource demands" in head.run("ray status")
    assert nodes() == others, "the other job's request still stands"
