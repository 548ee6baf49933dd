"""One memory step of one sequence, in place: `memory.memory_step` in three passes over memory and one over links."""

import math
from typing import Any

import numpy as np

from dnc_src.jit import inner
from dnc_src.models.memory import NORM_FLOOR

from .addressing import (
    ERASE,
    FREE_LIST,
    PRECEDENCE,
    READ,
    SQUARED_NORM,
    USAGE,
    WEAR,
    WEAR_LIMIT,
    WRITE,
    WRITE_COSINE,
    WRITE_KEY,
    WRITE_VECTOR,
    activate,
    add_matches,
    inverse_norm,
    softmax,
    split_interface,
    weighted_cells,
)
from .arithmetic import copy
from .tiles import (
    LANES,
    add_to,
    column_of,
    counting_from,
    load,
    lowest,
    many_rows,
    numbers,
    splat,
    sqrt,
    store,
    store_totals,
    total,
    where_equal,
    where_less,
    zeros,
)

# The free list is sorted only as far as allocation weights or their gradients exceed this.
_NEGLIGIBLE = 1e-10


@inner
def _to_cosines(matches: np.ndarray, key: np.ndarray, sheet: np.ndarray, unit_keys: bool) -> None:
    scale = inverse_norm(key, unit_keys)
    for j in range(0, len(matches), LANES):
        store(load(matches, j) * scale / sqrt(load(sheet, SQUARED_NORM, j) + NORM_FLOOR), matches, j)


@inner
def _update_usage(before: np.ndarray, now: np.ndarray, free_gates: np.ndarray) -> None:
    for j in range(0, now.shape[1], LANES):
        usage, written = load(before, USAGE, j), load(before, WRITE, j)
        usage = usage + written - usage * written
        for head in range(len(free_gates)):
            usage *= 1 - free_gates[head] * load(before, READ + head, j)
        store(usage, now, USAGE, j)


@inner
def _allocate(usage: np.ndarray, cells: int, out: np.ndarray, free_list: np.ndarray, candidates: np.ndarray) -> None:
    """Fill `out` with allocation weights and `free_list` with the cells that matter, then -1 if there is room."""
    for j in range(0, len(out), LANES):
        store(where_less(counting_from(j), cells, load(usage, j), math.inf), candidates, j)
        store(0, out, j)
    earlier = reach = 1.0  # products of earlier usages; `reach` leaves out the first, as its gradient does
    count = 0
    while count < cells and reach > _NEGLIGIBLE:
        least, place = zeros(0) + math.inf, zeros(0)
        for j in range(0, len(out), LANES):
            candidate = load(candidates, j)
            place = where_less(candidate, least, counting_from(j), place)
            least = where_less(candidate, least, candidate, least)
        cell = int(lowest(where_equal(least, lowest(least), place, cells - 1)))  # ties go to the lowest index
        candidates[cell] = math.inf
        free_list[count] = cell
        out[cell] = (1 - usage[cell]) * earlier
        earlier *= usage[cell]
        reach *= usage[cell] if count else 1
        count += 1
    if count < cells:
        free_list[count] = -1


@inner
def _mix_write_weights(
    before: np.ndarray, now: np.ndarray, by_key: np.ndarray, by_usage: np.ndarray, write_gates: np.ndarray
) -> None:
    allocation_gate, write_gate = write_gates[0], write_gates[1]
    sums = zeros(0)
    for j in range(0, now.shape[1], LANES):
        weight = write_gate * (allocation_gate * load(by_usage, j) + (1 - allocation_gate) * load(by_key, j))
        store(weight, now, WRITE, j)
        sums += weight
        wear = load(before, WEAR, j)
        store(where_less(WEAR_LIMIT, wear, 0, wear) + weight, now, WEAR, j)
    unwritten = 1 - total(sums)
    for j in range(0, now.shape[1], LANES):
        store(unwritten * load(before, PRECEDENCE, j) + load(now, WRITE, j), now, PRECEDENCE, j)


@inner
def _save_worn_cells(memory: np.ndarray, links: np.ndarray, wear: np.ndarray, log: np.ndarray, logged: int) -> int:
    linked = len(links)
    for cell in range(len(wear)):
        if wear[cell] > np.float32(WEAR_LIMIT) and logged < len(log):
            if linked:
                copy(links[cell, :linked], log[logged])
                copy(links[:, cell], log[logged, linked:])
            copy(memory[:, cell], log[logged, 2 * linked :])
            logged += 1
    return logged


