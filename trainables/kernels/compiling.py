"""How the kernels are compiled, and kept on disk for the next process.

Two of numba's private parts are used, since nothing public serves: `_nrt`, and a dispatcher's `_cache`.
"""

import ast
import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache

_KERNELS = Path(__file__).parent
# How long to wait for another process's code. That process may be suspended, as by Ctrl-Z.
PATIENCE_SECONDS = 30

# Never `fastmath`: with it, a kernel sums in one order when it is compiled and in another when it is loaded from
# disk, so a machine's first study would differ from its second. Fast sums use lanes or whole numbers.
_jit = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
# For functions that only compiled code calls. They are stored as part of their callers.
compiled = partial(_jit, no_cpython_wrapper=True)
# The same, where nothing is allocated: counting references to array views would cost as much as the work.
inner = partial(compiled, _nrt=False)


def entry(function: Callable) -> Any:
    """Compile a function that Python calls."""
    dispatcher = _jit(function)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        dispatcher._cache = _SharedCache(_named_after_its_sources(function))
        dispatcher.compile = partial(_compile_and_unlock, dispatcher.compile, dispatcher._cache.lock)
    return dispatcher


def _compile_and_unlock(compile_: Callable, lock: FileLock, argument_types: tuple) -> Any:
    """Numba loads, or else compiles and saves, in this one call. It does not tell the cache when compiling fails."""
    try:
        return compile_(argument_types)
    finally:
        lock.release()


class _SharedCache(FunctionCache):
    """Of the processes that need a function at once, one compiles it and the others wait and load it."""

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        # The system releases it when its holder dies.
        self.lock = FileLock(Path(self.cache_path, f"{function.__qualname__}.lock"))

    def load_overload(self, argument_types: tuple, context: Any) -> Any:
        """Where it finds nothing, it keeps the lock for the compiling that follows."""
        loaded = self._load(argument_types, context)
        if loaded is not None:
            return loaded
        with suppress(OSError, NotImplementedError):  # Patience ran out, or this disk gives no lock.
            self.lock.acquire(timeout=PATIENCE_SECONDS)
        return self._load(argument_types, context)

    def save_overload(self, *arguments: Any) -> None:
        """With numba's own `cache=True`, a full disk would fail the candidate that happened to come first."""
        with suppress(OSError):
            super().save_overload(*arguments)

    def _load(self, argument_types: tuple, context: Any) -> Any:
        """Numba numbers a function's versions, so after a failed or racing write its index may point at another."""
        loaded = super().load_overload(argument_types, context)
        return loaded if loaded is not None and loaded.signature.args == argument_types else None


def _named_after_its_sources(function: Callable) -> Callable:
    """A copy whose name, and so the names of its files on disk, change with any source that it may be built from.

    Numba watches only a function's own file. It also writes its index before the code, so under an unchanged
    name a write that fails would leave the new index pointing at the old code.
    """
    renamed = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    renamed.__qualname__ = f"{function.__qualname__}.{_source_digest(Path(inspect.getfile(function)))}"
    return renamed


@cache
def _source_digest(file: Path) -> str:
    """Covers `file`, the kernel files that it imports directly or through others, and numba's version."""
    sources, unread = {file}, [file]
    while unread:
        found = _imported_kernel_files(unread.pop()) - sources
        sources |= found
        unread.extend(found)
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(sources):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


@cache
def _imported_kernel_files(file: Path) -> set[Path]:
    """Goes by names alone. A namesake from another package costs a needless compilation at worst."""
    names = []
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names += [alias.name for alias in node.names]
        if isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    stems = {name.rpartition(".")[2] for name in names}
    return {kernel for kernel in _KERNELS.glob("*.py") if kernel.stem in stems}
