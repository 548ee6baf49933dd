"""`step.apply_layer` and `step.view_of_reads` on tiles, forward and back. Labels run along the lanes."""

import math
from typing import Any

import numpy as np

from dnc_src.jit import inner
from dnc_src.models.fused.arithmetic import dot, log
from dnc_src.models.fused.tiles import (
    LANES,
    add_to,
    add_totals,
    load,
    lowest,
    many_rows,
    splat,
    sqrt,
    store,
    total,
    where_equal,
    where_less,
    zeros,
)

from .step import LOG_SCALE, SMALLEST_PEAK, SMALLEST_WEIGHT

_STEPS_IN_CACHE = 16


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
def _multiply(matrix: np.ndarray, source: np.ndarray, start: np.ndarray, out: np.ndarray) -> None:
    """out = start[:, None] + matrix.T @ source"""
    for o in range(0, matrix.shape[1], 8):
        first, second = many_rows(0) + o, many_rows(0) + (o + 4)
        for j in range(0, source.shape[1], LANES):
            sums, more = splat(start, first), splat(start, second)
            for k in range(len(matrix)):
                entries = load(source, k, j)
                sums += splat(matrix, k, first) * entries
                more += splat(matrix, k, second) * entries
            store(sums, out, first, j)
            store(more, out, second, j)


@inner
def layer_forward(
    own: np.ndarray, shared: np.ndarray, views: np.ndarray, phase: int, by_max: bool, out: np.ndarray, terms: np.ndarray
) -> None:
    """Fill `out`, and `terms` with the shared term of each output followed by the scalars."""
    for j in range(0, shared.shape[1], LANES):
        store(load(shared, len(own) + phase, j), terms, j)
    for k in range(len(own)):
        pooled = _pool(views[k], by_max)
        for j in range(0, shared.shape[1], LANES):
            add_to(load(shared, k, j) * pooled, terms, j)
    _multiply(own, views, terms, out)


@inner
def layer_backward(
    own_transposed: np.ndarray,
    shared: np.ndarray,
    d_shared: np.ndarray,  # added to
    views: np.ndarray,
    phase: int,
    by_max: bool,
    d_out: np.ndarray,
    d_terms: np.ndarray,  # holds the scalars' gradients on entry
    d_views: np.ndarray,  # filled
    nothing: np.ndarray,  # zeros
) -> None:
    (outputs, size), labels = own_transposed.shape, views.shape[1]
    _multiply(own_transposed, d_out, nothing, d_views)
    for o in range(outputs):
        d_terms[o] = _pool(d_out[o], False) * labels
    for j in range(0, shared.shape[1], LANES):
        add_to(load(d_terms, j), d_shared, size + phase, j)
    for k in range(size):
        pooled, d_pooled = _pool(views[k], by_max), dot(shared[k], d_terms)
        for j in range(0, shared.shape[1], LANES):
            add_to(load(d_terms, j) * pooled, d_shared, k, j)
        if by_max:
            ties = zeros(0)
            for j in range(0, labels, LANES):
                ties += where_equal(load(views, k, j), pooled, 1, 0)
            share = d_pooled / total(ties)
            for j in range(0, labels, LANES):
                add_to(where_equal(load(views, k, j), pooled, share, 0), d_views, k, j)
        else:
            for j in range(0, labels, LANES):
                add_to(d_pooled / labels, d_views, k, j)


@inner
def add_own_gradient(views: np.ndarray, d_out: np.ndarray, d_own: np.ndarray) -> None:
    """Over many steps at once, since summing across the lanes is slow."""
    steps = max(1, _STEPS_IN_CACHE * 64 // views.shape[2])
    for first in range(0, len(views), steps):
        for k in range(0, len(d_own), 4):
            inputs = k, k + 1, k + 2, k + 3
            block = many_rows((0, 0))  # four if there are registers for their sums, and else two
            for o in range(0, d_own.shape[1], len(block)):
                outputs = block + o
                sums = zeros(inputs, outputs)
                for t in range(first, min(first + steps, len(views))):
                    for j in range(0, views.shape[2], LANES):
                        sums += load(views, t, inputs, j) * load(d_out, t, outputs, j)
                add_totals(sums, d_own, inputs, outputs)


@inner
def _peak(read: np.ndarray) -> float:
    largest = zeros(0)
    for j in range(0, len(read), LANES):
        largest = _larger(largest, _larger(load(read, j), -load(read, j)))
    return -lowest(-largest)


@inner
def view_read(read: np.ndarray, empty_weight: float, scaled: bool, linear: np.ndarray, logarithmic: np.ndarray) -> None:
    peak = max(_peak(read), SMALLEST_PEAK) if scaled else 1.0
    for j in range(0, len(read), LANES):
        entry = load(read, j)
        size = _larger(entry, -entry) * (1 / (empty_weight + SMALLEST_WEIGHT))
        store(entry / peak, linear, j)
        store(where_less(entry, 0, -LOG_SCALE, LOG_SCALE) * log(size + sqrt(size * size + 1)), logarithmic, j)


@inner
def view_read_backward(
    read: np.ndarray, empty_weight: float, scaled: bool, d_linear: np.ndarray, d_log: np.ndarray, d_read: np.ndarray
) -> float:
    """Fill `d_read`, and return the gradient of the empty cell's weight."""
    largest, empty = _peak(read) if scaled else math.nan, empty_weight + SMALLEST_WEIGHT
    peak = max(largest, SMALLEST_PEAK) if scaled else 1.0
    via_peak, via_empty, ties = zeros(0), zeros(0), zeros(0)
    for j in range(0, len(read), LANES):
        entry, d_entry = load(read, j), load(d_linear, j) / peak
        d_via_log = load(d_log, j) * LOG_SCALE / sqrt(entry * entry + empty * empty)
        store(d_entry + d_via_log, d_read, j)
        via_peak += d_entry * entry
        via_empty += d_via_log * entry
        ties += where_equal(_larger(entry, -entry), largest, 1, 0)
    if largest >= SMALLEST_PEAK:
        d_peak = -total(via_peak) / peak / total(ties)
        for j in range(0, len(read), LANES):
            entry = load(read, j)
            add_to(where_equal(entry, largest, d_peak, where_equal(-entry, largest, -d_peak, 0)), d_read, j)
    return -total(via_empty) / empty