@inner
def _write_and_match(memory: np.ndarray, vectors: np.ndarray, now: np.ndarray, head_tuple: Any) -> None:
    """Write, and in the same pass take the new cells' norms and their products with the read keys."""
    count, heads = len(head_tuple), column_of(head_tuple)
    block = many_rows(heads)
    for w in range(0, len(memory), len(block)):
        rows = block + w
        erase, vector = splat(vectors, count + ERASE, rows), splat(vectors, count + WRITE_VECTOR, rows)
        keys = splat(vectors, heads, rows)
        for j in range(0, memory.shape[1], LANES):
            old = load(memory, rows, j)
            new = old + load(now, WRITE, j) * (vector - erase * old)
            store(new, memory, rows, j)
            add_to(new * new, now, SQUARED_NORM, j)
            add_to(keys * new, now, heads + (READ + count), j)


@inner
def _update_and_follow_links(
    links: np.ndarray,
    before: np.ndarray,
    now: np.ndarray,
    heads: Any,
    backward: np.ndarray,
    forward: np.ndarray,
) -> None:
    block = many_rows(heads)
    for i in range(0, len(links), len(block)):
        rows = block + i
        row_weight, row_read = splat(now, WRITE, rows), splat(before, heads + READ, rows)
        row_number = numbers(rows)
        sums = zeros(heads, rows)
        for j in range(0, links.shape[1], LANES):
            link = (1 - row_weight - load(now, WRITE, j)) * load(links, rows, j) + row_weight * load(
                before, PRECEDENCE, j
            )
            if j == i - i % LANES:
                link = where_equal(counting_from(j), row_number, 0, link)
            store(link, links, rows, j)
            sums += link * load(before, heads + READ, j)
            add_to(link * row_read, backward, heads, j)
        store_totals(sums, forward, heads, rows)


@inner
def memory_forward(
    interface: np.ndarray,  # before activation on entry, after it on return
    before: np.ndarray,  # the previous step's sheet
    now: np.ndarray,  # this step's sheet, filled here
    memory: np.ndarray,
    links: np.ndarray,  # without rows if there are none; the read modes must then ask for content alone
    reads: np.ndarray,  # (heads, width), filled here
    log: np.ndarray,  # of saved cells; empty when no backward pass will follow
    logged: int,
    scratch: np.ndarray,
    head_tuple: Any,
    cells: int,
    temperature: float,
    unit_keys: bool,
) -> int:
    """Return the new length of the log."""
    count, heads = len(head_tuple), column_of(head_tuple)
    activate(interface, count, len(memory))
    vectors, strengths, free_gates, write_gates, modes = split_interface(interface, count, len(memory))
    by_key, by_usage, candidates = scratch[0], scratch[1], scratch[2]
    backward, forward = scratch[3:], scratch[3 + count :]
    for j in range(0, now.shape[1], LANES):
        store(0, now, WRITE_COSINE, j)
        store(0, now, SQUARED_NORM, j)
        store(0, now, heads + (READ + count), j)
        store(0, backward, heads, j)
        store(0, forward, heads, j)

    _update_usage(before, now, free_gates)
    _allocate(now[USAGE], cells, by_usage, now[FREE_LIST], candidates)
    add_matches(memory, vectors[count + WRITE_KEY :], 0, now[WRITE_COSINE:])
    _to_cosines(now[WRITE_COSINE], vectors[count + WRITE_KEY], before, unit_keys)
    softmax(now[WRITE_COSINE], strengths[count], cells, by_key)
    _mix_write_weights(before, now, by_key, by_usage, write_gates)
    if len(log):
        logged = _save_worn_cells(memory, links, now[WEAR], log, logged)

    _update_and_follow_links(links, before, now, heads, backward, forward)
    _write_and_match(memory, vectors, now, head_tuple)
    for head in range(count):
        _to_cosines(now[READ + count + head], vectors[head], now, unit_keys)
        softmax(now[READ + count + head], strengths[head] / temperature, cells, by_key)
        for j in range(0, now.shape[1], LANES):
            by_links = modes[head, 0] * load(backward, head, j) + modes[head, 2] * load(forward, head, j)
            store(by_links + modes[head, 1] * load(by_key, j), now, READ + head, j)
    weighted_cells(memory, now[READ:], heads, reads)
    return logged
