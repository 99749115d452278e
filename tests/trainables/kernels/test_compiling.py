"""Compiled code is kept on disk, is compiled once, is never stale, and is never needed there."""

import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import numba
import pytest
from filelock import FileLock, Timeout

from swarmsift.trainables.kernels import compiling
from tests.support.processes import finish, is_paused, start, wait_until

# Small enough to refuse a kernel's code, and large enough for numba's index, which is written first.
NEARLY_FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); "
SUSPENDED_WHILE_COMPILING = """
import os, signal, callee
from numba.core import event

class Suspend(event.Listener):
    def on_start(self, started):
        if started.data["dispatcher"] is callee.value:
            os.kill(os.getpid(), signal.SIGSTOP)
    def on_end(self, ended): pass

event.register("numba:compile", Suspend())
"""
WAITING = """
import compiling, filelock, pathlib
compiling.PATIENCE_SECONDS = {seconds}
acquire = filelock.FileLock.acquire
filelock.FileLock.acquire = lambda lock, **options: pathlib.Path("waiting").touch() or acquire(lock, **options)
"""


@pytest.fixture
def start_toy_kernel(tmp_path, monkeypatch):
    """Starts a kernel that is built from three files. It prints its result and where its code came from."""
    shutil.copy(compiling.__file__, tmp_path)
    Path("constants.py").write_text("VALUE = 1")
    Path("unrelated.py").write_text("VALUE = 1")
    Path("callee.py").write_text(
        "from compiling import inner\nfrom constants import VALUE\n@inner\ndef value(): return VALUE"
    )
    Path("caller.py").write_text("import callee, compiling\n@compiling.entry\ndef run(): return callee.value() + 0")
    for name in [name for name in os.environ if name.startswith(("NUMBA", "XDG"))]:
        monkeypatch.delenv(name)

    def start_kernel(prelude="", arguments=""):
        code = f"from caller import run; print(run({arguments}), 'loaded' if run.stats.cache_hits else 'compiled')"
        return start(program=["-Bc", prelude + code], env={"HOME": str(tmp_path / "home")})

    return start_kernel


@pytest.fixture
def toy_kernel(start_toy_kernel):
    return lambda prelude="", arguments="": printed(start_toy_kernel(prelude, arguments))


def printed(process):
    return finish(process)[0].strip()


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


@pytest.fixture
def holder(start_toy_kernel):
    """A process that has halted in the middle of compiling."""
    process = start_toy_kernel(SUSPENDED_WHILE_COMPILING)
    wait_until(lambda: process.poll() is not None or is_paused(process))
    assert process.poll() is None, process.communicate()
    return process


@pytest.mark.parametrize(("fate", "expected"), [(signal.SIGCONT, "1 loaded"), (signal.SIGKILL, "1 compiled")])
def test_a_process_waits_for_one_that_is_compiling_and_takes_over_if_it_dies(start_toy_kernel, holder, fate, expected):
    waiter = start_toy_kernel(WAITING.format(seconds="float('inf')"))
    wait_until(lambda: waiter.poll() is not None or Path("waiting").exists())
    holder.send_signal(fate)
    assert printed(waiter) == expected


def test_a_suspended_process_holds_up_another_only_for_a_while_and_never_one_that_can_load(toy_kernel, holder):
    assert toy_kernel(WAITING.format(seconds=0.1)) == "1 compiled"
    Path("waiting").unlink()
    assert toy_kernel(WAITING.format(seconds=0.1)) == "1 loaded"
    assert not Path("waiting").exists()
    assert is_paused(holder)


def is_free(lock_file):
    with suppress(Timeout), FileLock(lock_file, blocking=False):
        return True
    return False


def test_the_lock_is_released_whether_compiling_fails_or_not(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    kernel = compiling.entry(lambda number: number + 1)
    with pytest.raises(numba.TypingError):
        kernel(None)
    (lock_file,) = tmp_path.rglob("*.lock")
    assert is_free(lock_file)
    assert kernel(1) == 2
    assert is_free(lock_file)


def counts_references(decorator):
    kernel = decorator(lambda array: array)
    signature = (numba.float64[::1],)
    kernel.compile(signature)
    return "call void @NRT_incref" in kernel.inspect_llvm(signature)


def test_an_inner_function_counts_no_references():
    assert counts_references(compiling.compiled)
    assert not counts_references(compiling.inner), "numba no longer honours the `_nrt` of compiling.inner"
