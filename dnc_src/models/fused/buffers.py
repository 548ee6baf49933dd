"""Aligned float32 arrays cut from recycled blocks: fresh pages would cost more than the arithmetic on them."""

import math
import threading
import weakref

import numpy as np

from .tiles import LANES

_SPARES_KEPT = 12  # an update on two threads has about this many blocks
_spares: list[np.ndarray] = []
_lock = threading.RLock()  # reentrant, since a finaliser may run during `borrow`


def round_up(size: int, multiple: int = LANES) -> int:
    return -(-size // multiple) * multiple


def _give_back(block: np.ndarray) -> None:
    with _lock:
        _spares.append(block)
        del _spares[:-_SPARES_KEPT]


def borrow(*shapes: tuple[int, ...]) -> list[np.ndarray]:
    """Uninitialised arrays. Their block is recycled when the last view of any of them is gone."""
    starts = np.cumsum([0, *(round_up(math.prod(shape), 16) for shape in shapes)])
    needed = int(starts[-1]) + 16
    with _lock:
        similar = [i for i, spare in enumerate(_spares) if needed / 4 <= len(spare) <= needed * 8]
        block = _spares.pop(max(similar, key=lambda i: len(_spares[i]))) if similar else None
    if block is None or len(block) < needed:
        block = np.empty(needed + needed // 4, np.float32)  # room for the next batch to be longer
    loan = np.frombuffer(block.data, np.float32)  # views keep this array alive, and not only its block
    weakref.finalize(loan, _give_back, block)
    skip = -block.ctypes.data % 64 // 4
    return [
        loan[skip + start :][: math.prod(shape)].reshape(shape) for start, shape in zip(starts, shapes, strict=False)
    ]


def borrow_zeros(*shapes: tuple[int, ...]) -> list[np.ndarray]:
    arrays = borrow(*shapes)
    for array in arrays:
        array.fill(0)
    return arrays
