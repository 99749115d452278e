"""No Docker engine is needed: Compose checks the file, and each service's own command runs on a test host."""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess

import jsonschema
import pytest
import ray.autoscaler
import yaml

from tests.support import ROOT
from tests.support.hosts import HOME
from tests.support.processes import wait_until
from tests.support.servers import postgres_program
from tests.support.studies import answer, query, study

SECRETS = {name: secrets.token_hex(16) for name in ("RAY_AUTH_TOKEN", "POSTGRES_PASSWORD", "MLFLOW_ADMIN_PASSWORD")}
DOCKERFILE = (ROOT / "docker" / "Dockerfile").read_text()


def compose_config(variables):
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    command = [*compose, "--env-file", os.devnull, "-f", ROOT / "docker" / "compose.yaml", "config", "--format=json"]
    return subprocess.run(command, env={"PATH": os.environ["PATH"]} | variables, capture_output=True, text=True)


@pytest.fixture
def services():
    checked = compose_config(SECRETS)
    assert checked.returncode == 0, checked.stderr
    return json.loads(checked.stdout)["services"]


@pytest.mark.parametrize("secret", SECRETS)
def test_no_password_has_a_default(secret):
    checked = compose_config(SECRETS | {secret: ""})
    assert checked.returncode != 0
    assert secret in checked.stderr


def test_ports_are_on_loopback_and_every_service_has_a_health_check(services):
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    assert all(service["healthcheck"]["test"] for service in services.values())
    assert all(services[name]["volumes"] for name in ("head", "mlflow", "postgres"))
    assert not {"ports", "container_name"} & services["worker"].keys(), "either would stop it from scaling"


def test_mlflow_alone_can_be_opened_to_a_team_under_a_name():
    team = compose_config(SECRETS | {"MLFLOW_ADDRESS": "0.0.0.0", "MLFLOW_NAME": "lab.example"})
    services = json.loads(team.stdout)["services"]
    assert [port["host_ip"] for name in ("mlflow", "head") for port in services[name]["ports"]] == [
        "0.0.0.0",
        "127.0.0.1",
    ]
    assert "lab.example:5000" in services["mlflow"]["environment"]["MLFLOW_SERVER_ALLOWED_HOSTS"].split(",")


def test_the_image_copies_only_what_exists_and_does_not_run_as_root():
    allowed = (ROOT / ".dockerignore").read_text().splitlines()
    for line in re.findall(r"^COPY (?!--from)(.*)", DOCKERFILE, re.MULTILINE):
        assert all((ROOT / source).exists() and f"!{source}" in allowed for source in line.split()[:-1])
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE) == ["swarmsift"]


@pytest.mark.parametrize("name", ["cluster-own.yaml", "cluster-aws.yaml"])
def test_the_cluster_files_fit_rays_schema(name):
    with open(f"{ray.autoscaler.__path__[0]}/ray-schema.json") as schema:  # noqa: PTH123
        validator = jsonschema.Draft7Validator(json.load(schema))
    assert list(validator.iter_errors(yaml.safe_load((ROOT / "docker" / name).read_text()))) == []


def test_the_services_own_commands_come_up_healthy_and_run_a_tracked_study(lab, services):
    def native(words):
        command = shlex.join(words).replace("/opt/swarmsift/start-mlflow.py", shlex.quote(f"{ROOT}/mlflow/start.py"))
        return command.replace("/srv/", f"{HOME}/").replace("pg_isready", postgres_program("pg_isready"))

    # Debian's PostgreSQL stands in for the official image, and is set up from the same variables.
    database = (
        f"cd /tmp && {postgres_program('initdb')} -U $POSTGRES_USER --pwfile=<(echo $POSTGRES_PASSWORD) -A md5 db && "
        "echo host all all samenet md5 >> db/pg_hba.conf && "
        f"echo CREATE DATABASE $POSTGRES_DB | {postgres_program('postgres')} --single -D db postgres && "
        f"{postgres_program('postgres')} -D db -h '*' -k /tmp"
    )
    hosts = {}
    for name in ("postgres", "head", "mlflow", "worker"):
        host = hosts[name] = lab.host(name)
        host.environment |= services[name]["environment"]
        if name == "postgres":
            process = host.start(f"setpriv --reuid=postgres bash -c {shlex.quote(database)}")
        else:
            process = host.start(native(services[name]["command"]))
        check = native(services[name]["healthcheck"]["test"][1:])
        wait_until(lambda: process.poll() is not None or host.start(f"sleep 1; {check}").wait() == 0)  # noqa: B023
        assert process.poll() is None, process.output()

    output = hosts["head"].run("swarmsift run iris --address auto --out study --budget 40 --folds 3 --outer 2")
    study("iris", "local", target="species")
    assert answer(hosts["head"].home / "study") == answer("local")
    assert query(hosts["head"].home / "study", "SELECT DISTINCT node FROM outcomes") == [(hosts["worker"].address,)]
    assert "is behind" not in output
    count = "import mlflow; print('runs:', len(mlflow.search_runs(experiment_names=['swarmsift'])))"
    scored = query("local", "SELECT count(*) FROM outcomes WHERE search = 'main' AND purpose = 'score'")[0][0]
    assert f"runs: {scored + 1}" in hosts["head"].run(f"python -c {shlex.quote(count)}")
