"""Cells that allocation has never singled out are identical, so the kernels keep one copy of them.

It is slot 0, which stands for all the last cells. Slots 1, 2, ... are the first cells, which have split off from it.
So the work grows with the cells in use, and not with the memory's size.

A value in slot 0 is that of each of its cells, and a gradient there is their sum. `links[0, 0]` links two of them.
"""

from typing import Any

import numpy as np

from dnc_src.jit import inner

from .tiles import LANES, counting_from, store, where_equal

SPLIT_OFF = 0  # the row of a sheet whose first entry counts those cells

# A write weight up to this is spread over the cells of slot 0, which moves no output by more than float32's rounding.
SMALLEST_OWN_WEIGHT = 1e-6


def slots_of_cells(sheets: np.ndarray, cells: int) -> np.ndarray:
    """(batch, cells)"""
    numbers = np.arange(1, cells + 1)
    return numbers * (numbers <= sheets[:, SPLIT_OFF, :1])


@inner
def slots_in(sheet: np.ndarray) -> int:
    return int(sheet[SPLIT_OFF, 0]) + 1


@inner
def whole_vectors(slots: int) -> int:
    return (slots + LANES - 1) // LANES * LANES


@inner
def cells_in(first_slot: int, sharing: int) -> Any:
    """For a vector of slots, how many cells each stands for."""
    return where_equal(counting_from(first_slot), 0, sharing, 1)


@inner
def scale_first(rows: np.ndarray, count: int, factor: float) -> None:
    for row in range(count):
        rows[row, 0] *= factor


@inner
def split_off(slot: int, before: np.ndarray, now: np.ndarray, memory: np.ndarray, links: np.ndarray) -> None:
    """Copy slot 0 into the next slot, as if before this step."""
    for row in range(len(now)):
        if slot % LANES == 0:
            store(0, before, row, slot)
            store(0, now, row, slot)
        before[row, slot] = before[row, 0]
    for entry in range(len(memory)):
        memory[entry, slot] = memory[entry, 0]
    for other in range(slot if len(links) else 0):
        links[slot, other], links[other, slot] = links[0, other], links[other, 0]


@inner
def rejoin(
    slot: int, before: np.ndarray, d_sheet: np.ndarray, d_memory: np.ndarray, links: np.ndarray, d_links: np.ndarray
) -> None:
    """Undo `split_off`. What is left of the slot is padding, which must not reach the others."""
    for row in range(len(before)):
        d_sheet[row, 0] += d_sheet[row, slot]
        before[row, slot] = d_sheet[row, slot] = 0
    for entry in range(len(d_memory)):
        d_memory[entry, 0] += d_memory[entry, slot]
    for other in range(slot if len(links) else 0):
        d_links[0, other] += d_links[slot, other]
        d_links[other, 0] += d_links[other, slot]
        links[slot, other] = links[other, slot] = d_links[slot, other] = d_links[other, slot] = 0
