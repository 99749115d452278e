"""Imports run one way."""

import ast
import subprocess
import sys

import pytest

from tests.helpers import ROOT

# Each folder may import itself, and the names beside it.
BASICS = {"", "errors", "sections", "text", "paths", "folders", "environment"}
ALLOWED = {
    "spaces": set(),
    "search": {"spaces"},
    "trainables": {"spaces"},
    "service/tables": BASICS,
}


def imported_parts(folder):
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            modules = [node.module] if isinstance(node, ast.ImportFrom) else []
            modules += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for package, _, rest in (module.partition(".") for module in modules):
                if package == "swarmsift":
                    yield file.relative_to(ROOT), rest.partition(".")[0]


@pytest.mark.parametrize("folder", ALLOWED)
def test_a_folder_imports_only_what_lies_below_it(folder):
    allowed = ALLOWED[folder] | {folder.rpartition("/")[2]}
    assert [(file, part) for file, part in imported_parts(folder) if part not in allowed] == []


@pytest.mark.parametrize(("part", "users"), [("cli", ("service/cli", "service/__main__")), ("api", "service/__init__")])
def test_nothing_imports_an_interface(part, users):
    assert [file for file, name in imported_parts("service") if name == part and not str(file).startswith(users)] == []


def test_a_worker_imports_neither_mlflow_nor_the_driver():
    code = "import sys, swarmsift.trainables.evaluator; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not modules & {"mlflow", "typer", "swarmsift.study", "swarmsift.cli", "matplotlib"}
