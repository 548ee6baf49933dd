"""Numba decorators, with compiled code cached in the user's cache folder."""

import functools
import hashlib
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_features
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

_CONFIG: Any = numba.config
_CACHE = Path(_CONFIG.CACHE_DIR or user_cache_path("dnc_src"))
CPU_FEATURES: str = get_host_cpu_features().flatten() if _CONFIG.CPU_FEATURES is None else _CONFIG.CPU_FEATURES


@functools.cache
def _version(module: str) -> str:
    """A hash of the CPU's features, of every module whose code this one can call, and of the constants they import.

    Numba notices edits only in a function's own file, and machines that share a home folder share this cache.
    """
    digest, reached = hashlib.sha256(CPU_FEATURES.encode()), [module]
    for name in reached:
        digest.update(Path(str(sys.modules[name].__file__)).read_bytes())
        for key, value in vars(sys.modules[name]).items():
            if isinstance(value, int | float):
                digest.update(f"{key}={value}".encode())
            elif (owner := getattr(value, "__module__", "")).startswith(f"{__package__}.") and owner not in reached:
                reached.append(owner)
    return digest.hexdigest()[:16]


class _Cache(FunctionCache):
    """Compiles again where Numba's own would fail on an empty or cut-off file."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except EOFError, pickle.UnpicklingError:
            self.flush()
            return None


def cached(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, and keep the result for later processes."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    previous, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(_CACHE / _version(function.__module__))
    try:
        compiled._cache = _Cache(function)
    finally:
        _CONFIG.CACHE_DIR = previous
    return compiled


def sampler(function: Callable[..., Any]) -> Any:
    """As `cached`, for a function that takes a random generator.

    Ctrl-C waits until it returns, since Numba crashes if it is interrupted while unpacking one.
    """
    compiled = cached(function)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if threading.current_thread() is not threading.main_thread():  # no other is interrupted
            return compiled(*arguments)
        interrupts: list[int] = []
        handler = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
        try:
            return compiled(*arguments)
        finally:
            signal.signal(signal.SIGINT, handler)
            if interrupts:
                signal.raise_signal(signal.SIGINT)

    return call


def kernel(function: Callable[..., Any]) -> Any:
    """As `cached`, for code that allocates nothing: its array views then need no atomic reference counts."""
    return cached(function, _nrt=False)


def inner(function: Callable[..., Any]) -> Any:
    """A helper that allocates nothing, inlined into compiled callers."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return numba.njit(error_model="numpy", **options)(function)
