"""Compiled code is kept on disk, is never stale, and is never needed there."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from swarmsift.trainables.kernels import compiling

# Small enough to refuse a kernel's code, and large enough for numba's index, which is written first.
NEARLY_FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); "


@pytest.fixture
def toy_kernel(tmp_path):
    """Runs a kernel that is built from three files, and gives its result and where its code came from."""
    shutil.copy(compiling.__file__, tmp_path)
    Path("constants.py").write_text("VALUE = 1")
    Path("unrelated.py").write_text("VALUE = 1")
    Path("callee.py").write_text(
        "from compiling import inner\nfrom constants import VALUE\n@inner\ndef value(): return VALUE"
    )
    Path("caller.py").write_text("import callee, compiling\n@compiling.entry\ndef run(): return callee.value() + 0")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    environment["HOME"] = str(tmp_path / "home")

    def run(prelude="", arguments=""):
        code = f"from caller import run; print(run({arguments}), 'loaded' if run.stats.cache_hits else 'compiled')"
        return subprocess.check_output([sys.executable, "-Bc", prelude + code], env=environment, text=True).strip()

    return run


def edit(file, old, new):
    Path(file).write_text(Path(file).read_text().replace(old, new))


def test_a_kernel_is_recompiled_when_a_file_that_it_is_built_from_changes_and_only_then(toy_kernel):
    assert toy_kernel() == "1 compiled"
    edit("unrelated.py", "1", "2")
    assert toy_kernel() == "1 loaded", "numba no longer uses the `_cache` that compiling.entry gives a dispatcher"
    edit("constants.py", "1", "2")
    assert toy_kernel() == "2 compiled", "numba no longer names its files after a function's `__qualname__`"
    edit("callee.py", "return VALUE", "return -VALUE")
    assert toy_kernel() == "-2 compiled"


def test_a_full_disk_neither_fails_a_kernel_nor_brings_its_old_code_back(toy_kernel):
    assert toy_kernel() == "1 compiled"
    edit("caller.py", "+ 0", "+ 1")
    assert toy_kernel(NEARLY_FULL_DISK) == "2 compiled"
    assert toy_kernel() == "2 compiled"


def test_a_failed_write_does_not_bring_back_the_code_for_other_arguments(toy_kernel):
    edit("caller.py", "run(): return callee.value() + 0", "run(weight): return 1 if weight is None else weight")
    assert toy_kernel(arguments="None") == "1 compiled"
    (index,) = Path().rglob("*.nbi")
    index.unlink()  # As for a process that read the index just before another wrote it.
    assert toy_kernel(NEARLY_FULL_DISK, arguments="5") == "5 compiled"
    assert toy_kernel(arguments="5") == "5 compiled"
    assert toy_kernel(arguments="5") == "5 loaded"


def test_kernels_run_where_no_folder_can_be_written(toy_kernel):
    for name in ("__pycache__", "home"):  # A file in a folder's place stops root too, as permissions do not.
        Path(name).touch()
    assert toy_kernel() == "1 compiled"


def counts_references(decorator):
    kernel = decorator(lambda array: array)
    signature = (numba.float64[::1],)
    kernel.compile(signature)
    return "call void @NRT_incref" in kernel.inspect_llvm(signature)


def test_an_inner_function_counts_no_references():
    assert counts_references(compiling.compiled)
    assert not counts_references(compiling.inner), "numba no longer honours the `_nrt` of compiling.inner"
