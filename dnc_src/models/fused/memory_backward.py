"""The gradient of one memory step. It rewinds memory and links in place, so neither is kept on a tape."""

import math
from typing import Any

import numpy as np

from dnc_src.jit import inner
from dnc_src.models.memory import NORM_FLOOR, STRENGTH_GAIN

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
    add_matches,
    follow_links,
    inverse_norm,
    softmax,
    split_interface,
)
from .arithmetic import copy, dot
from .slots import cells_in, rejoin, scale_first, slots_in, whole_vectors
from .tiles import (
    LANES,
    add_heads,
    add_to,
    add_totals,
    column_of,
    load,
    rows_to_sum,
    splat,
    sqrt,
    store,
    store_totals,
    total,
    two_from,
    where_less,
    zeros,
)

# Undoing a write to an empty entry leaves up to this share of it. Reads on a log scale would magnify that.
_ROUNDING = 2e-6


@inner
def _restore_worn_cells(
    memory: np.ndarray,
    links: np.ndarray,
    before: np.ndarray,
    now: np.ndarray,
    log: np.ndarray,
    logged: int,
    to_undo: np.ndarray,  # filled: the write weights of all other cells
) -> int:
    """Leave memory and links as if the worn cells had had no weight, so that one formula then rewinds them all."""
    for j in range(0, now.shape[1], LANES):
        store(where_less(WEAR_LIMIT, load(now, WEAR, j), 0, load(now, WRITE, j)), to_undo, j)
    linked, slots = len(links), slots_in(now)
    for cell in range(slots - 1, -1, -1):
        if now[WEAR, cell] > np.float32(WEAR_LIMIT) and logged > 0:
            logged -= 1
            for other in range(slots if linked else 0):
                outward, inward = log[logged, other], log[logged, linked + other]
                links[cell, other] = outward - to_undo[other] * outward
                links[other, cell] = inward + to_undo[other] * (before[PRECEDENCE, cell] - inward)
            copy(log[logged, 2 * linked :], memory[:, cell])
    return logged


@inner
def _content_backward(
    d_weights: np.ndarray,
    share: float,  # of these weights in their mixture
    weights: np.ndarray,
    cosines: np.ndarray,
    strength: float,
    key: np.ndarray,
    sheet: np.ndarray,
    d_matches: np.ndarray,  # filled: the gradient of each cell's product with the key
    shrink: np.ndarray,  # added to: through its norm, a cell's gradient gains -shrink * cell
    sharing: int,
    unit_keys: bool,
) -> tuple[float, float, float]:
    """Return the gradients of the share and of the strength, and the key's own shrink."""
    d_share, key_scale = dot(d_weights, weights), inverse_norm(key, unit_keys)
    sums = zeros(0)
    for j in range(0, len(weights), LANES):
        d_logit = share * load(weights, j) * (load(d_weights, j) - d_share * cells_in(j, sharing))
        cosine, cell_scale = load(cosines, j), 1 / sqrt(load(sheet, SQUARED_NORM, j) + NORM_FLOOR)
        sums += d_logit * cosine
        scaled = d_logit * strength * cell_scale
        store(scaled * key_scale, d_matches, j)
        add_to(scaled * cosine * cell_scale, shrink, j)
    d_strength = total(sums)
    return d_share, d_strength, d_strength * strength * key_scale**2 * unit_keys


@inner
def _matches_backward(
    memory: np.ndarray,
    d_memory: np.ndarray,
    keys: np.ndarray,
    d_keys: np.ndarray,  # added to
    d_matches: np.ndarray,
    shrink: np.ndarray,
    which: Any,
) -> None:
    block = rows_to_sum(which)
    for w in range(0, len(memory), len(block)):
        rows = block + w
        key, sums = splat(keys, which, rows), zeros(which, rows)
        for j in range(0, memory.shape[1], LANES):
            cell, d_match = load(memory, rows, j), load(d_matches, which, j)
            sums += d_match * cell
            store(add_heads(load(d_memory, rows, j) - load(shrink, j) * cell, key * d_match), d_memory, rows, j)
        add_totals(sums, d_keys, which, rows)


