"""What the files in docker/ say, which takes no engine to check."""

import json
import re
import subprocess

import jsonschema
import pytest
import ray.autoscaler
import yaml

from tests.support import ROOT
from tests.support.containers import COMPOSE, SECRETS

DOCKERFILE = (ROOT / "docker" / "Dockerfile").read_text()


def compose_config(variables):
    return subprocess.run([*COMPOSE, "config", "--format=json"], env=variables, capture_output=True, text=True)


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


def test_compose_would_build_the_image_that_the_tests_are_given(services):
    build = {"context": str(ROOT), "dockerfile": "docker/Dockerfile", "args": {"BASE": "python:3.11-slim"}}
    assert [services[name]["build"] for name in ("head", "worker", "mlflow")] == [build] * 3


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
