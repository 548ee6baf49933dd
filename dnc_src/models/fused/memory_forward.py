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
    follow_links,
    inverse_norm,
    place_of_least,
    softmax,
    split_interface,
    weighted_cells,
)
from .arithmetic import copy
from .slots import SMALLEST_OWN_WEIGHT, SPLIT_OFF, cells_in, scale_first, slots_in, split_off, whole_vectors
from .sparsity import count_filled, find_filled, first_slot
from .tiles import (
    LANES,
    add_to,
    column_of,
    counting_from,
    four_from,
    load,
    splat,
    sqrt,
    store,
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
    for j in range(0, slots_in(before), LANES):
        usage, written = load(before, USAGE, j), load(before, WRITE, j)
        usage = usage + written - usage * written
        for head in range(len(free_gates)):
            usage *= 1 - free_gates[head] * load(before, READ + head, j)
        store(usage, now, USAGE, j)


@inner
def _allocate(
    before: np.ndarray,
    now: np.ndarray,
    memory: np.ndarray,
    links: np.ndarray,
    cells: int,
    share: float,  # of allocation in the write weights
    out: np.ndarray,
    candidates: np.ndarray,
) -> None:
    """Fill `out` with allocation weights, and the free list with the slots that matter, then -1 if there is room."""
    usage, free_list = now[USAGE], now[FREE_LIST]
    slots = earlier_slots = slots_in(before)
    for j in range(0, len(out), LANES):
        store(0, out, j)
    for j in range(0, slots, LANES):
        store(load(usage, j), candidates, j)
    candidates[0], shared_usage = math.inf, usage[0]  # slot 0 has the last cells, so it loses ties
    earlier = reach = 1.0  # products of earlier usages; `reach` leaves out the first, as its gradient does
    count = 0
    while count < slots and reach > _NEGLIGIBLE:
        slot, sharing = place_of_least(candidates, earlier_slots), 1
        if not shared_usage < candidates[slot]:
            candidates[slot] = math.inf
        elif slots < cells and share * earlier > SMALLEST_OWN_WEIGHT:
            slot, slots = slots, slots + 1
            split_off(slot, before, now, memory, links)
            usage[slot] = usage[0]
        else:
            slot, sharing, shared_usage = 0, cells + 1 - slots, math.inf
        used = usage[slot] ** sharing
        free_list[count], out[slot] = slot, (1 - used) * earlier / sharing
        earlier *= used
        reach *= used if count else 1
        count += 1
    if count < slots:
        free_list[count] = -1
    now[SPLIT_OFF, 0] = slots - 1


@inner
def _mix_write_weights(
    before: np.ndarray, now: np.ndarray, by_key: np.ndarray, by_usage: np.ndarray, write_gates: np.ndarray, sharing: int
) -> None:
    allocation_gate, write_gate = write_gates[0], write_gates[1]
    sums = zeros(0)
    for j in range(0, now.shape[1], LANES):
        weight = write_gate * (allocation_gate * load(by_usage, j) + (1 - allocation_gate) * load(by_key, j))
        store(weight, now, WRITE, j)
        sums += weight * cells_in(j, sharing)
        wear = load(before, WEAR, j)
        store(where_less(WEAR_LIMIT, wear, 0, wear) + weight, now, WEAR, j)
    unwritten = 1 - total(sums)
    for j in range(0, now.shape[1], LANES):
        store(unwritten * load(before, PRECEDENCE, j) + load(now, WRITE, j), now, PRECEDENCE, j)


@inner
def _save_worn_cells(memory: np.ndarray, links: np.ndarray, wear: np.ndarray, log: np.ndarray, logged: int) -> int:
    linked = len(links)
    slots = len(wear) if linked else 0
    for cell in range(len(wear)):
        if wear[cell] > np.float32(WEAR_LIMIT) and logged < len(log):
            for other in range(slots):
                log[logged, other], log[logged, linked + other] = links[cell, other], links[other, cell]
            copy(memory[:, cell], log[logged, 2 * linked :])
            logged += 1
    return logged


@inner
def _write_and_match(memory: np.ndarray, vectors: np.ndarray, now: np.ndarray, head_tuple: Any, filled: Any) -> None:
    """Write, and in the same pass take the new cells' norms and their products with the read keys."""
    count, heads = len(head_tuple), column_of(head_tuple)
    for w in range(0, len(memory), 4):
        rows = four_from(w)
        erase, vector = splat(vectors, count + ERASE, rows), splat(vectors, count + WRITE_VECTOR, rows)
        keys = splat(vectors, heads, rows)
        for k in range(count_filled(memory, w, filled)):
            j = first_slot(k, w, filled)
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
    head_tuple: Any,
    sharing: int,
    backward: np.ndarray,
    forward: np.ndarray,
) -> None:
    heads, slots = column_of(head_tuple), slots_in(now)
    scale_first(before[READ:], len(head_tuple), sharing)
    follow_links(links, slots, before[READ:], heads, backward, forward, (now[WRITE], before[PRECEDENCE]))
    scale_first(before[READ:], len(head_tuple), 1 / sharing)

    # No cell is linked to itself. Taking those links out afterwards keeps a branch out of that pass.
    for j in range(0, slots, LANES):
        to_itself = where_equal(counting_from(j), 0, links[0, 0], load(now, WRITE, j) * load(before, PRECEDENCE, j))
        add_to(-to_itself * load(before, heads + READ, j), backward, heads, j)
        add_to(-to_itself * load(before, heads + READ, j), forward, heads, j)
    for slot in range(1, slots):
        links[slot, slot] = 0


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
    filled: np.ndarray | None,  # see sparsity.py; None takes all of memory
) -> int:
    """Return the new length of the log."""
    count, heads = len(head_tuple), column_of(head_tuple)
    activate(interface, count, len(memory))
    vectors, strengths, free_gates, write_gates, modes = split_interface(interface, count, len(memory))
    _update_usage(before, now, free_gates)
    _allocate(before, now, memory, links, cells, write_gates[0] * write_gates[1], scratch[1], scratch[2])

    slots = slots_in(now)
    sharing, used = cells + 1 - slots, slice(whole_vectors(slots))
    before, now, memory = before[:, used], now[:, used], memory[:, used]
    by_key, by_usage, backward, forward = scratch[0, used], scratch[1, used], scratch[3:], scratch[3 + count :]
    for j in range(0, now.shape[1], LANES):
        store(0, now, WRITE_COSINE, j)
        store(0, now, SQUARED_NORM, j)
        store(0, now, heads + (READ + count), j)
        store(0, backward, heads, j)
        store(0, forward, heads, j)

    if write_gates[0] < 1:  # else the lookup has no share in the write, and no gradient
        add_matches(memory, vectors[count + WRITE_KEY :], 0, now[WRITE_COSINE:])
    _to_cosines(now[WRITE_COSINE], vectors[count + WRITE_KEY], before, unit_keys)
    softmax(now[WRITE_COSINE], strengths[count], slots, sharing, by_key)
    _mix_write_weights(before, now, by_key, by_usage, write_gates, sharing)
    if len(log):
        logged = _save_worn_cells(memory, links, now[WEAR, :slots], log, logged)

    if len(links):
        _update_and_follow_links(links, before, now, head_tuple, sharing, backward, forward)
    find_filled(memory, vectors[count + WRITE_VECTOR], filled)
    _write_and_match(memory, vectors, now, head_tuple, filled)
    for head in range(count):
        _to_cosines(now[READ + count + head], vectors[head], now, unit_keys)
        softmax(now[READ + count + head], strengths[head] / temperature, slots, sharing, by_key)
        for j in range(0, now.shape[1], LANES):
            by_links = modes[head, 0] * load(backward, head, j) + modes[head, 2] * load(forward, head, j)
            store(by_links + modes[head, 1] * load(by_key, j), now, READ + head, j)
    scale_first(now[READ:], count, sharing)
    weighted_cells(memory, now[READ:], heads, reads, filled)
    scale_first(now[READ:], count, 1 / sharing)
    return logged