@inner
def _rewind_memory(
    memory: np.ndarray,
    d_memory: np.ndarray,
    vectors: np.ndarray,
    d_vectors: np.ndarray,
    now: np.ndarray,
    d_sheet: np.ndarray,
    d_reads: np.ndarray,
    to_undo: np.ndarray,
    head_tuple: Any,
) -> None:
    count, heads = len(head_tuple), column_of(head_tuple)
    for w in range(0, len(memory), 2):
        rows = two_from(w)
        erase, vector = splat(vectors, count + ERASE, rows), splat(vectors, count + WRITE_VECTOR, rows)
        d_read, d_erase, d_vector = splat(d_reads, heads, rows), zeros(rows), zeros(rows)
        for j in range(0, memory.shape[1], LANES):
            undone, stored = load(to_undo, j), load(memory, rows, j)
            rest = stored - undone * vector
            old = where_less(rest * rest, stored * stored * _ROUNDING**2, 0, rest) / (1 - undone * erase)
            d_new = add_heads(load(d_memory, rows, j), d_read * load(now, heads + READ, j))
            weighted = d_new * load(now, WRITE, j)
            d_vector += weighted
            d_erase -= weighted * old
            store(old, memory, rows, j)
            store(d_new - weighted * erase, d_memory, rows, j)
            add_to(d_new * (vector - erase * old), d_sheet, WRITE, j)
        store_totals(d_erase * erase * (1 - erase), d_vectors, count + ERASE, rows)
        store_totals(d_vector, d_vectors, count + WRITE_VECTOR, rows)


@inner
def _reads_through_links_backward(
    links: np.ndarray,
    d_sheet: np.ndarray,
    head_tuple: Any,
    slots: int,
    sharing: int,
    via_backward: np.ndarray,  # filled: links @ d_read_weights
    via_forward: np.ndarray,  # added to: d_read_weights @ links
) -> None:
    """A pass of its own, since with `_rewind_links` it would not fit the registers."""
    follow_links(links, slots, d_sheet[READ:], column_of(head_tuple), via_forward, via_backward, None)
    for head in range(len(head_tuple)):
        for via in via_backward, via_forward:
            via[head, 0] = sharing * via[head, 0] - links[0, 0] * d_sheet[READ + head, 0]


@inner
def _cancel_diagonal(
    links: np.ndarray,
    d_links: np.ndarray,
    before: np.ndarray,
    d_sheet: np.ndarray,
    modes: np.ndarray,
    to_undo: np.ndarray,
    slots: int,
    d_own: np.ndarray,  # space to work in
) -> None:
    """No cell is linked to itself. Put there what `_rewind_links` will turn into zeros, so that it needs no branch."""
    for j in range(0, before.shape[1], LANES):
        sums = zeros(0)
        for head in range(len(modes)):
            sums -= (modes[head, 0] + modes[head, 2]) * load(d_sheet, READ + head, j) * load(before, READ + head, j)
        store(sums, d_own, j)
    d_links[0, 0] += d_own[0]
    for slot in range(1, slots):
        links[slot, slot], d_links[slot, slot] = to_undo[slot] * before[PRECEDENCE, slot], d_own[slot]


@inner
def _rewind_links(
    links: np.ndarray,
    d_links: np.ndarray,
    before: np.ndarray,
    now: np.ndarray,
    d_sheet: np.ndarray,
    modes: np.ndarray,
    to_undo: np.ndarray,
    head_tuple: Any,
    sharing: int,
) -> None:
    heads = column_of(head_tuple)
    scale_first(before[READ:], len(head_tuple), sharing)
    for i in range(0, slots_in(now), 2):
        rows = two_from(i)
        row_weight, row_undone, d_row_weight = splat(now, WRITE, rows), splat(to_undo, rows), zeros(rows)
        row_forward = splat(d_sheet, heads + READ, rows) * splat(modes, heads, 2)
        row_backward = splat(before, heads + READ, rows) * splat(modes, heads, 0)
        for j in range(0, now.shape[1], LANES):
            precedence = load(before, PRECEDENCE, j)
            old = (load(links, rows, j) - row_undone * precedence) / (1 - row_undone - load(to_undo, j))
            store(old, links, rows, j)
            d_new = add_heads(load(d_links, rows, j), row_backward * load(d_sheet, heads + READ, j))
            d_new = add_heads(d_new, row_forward * load(before, heads + READ, j))
            d_row_weight += d_new * (precedence - old)
            store(d_new * (1 - row_weight - load(now, WRITE, j)), d_links, rows, j)
            add_to(d_new * -old, d_sheet, WRITE, j)
            add_to(d_new * row_weight, d_sheet, PRECEDENCE, j)
        add_totals(d_row_weight, d_sheet, WRITE, rows)
    scale_first(before[READ:], len(head_tuple), 1 / sharing)


