"""The wheel that users install."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from swarmsift.trainables import kernels
from tests.support import ROOT
from tests.support.processes import finish, start

HOMES = {"service": "swarmsift", **{name: f"swarmsift/{name}" for name in ("spaces", "search", "trainables")}}


def lend_compiled_kernels(unpacked):
    """All but the ranking's trees, which the wheel must compile for itself. Numba goes by a source's time of change."""
    ours = Path(kernels.__file__).parent
    for source in ours.glob("*.py"):
        shutil.copystat(source, unpacked / source.name)
    (unpacked / "__pycache__").mkdir()
    for file in ours.glob("__pycache__/*.nb[ic]"):
        if not file.name.startswith("trees."):
            shutil.copy(file, unpacked / "__pycache__")


def test_the_wheel_holds_every_source_file_and_runs_the_main_job_outside_the_checkout():
    for name in HOMES:
        shutil.copytree(ROOT / name, f"source/{name}", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, "source")
    build = "from setuptools import build_meta; build_meta.build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd="source", check=True, capture_output=True)

    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info" not in name}
        wheel.extractall("site")
    sources = {
        f"{home}/{file.relative_to(ROOT / name)}"
        for name, home in HOMES.items()
        for file in (ROOT / name).rglob("*.py")
    }
    templates = {f"swarmsift/report/templates/{file.name}" for file in (ROOT / "service/report/templates").iterdir()}
    assert packed == sources | templates | {"swarmsift/py.typed"}

    lend_compiled_kernels(Path("site/swarmsift/trainables/kernels"))
    search_path = {"PYTHONPATH": os.pathsep.join([str(Path("site").absolute()), sysconfig.get_path("purelib")])}
    stdout, _ = finish(start("run", "iris", "--budget", 20, "--workers", 1, env=search_path))
    assert "Estimated AUC on unseen rows" in stdout
    assert list(Path("site").rglob("trees.*.nbi")), "the workers ran the wheel's own kernels"
