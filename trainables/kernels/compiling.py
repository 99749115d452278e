"""How the kernels are compiled, and kept on disk for the next process."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache

_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))).digest()

# Never `fastmath`: with it, a kernel sums in one order when it is compiled and in another when it is loaded from
# disk, so a machine's first study would differ from its second. Fast sums use lanes or whole numbers.
_jit = partial(njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
# For functions that only compiled code calls. They are stored as part of their callers.
compiled = partial(_jit, no_cpython_wrapper=True)
# The same, where nothing is allocated: counting references to array views would cost as much as the work.
inner = partial(compiled, _nrt=False)


class _Cache(FunctionCache):
    """Numba watches only a function's own file, and would keep stale code after a change to one that it calls."""

    def _index_key(self, *arguments: Any) -> tuple:
        return *super()._index_key(*arguments), _SOURCES

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):  # A full disk must not fail the candidate that happened to come first.
            super().save_overload(*arguments)


def entry(function: Callable) -> Any:
    """Compile a function that Python calls."""
    dispatcher = _jit(function)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        dispatcher._cache = _Cache(function)
    return dispatcher
