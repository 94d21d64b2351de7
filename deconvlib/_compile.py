"""The one decorator behind every compiled loop."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compile with numba, cache on disk, and release the GIL so that threads can share a loop."""
    # numba builds the loops and constants that a loop uses into it, yet renews its cache only when
    # the loop's own file changes. It names the cache after the function, so the name carries them.
    function.__qualname__ += f"_{_fingerprint(function)}"
    jit: Any = numba.njit(nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
    loop = jit(function)
    with suppress(RuntimeError):  # neither the install folder nor the user's cache is writable
        loop._cache = _OptionalCache(function)  # as numba's own cache=True does
    return loop


class _OptionalCache(FunctionCache):
    """A cache that costs only time when its disk is full or a file in it is damaged."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba's own method first loads its whole compiler, which takes longer than most fits.
            # A loop that is already compiled needs only the allocator.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()  # so that the loop is saved afresh
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def _fingerprint(function: Any) -> str:
    """A hash of the function's file and of this one, and of the loops and constants in scope."""
    digest = hashlib.sha256(_source(__file__) + _source(function.__code__.co_filename))
    for name, value in function.__globals__.items():
        if is_jitted(value):
            digest.update(value.py_func.__qualname__.encode())  # ends in its own fingerprint
        elif isinstance(value, int | float | complex | tuple | np.generic | np.ndarray):
            digest.update(name.encode() + pickle.dumps(value))
    return digest.hexdigest()[:12]


@cache
def _source(path: str) -> bytes:
    return Path(path).read_bytes()