@inner
def _precedence_backward(before: np.ndarray, now: np.ndarray, d_sheet: np.ndarray, sharing: int) -> None:
    sums = zeros(0)
    for j in range(0, now.shape[1], LANES):
        sums += load(now, WRITE, j) * cells_in(j, sharing)
    unwritten, d_unwritten = 1 - total(sums), dot(d_sheet[PRECEDENCE], before[PRECEDENCE])
    for j in range(0, now.shape[1], LANES):
        d_precedence = load(d_sheet, PRECEDENCE, j)
        add_to(d_precedence - d_unwritten * cells_in(j, sharing), d_sheet, WRITE, j)
        store(d_precedence * unwritten, d_sheet, PRECEDENCE, j)


@inner
def _allocation_backward(
    now: np.ndarray, d_sheet: np.ndarray, share: float, sharing: int, earlier: np.ndarray
) -> float:
    """A reverse scan, which unlike a division is finite at zero usage. Return the gradient of the share."""
    product, listed = 1.0, 0
    while listed < slots_in(now) and now[FREE_LIST, listed] >= 0:
        earlier[listed], slot = product, int(now[FREE_LIST, listed])
        product *= now[USAGE, slot] ** (1 if slot else sharing)
        listed += 1
    d_product = 0.0  # per unit of share
    for place in range(listed - 1, -1, -1):
        slot = int(now[FREE_LIST, place])
        usage, cells = now[USAGE, slot], 1 if slot else sharing
        others, d_weight = usage ** (cells - 1), d_sheet[WRITE, slot] / cells
        d_sheet[USAGE, slot] += share * (d_product - d_weight) * earlier[place] * cells * others
        d_product = d_weight + (d_product - d_weight) * usage * others
    return d_product


@inner
def _usage_backward(before: np.ndarray, d_sheet: np.ndarray, free_gates: np.ndarray, d_free_gates: np.ndarray) -> None:
    for head in range(len(free_gates)):
        sums = zeros(0)
        for j in range(0, before.shape[1], LANES):
            usage, written = load(before, USAGE, j), load(before, WRITE, j)
            d_retention = load(d_sheet, USAGE, j) * (usage + written - usage * written)
            for other in range(len(free_gates)):
                if other != head:
                    d_retention *= 1 - free_gates[other] * load(before, READ + other, j)
            sums -= d_retention * load(before, READ + head, j)
            add_to(d_retention * -free_gates[head], d_sheet, READ + head, j)
        d_free_gates[head] = total(sums) * free_gates[head] * (1 - free_gates[head])
    for j in range(0, before.shape[1], LANES):
        d_usage = load(d_sheet, USAGE, j)
        for head in range(len(free_gates)):
            d_usage *= 1 - free_gates[head] * load(before, READ + head, j)
        store(d_usage * (1 - load(before, USAGE, j)), d_sheet, WRITE, j)
        store(d_usage * (1 - load(before, WRITE, j)), d_sheet, USAGE, j)


@inner
def _strength_slope(strength: float) -> float:
    """The slope of 1 + gain * softplus(x), from its value."""
    return -STRENGTH_GAIN * math.expm1((1 - strength) / STRENGTH_GAIN)


