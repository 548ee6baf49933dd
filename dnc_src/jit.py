"""Numba decorators, with compiled code cached in the user's cache folder."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numba
from platformdirs import user_cache_path

_CACHE = Path(numba.config.CACHE_DIR or user_cache_path("dnc_src"))  # type: ignore[attr-defined]
_SHARED_SOURCES = [Path(__file__).with_name(name) for name in ("jit.py", "interface.py", "memory.py")]
_MEMORY_KERNELS = sorted(Path(__file__).with_name("fused").glob("*.py"))


def cached(function: Callable[..., Any], calls: Sequence[Path] = (), **options: Any) -> Any:
    """Compile on first use, once per version of the function's subpackage.

    Numba notices edits only in the function's own file and would go on running stale callees,
    so the cache folder is named after all the sources that it can depend on.
    """
    sources = [*sorted(Path(function.__code__.co_filename).parent.glob("*.py")), *_SHARED_SOURCES, *calls]
    version = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, str(_CACHE / version)
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    finally:
        config.CACHE_DIR = previous


def kernel(function: Callable[..., Any]) -> Any:
    """As `cached`, for code that allocates nothing: its array views then need no atomic reference counts."""
    return cached(function, _MEMORY_KERNELS, _nrt=False)


def inner(function: Callable[..., Any]) -> Any:
    """A helper that allocates nothing, inlined into compiled callers."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return numba.njit(error_model="numpy", **options)(function)
