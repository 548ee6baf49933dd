"""Where memory is not zero. A model that writes only an edge's two labels leaves nearly all of it empty.

For each block of four rows of memory, a row of `filled` lists the first slots of the vectors that passes must visit,
and ends with their count. A `filled` of None visits all.
"""

from typing import Any

import numpy as np

from dnc_src.jit import inner

from .tiles import LANES, load, total, where_equal, zeros

_ALL = -1  # as a count


def room_for_filled(width: int, slots: int) -> np.ndarray:
    return np.empty((width // 4, slots // LANES + 1), np.int64)


@inner
def list_all(listed: np.ndarray) -> None:
    for k in range(len(listed)):
        listed[k] = k * LANES
    listed[-1] = _ALL


@inner
def find_filled(memory: np.ndarray, write_vector: np.ndarray, filled: Any) -> None:
    """Before a write. Rows are taken whole if it adds to them, or if slots that split off would start with entries."""
    if filled is None:
        return
    for block in range(len(filled)):
        listed, rows, whole = filled[block], range(4 * block, 4 * block + 4), False
        for row in rows:
            whole = whole or write_vector[row] != 0 or memory[row, 0] != 0
        if whole and listed[-1] != _ALL:
            list_all(listed)
        elif not whole and listed[-1] == _ALL:
            listed[-1] = 0
            for j in range(0, memory.shape[1], LANES):
                entries = zeros(0)
                for row in rows:
                    entries += where_equal(load(memory, row, j), 0, 0, 1)
                if total(entries):
                    listed[listed[-1]] = j
                    listed[-1] += 1


@inner
def count_filled(memory: np.ndarray, row: int, filled: Any) -> int:
    if filled is None:
        return memory.shape[1] // LANES
    return memory.shape[1] // LANES if filled[row // 4, -1] == _ALL else filled[row // 4, -1]


@inner
def first_slot(k: int, row: int, filled: Any) -> int:
    return k * LANES if filled is None else filled[row // 4, k]
