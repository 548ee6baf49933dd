"""`step.apply_layer` and `step.view_of_reads` on tiles, forward and back. Labels run along the lanes."""

import math
from typing import Any

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from dnc_src.jit import inner
from dnc_src.models.fused.arithmetic import dot, log
from dnc_src.models.fused.tiles import (
    LANES,
    add_to,
    add_totals,
    load,
    lowest,
    rows_to_sum,
    span_from,
    splat,
    sqrt,
    store,
    total,
    where_equal,
    where_less,
    zeros,
)

from .step import LABEL_BLOCK, LOG_SCALE, SMALLEST_PEAK, SMALLEST_WEIGHT, Switches

_STEPS_IN_CACHE = 8
_first: Any = to_fixed_tuple  # its declared type keeps the parameter that callers leave out

BLOCK = 8 * LANES // LABEL_BLOCK  # outputs whose sums over a block of labels fill eight registers
_block_from, labels_from = span_from([[k] for k in range(BLOCK)]), span_from(list(range(0, LABEL_BLOCK, LANES)))


@inner
def _larger(a: Any, b: Any) -> Any:
    return where_less(a, b, b, a)


@inner
def _pool(row: np.ndarray, by_max: bool) -> float:
    pooled = load(row, 0)
    for j in range(LANES, len(row), LANES):
        pooled = _larger(pooled, load(row, j)) if by_max else pooled + load(row, j)
    return -lowest(-pooled) if by_max else total(pooled) / len(row)


@inner
def _product(matrix: np.ndarray, source: np.ndarray, rows: Any, start: np.ndarray, outputs: Any, labels: Any) -> Any:
    """A tile of start[:, None] + matrix.T @ source[rows]."""
    sums = zeros(outputs, labels) + splat(start, outputs)
    for k, row in enumerate(rows):
        sums += splat(matrix, k, outputs) * load(source, row, labels)
    return sums


@inner
def layer_forward(
    own: np.ndarray,
    shared: np.ndarray,
    views: np.ndarray,
    order: np.ndarray,  # of a view's entries; the weights have a row for each of the first
    phase: int,
    by_max: bool,
    out: np.ndarray,
    terms: np.ndarray,
) -> None:
    """Fill `out`, and `terms` with the shared term of each output followed by the scalars."""
    seen = order[: len(own)]
    for j in range(0, shared.shape[1], LANES):
        store(load(shared, len(own) + phase, j), terms, j)
    for k, row in enumerate(seen):
        pooled = _pool(views[row], by_max)
        for j in range(0, shared.shape[1], LANES):
            add_to(load(shared, k, j) * pooled, terms, j)
    for o in range(0, own.shape[1], BLOCK):
        for j in range(0, views.shape[1], LABEL_BLOCK):
            outputs, labels = _block_from(o), labels_from(j)
            store(_product(own, views, seen, terms, outputs, labels), out, outputs, labels)


@inner
def layer_backward(
    own_transposed: np.ndarray,
    shared: np.ndarray,
    d_shared: np.ndarray,  # added to
    views: np.ndarray,
    order: np.ndarray,
    phase: int,
    by_max: bool,
    d_out: np.ndarray,
    d_terms: np.ndarray,  # holds the scalars' gradients on entry
    d_views: np.ndarray,  # filled
    nothing: np.ndarray,  # zeros
) -> None:
    (outputs, size), labels = own_transposed.shape, views.shape[1]
    for j in range(0, labels, LABEL_BLOCK):
        for row in order[size:]:
            store(0, d_views, row, labels_from(j))
        for k in range(0, size, BLOCK):
            sums = _product(own_transposed, d_out, range(outputs), nothing, _block_from(k), labels_from(j))
            store(sums, d_views, _first(order[k:], BLOCK), labels_from(j))
    for o in range(outputs):
        d_terms[o] = _pool(d_out[o], False) * labels
    for j in range(0, shared.shape[1], LANES):
        add_to(load(d_terms, j), d_shared, size + phase, j)
    for k, row in enumerate(order[:size]):
        pooled, d_pooled = _pool(views[row], by_max), dot(shared[k], d_terms)
        for j in range(0, shared.shape[1], LANES):
            add_to(load(d_terms, j) * pooled, d_shared, k, j)
        if by_max:
            ties = zeros(0)
            for j in range(0, labels, LANES):
                ties += where_equal(load(views, row, j), pooled, 1, 0)
            share = d_pooled / total(ties)
            for j in range(0, labels, LANES):
                add_to(where_equal(load(views, row, j), pooled, share, 0), d_views, row, j)
        else:
            for j in range(0, labels, LANES):
                add_to(d_pooled / labels, d_views, row, j)


