"""What the memory's forward and backward kernels share: the layout, the gates and the weightings.

Slots (see slots.py) run along the lanes, so memory is stored as (width, slots). Both are padded to whole vectors;
a padding slot never gets any weight.
"""

import math
from typing import Any

import numpy as np

from dnc_src.jit import inner
from dnc_src.models.memory import NORM_FLOOR, STRENGTH_GAIN

from .arithmetic import dot, exp, sigmoid
from .slots import SPLIT_OFF, cells_in
from .sparsity import count_filled, first_slot
from .tiles import (
    LANES,
    add_to,
    counting_from,
    four_from,
    load,
    lowest,
    rows_to_sum,
    splat,
    store,
    store_totals,
    total,
    where_equal,
    where_less,
    zeros,
)

# A sheet holds one step's values per slot. READ is the first of `heads` rows of read weights,
# which are followed by `heads` rows of read cosines.
USAGE, WRITE, PRECEDENCE, SQUARED_NORM, WEAR, WRITE_COSINE, FREE_LIST, READ = range(SPLIT_OFF + 1, SPLIT_OFF + 9)
# Rows of the interface's vectors, after the read keys.
WRITE_KEY, ERASE, WRITE_VECTOR = range(3)

# The backward pass undoes each write by division, which magnifies rounding errors as a cell is
# overwritten. So a cell is saved to a log whenever its write weights since the last save (its wear)
# pass this limit: at most three saves a step on average, and a magnification of at most about three.
WEAR_LIMIT = 1 / 3


@inner
def split_interface(interface: np.ndarray, heads: int, width: int) -> tuple[np.ndarray, ...]:
    """Views in the order of `memory.Interface`: vectors, strengths, free gates, the two write gates, modes."""
    scalars = interface[(heads + 3) * width :]
    return (
        interface[: (heads + 3) * width].reshape(heads + 3, width),
        scalars[: heads + 1],
        scalars[heads + 1 : 2 * heads + 1],
        scalars[2 * heads + 1 : 2 * heads + 3],
        scalars[2 * heads + 3 : 5 * heads + 3].reshape(heads, 3),
    )


@inner
def activate(interface: np.ndarray, heads: int, width: int) -> None:
    """Apply the activations in place."""
    vectors, strengths, free_gates, write_gates, modes = split_interface(interface, heads, width)
    for w in range(0, width, LANES):
        store(sigmoid(load(vectors, heads + ERASE, w)), vectors, heads + ERASE, w)
    for i, x in enumerate(strengths):
        strengths[i] = 1 + STRENGTH_GAIN * (max(x, 0) + math.log1p(math.exp(-abs(x))))
    for gates in free_gates, write_gates:
        for i in range(len(gates)):
            gates[i] = 1 / (1 + math.exp(-gates[i]))
    for head in range(heads):
        top = max(modes[head, 0], modes[head, 1], modes[head, 2])
        for mode in range(3):
            modes[head, mode] = math.exp(modes[head, mode] - top)
        scale = 1 / (modes[head, 0] + modes[head, 1] + modes[head, 2])
        for mode in range(3):
            modes[head, mode] *= scale


@inner
def add_matches(memory: np.ndarray, keys: np.ndarray, which: Any, out: np.ndarray) -> None:
    """out[which] += keys[which] @ memory"""
    for w in range(0, len(memory), 4):
        rows = four_from(w)
        key = splat(keys, which, rows)
        for j in range(0, memory.shape[1], LANES):
            add_to(key * load(memory, rows, j), out, which, j)


@inner
def weighted_cells(memory: np.ndarray, weights: np.ndarray, which: Any, out: np.ndarray, filled: Any) -> None:
    """out[which] = weights[which] @ memory.T"""
    block = rows_to_sum(which)
    for w in range(0, len(memory), len(block)):
        rows = block + w
        sums = zeros(which, rows)
        for k in range(count_filled(memory, w, filled)):
            j = first_slot(k, w, filled)
            sums += load(weights, which, j) * load(memory, rows, j)
        store_totals(sums, out, which, rows)


@inner
def follow_links(
    links: np.ndarray,
    slots: int,
    weights: np.ndarray,
    heads: Any,
    backward: np.ndarray,
    forward: np.ndarray,
    write: Any,
) -> None:
    """backward += weights @ links, and forward = weights @ links.T

    `write` is None, or the write weights and the precedence with which the same pass first updates the links.
    """
    for i in range(0, slots, 4):
        rows = four_from(i)
        row_weights, sums = splat(weights, heads, rows), zeros(heads, rows)
        if write is not None:
            row_written = splat(write[0], rows)
        for j in range(0, weights.shape[1], LANES):
            link = load(links, rows, j)
            if write is not None:
                link = link - link * load(write[0], j) + row_written * (load(write[1], j) - link)
                store(link, links, rows, j)
            add_to(link * row_weights, backward, heads, j)
            sums += link * load(weights, heads, j)
        if len(rows_to_sum(heads)) == 4:
            store_totals(sums, forward, heads, rows)
        else:  # the sums would not fit the registers; the compiler drops them
            weighted_cells(links[i : i + 4, : weights.shape[1]], weights, heads, forward[:, i:], None)


@inner
def inverse_norm(key: np.ndarray, unit_keys: bool) -> float:
    """Without `unit_keys`, a key's strength is in effect multiplied by its norm."""
    return 1 / math.sqrt(dot(key, key) + NORM_FLOOR) if unit_keys else 1.0


@inner
def place_of_least(values: np.ndarray, slots: int) -> int:
    """Ties go to the lowest slot."""
    least, place = zeros(0) + math.inf, zeros(0)
    for j in range(0, slots, LANES):
        value = where_less(counting_from(j), slots, load(values, j), math.inf)
        place = where_less(value, least, counting_from(j), place)
        least = where_less(value, least, value, least)
    return int(lowest(where_equal(least, lowest(least), place, slots - 1)))


@inner
def softmax(cosines: np.ndarray, strength: float, slots: int, sharing: int, out: np.ndarray) -> None:
    least = zeros(0) + math.inf
    for j in range(0, len(out), LANES):
        negated = where_less(counting_from(j), slots, -load(cosines, j), math.inf)
        least = where_less(negated, least, negated, least)
    shift = lowest(least)
    sums = zeros(0)
    for j in range(0, len(out), LANES):
        weight = where_less(counting_from(j), slots, exp(load(cosines, j) + shift, strength), 0)
        store(weight, out, j)
        sums += weight * cells_in(j, sharing)
    scale = 1 / total(sums)
    for j in range(0, len(out), LANES):
        store(load(out, j) * scale, out, j)
