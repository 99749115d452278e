"""Imports run one way."""

import ast
import re
import subprocess
import sys

import pytest

from tests.support import ROOT

# A part may import only itself and parts of earlier layers, be it at the top, in a function or for types alone.
LAYERS = [
    {"spaces"},
    {"search", "trainables"},
    {"errors", "text", "paths", "environment", "own_process"},
    {"keywords", "sections", "stopping"},
    {"tables", "study"},
    {"settings", "observer"},
    {"engines", "explanation", "storage"},
    {"delivery", "report", "tracking"},
    {"workflow"},
    {"api", "estimator"},
    {"__init__"},
    {"cli"},
    {"__main__"},
]
LAYER_OF = {part: number for number, parts in enumerate(LAYERS) for part in parts}
TOP_LEVEL_FOLDERS = ["spaces", "search", "trainables"]


def files_of(part):
    path = ROOT / part if part in TOP_LEVEL_FOLDERS else ROOT / "service" / part
    return sorted(path.rglob("*.py")) if path.is_dir() else [path.with_suffix(".py")]


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name != "swarmsift")
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "swarmsift":
            yield f"swarmsift.{node.attr}"  # What a bare `import swarmsift` is used for.
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imported_parts(file):
    """Any part may read the version: the package itself imports nothing until one of its names is used."""
    for name in imported_names(file):
        package, _, rest = name.partition(".")
        part = rest.partition(".")[0]
        if package == "swarmsift" and part != "__version__":
            yield part if part in LAYER_OF else "__init__"


def modules_loaded_by(module):
    code = f"import sys, {module}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_every_part_has_a_layer():
    service = ROOT / "service"
    parts = {file.relative_to(service).parts[0].removesuffix(".py") for file in service.rglob("*.py")}
    assert parts | set(TOP_LEVEL_FOLDERS) == set(LAYER_OF)


@pytest.mark.parametrize("part", sorted(LAYER_OF))
def test_a_part_imports_only_from_earlier_layers(part):
    wrong = [
        (str(file.relative_to(ROOT)), imported)
        for file in files_of(part)
        for imported in imported_parts(file)
        if imported != part and LAYER_OF[imported] >= LAYER_OF[part]
    ]
    assert wrong == []


def test_a_worker_imports_neither_mlflow_nor_the_driver():
    loaded = modules_loaded_by("swarmsift.trainables.evaluator")
    assert not loaded & {"mlflow", "typer", "swarmsift.study", "swarmsift.cli", "matplotlib"}


def test_a_study_imports_neither_ray_nor_mlflow_nor_what_draws_the_report():
    assert not modules_loaded_by("swarmsift.study.study") & {"ray", "mlflow", "matplotlib", "jinja2"}


def test_the_command_line_starts_without_the_slow_libraries():
    assert not modules_loaded_by("swarmsift.cli.app") & {"scipy", "pandas", "sklearn", "ray", "mlflow", "jinja2"}


def borrowed_tests(source):
    """The test modules and conftests that the source imports, be it in code that it hands to another process."""
    names = re.findall(r"\b(?:from|import) +([\w.]+)(?: +import +(\([^)]*\)|[\w, ]+))?", source)
    modules = [f"{module}.{name}" for module, members in names for name in re.findall(r"\w+", members) or [""]]
    return [module for module in modules if re.search(r"(^|\.)(test_\w+|conftest)\.", f"{module}.")]


@pytest.mark.parametrize(
    "line", ["from tests.cli.{} import x", "import tests.{}", "from . import (x, {})", "code = 'from {} import *'"]
)
def test_each_way_to_import_a_test_module_is_noticed(line):
    assert borrowed_tests(line.format("test_other"))
    assert borrowed_tests(line.format("conftest"))
    assert not borrowed_tests(line.format("support"))


def test_nothing_imports_from_a_test_module_or_a_conftest():
    borrowed = {str(file): borrowed_tests(file.read_text()) for file in (ROOT / "tests").rglob("*.py")}
    assert {file: modules for file, modules in borrowed.items() if modules} == {}


def test_each_package_of_the_source_has_a_folder_of_tests():
    packages = [*TOP_LEVEL_FOLDERS, *(file.parent.name for file in ROOT.glob("service/*/__init__.py"))]
    packages += [file.parent.relative_to(ROOT) for file in ROOT.glob("trainables/*/__init__.py")]
    assert [package for package in packages if not list((ROOT / "tests" / package).rglob("test_*.py"))] == []