@inner
def add_own_gradient(views: np.ndarray, order: np.ndarray, d_out: np.ndarray, d_own: np.ndarray) -> None:
    """Over many steps at once, since summing across the lanes is slow."""
    steps = max(1, _STEPS_IN_CACHE * 64 // views.shape[2])
    for first in range(0, len(views), steps):
        for k in range(0, len(d_own), 4):
            inputs = _first(order[k:], 4)
            block = rows_to_sum(inputs)
            for o in range(0, d_own.shape[1], len(block)):
                outputs = block + o
                sums = zeros(inputs, outputs)
                for t in range(first, min(first + steps, len(views))):
                    for j in range(0, views.shape[2], LANES):
                        sums += load(views, t, inputs, j) * load(d_out, t, outputs, j)
                add_totals(sums, d_own, (k, k + 1, k + 2, k + 3), outputs)


@inner
def _peak(read: np.ndarray) -> float:
    largest = zeros(0)
    for j in range(0, len(read), LANES):
        largest = _larger(largest, _larger(load(read, j), -load(read, j)))
    return -lowest(-largest)


@inner
def view_read(read: np.ndarray, empty_weight: float, on: Switches, linear: np.ndarray, relative: np.ndarray) -> None:
    peak = max(_peak(read), SMALLEST_PEAK) if on.scaled_reads else 1.0
    for j in range(0, len(read), LANES):
        store(load(read, j) / peak, linear, j)
    for j in range(0, len(read) * on.relative_reads, LANES):
        entry = load(read, j)
        size = _larger(entry, -entry) * (1 / (empty_weight + SMALLEST_WEIGHT))
        store(where_less(entry, 0, -LOG_SCALE, LOG_SCALE) * log(size + sqrt(size * size + 1)), relative, j)


@inner
def view_read_backward(
    read: np.ndarray,
    empty_weight: float,
    on: Switches,
    d_linear: np.ndarray,
    d_relative: np.ndarray,
    d_read: np.ndarray,
) -> float:
    """Fill `d_read`, and return the gradient of the empty cell's weight."""
    largest, empty = _peak(read) if on.scaled_reads else math.nan, empty_weight + SMALLEST_WEIGHT
    peak = max(largest, SMALLEST_PEAK) if on.scaled_reads else 1.0
    via_peak, via_empty, ties = zeros(0), zeros(0), zeros(0)
    for j in range(0, len(read), LANES):
        entry, d_entry = load(read, j), load(d_linear, j) / peak
        via_peak += d_entry * entry
        ties += where_equal(_larger(entry, -entry), largest, 1, 0)
        if on.relative_reads:
            d_via_log = load(d_relative, j) * LOG_SCALE / sqrt(entry * entry + empty * empty)
            d_entry += d_via_log
            via_empty += d_via_log * entry
        store(d_entry, d_read, j)
    if largest >= SMALLEST_PEAK:
        d_peak = -total(via_peak) / peak / total(ties)
        for j in range(0, len(read), LANES):
            entry = load(read, j)
            add_to(where_equal(entry, largest, d_peak, where_equal(-entry, largest, -d_peak, 0)), d_read, j)
    return -total(via_empty) / empty