@inner
def memory_backward(
    interface: np.ndarray,  # after activation
    d_interface: np.ndarray,  # filled: the gradient before activation
    before: np.ndarray,
    now: np.ndarray,
    d_sheet: np.ndarray,  # the gradient of `now` on entry, of `before` on return
    memory: np.ndarray,
    d_memory: np.ndarray,
    links: np.ndarray,
    d_links: np.ndarray,
    d_reads: np.ndarray,
    log: np.ndarray,
    logged: int,
    scratch: np.ndarray,
    head_tuple: Any,
    cells: int,
    temperature: float,
    unit_keys: bool,
) -> int:
    """Return the new length of the log."""
    count, heads, width = len(head_tuple), column_of(head_tuple), len(memory)
    vectors, strengths, free_gates, write_gates, modes = split_interface(interface, count, width)
    d_vectors, d_strengths, d_free_gates, d_write_gates, d_modes = split_interface(d_interface, count, width)
    slots = slots_in(now)
    sharing, used = cells + 1 - slots, slice(whole_vectors(slots))
    before, now, d_sheet, memory = before[:, used], now[:, used], d_sheet[:, used], memory[:, used]
    by_key, spare, shrink = scratch[0, used], scratch[1], scratch[2]
    d_matches, via_backward, via_forward = scratch[3:], scratch[3 + count :], scratch[3 + 2 * count :]
    for j in range(0, now.shape[1], LANES):
        store(0, shrink, j)
        store(0, via_backward, heads, j)
        store(0, via_forward, heads, j)

    # Reads, and the write that they saw.
    scale_first(d_sheet[READ:], count, 1 / sharing)
    add_matches(memory, d_reads, heads, d_sheet[READ:])
    for weights in d_sheet[READ:], now[READ:]:
        scale_first(weights, count, sharing)
    for head in range(count):
        cosines, strength = now[READ + count + head], strengths[head] / temperature
        softmax(cosines, strength, slots, sharing, by_key)
        d_modes[head, 1], d_strength, key_shrink = _content_backward(
            d_sheet[READ + head], modes[head, 1], by_key, cosines, strength, vectors[head], now,
            d_matches[head], shrink, sharing, unit_keys,
        )  # fmt: skip
        d_strengths[head] = d_strength / temperature * _strength_slope(strengths[head])
        for w in range(0, width, LANES):
            store(load(vectors, head, w) * -key_shrink, d_vectors, head, w)
    _matches_backward(memory, d_memory, vectors, d_vectors, d_matches, shrink, heads)
    if len(links):
        _reads_through_links_backward(links, d_sheet, head_tuple, slots, sharing, via_backward, via_forward)
    logged = _restore_worn_cells(memory, links, before, now, log, logged, spare)
    _rewind_memory(memory, d_memory, vectors, d_vectors, now, d_sheet, d_reads, spare, head_tuple)

    # Temporal links and read modes.
    _precedence_backward(before, now, d_sheet, sharing)
    if len(links):
        _cancel_diagonal(links, d_links, before, d_sheet, modes, spare, slots, by_key)
        _rewind_links(links, d_links, before, now, d_sheet, modes, spare, head_tuple, sharing)
    for head in range(count):
        mode, d_mode = modes[head], d_modes[head]
        d_mode[0], d_mode[2] = dot(before[READ + head], via_backward[head]), dot(before[READ + head], via_forward[head])
        mean = mode[0] * d_mode[0] + mode[1] * d_mode[1] + mode[2] * d_mode[2]
        for k in range(3):
            d_mode[k] = mode[k] * (d_mode[k] - mean)
        for j in range(0, now.shape[1], LANES):
            d_read = mode[0] * load(via_backward, head, j) + mode[2] * load(via_forward, head, j)
            store(d_read, d_sheet, READ + head, j)
            store(0, shrink, j)

    # Write weights: the lookup in the old memory, then allocation and usage.
    allocation_gate, write_gate, write_key = write_gates[0], write_gates[1], count + WRITE_KEY
    softmax(now[WRITE_COSINE], strengths[count], slots, sharing, by_key)
    share = write_gate * (1 - allocation_gate)
    d_by_key, d_strength, key_shrink = _content_backward(
        d_sheet[WRITE], share, by_key, now[WRITE_COSINE], strengths[count], vectors[write_key], before,
        d_matches[0], shrink, sharing, unit_keys,
    )  # fmt: skip
    d_strengths[count] = d_strength * _strength_slope(strengths[count])
    for w in range(0, width, LANES):
        store(load(vectors, write_key, w) * -key_shrink, d_vectors, write_key, w)
    _matches_backward(memory, d_memory, vectors[write_key:], d_vectors[write_key:], d_matches, shrink, column_of((0,)))

    d_by_usage = _allocation_backward(now, d_sheet, write_gate * allocation_gate, sharing, spare)
    d_write_gates[0] = write_gate * (d_by_usage - d_by_key) * allocation_gate * (1 - allocation_gate)
    d_write_gates[1] = (allocation_gate * d_by_usage + (1 - allocation_gate) * d_by_key) * write_gate * (1 - write_gate)
    _usage_backward(before, d_sheet, free_gates, d_free_gates)
    for slot in range(slots - 1, slots_in(before) - 1, -1):
        rejoin(slot, before, d_sheet, d_memory, links, d_links)
    return logged
