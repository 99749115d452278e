"""The other environments that .ci/environments builds."""

import os
import subprocess

import pytest

from tests.support import ROOT

OTHERS = ROOT / ".venv" / "others"
# They are installed without bytecode, which each process would otherwise compile anew.
KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}


def other(name):
    if not (OTHERS / name).exists():
        pytest.fail(f"There is no {OTHERS / name}. Build it with `make environments`.")
    return OTHERS / name


def run_in(name, *arguments, **variables):
    """Python with these arguments, which must succeed."""
    command = [other(name) / "bin" / "python", *map(str, arguments)]
    ran = subprocess.run(command, env=os.environ | KEEP_BYTECODE | variables, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran
