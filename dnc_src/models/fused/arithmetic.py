"""Activations and matrix products on tiles."""

import math
from typing import Any

import numpy as np

from dnc_src.jit import inner

from .tiles import (
    LANES,
    PANEL,
    ROUNDER,
    add_to,
    exponent,
    load,
    panel_from,
    power_of_two,
    splat,
    store,
    total,
    where_less,
    zeros,
)

_TERMS_IN_CACHE = 96  # rows of a panel that stay in the first-level cache


@inner
def exp(x: Any, factor: float) -> Any:
    """Within 3e-7 of exp(factor * x) where that is near 1; clamped so that it never overflows or goes subnormal."""
    limit, scale = np.float32(80 / abs(factor)), np.float32(factor * 1.4426950408889634)
    x = where_less(limit, x, limit, x)
    x = where_less(x, -limit, -limit, x)
    rounded = x * scale + ROUNDER
    r = x * scale - (rounded - ROUNDER)
    tail = 0.055507337 + r * (0.009671513 + r * 0.001326473)  # fitted to 2**r, for the least relative error
    return (1 + r * (0.693146978 + r * (0.240222421 + r * tail))) * power_of_two(rounded)


@inner
def log(x: Any) -> Any:
    whole = exponent(x * 1.41421356237)
    near_one = x * power_of_two(ROUNDER - whole)
    r = (near_one - 1) / (near_one + 1)
    return 0.69314718056 * whole + r * (2 + r * r * (2 / 3 + r * r * (2 / 5 + r * r * (2 / 7))))


@inner
def sigmoid(x: Any) -> Any:
    return 1 / (1 + exp(x, -1.0))


@inner
def tanh(x: Any) -> Any:
    return 2 / (1 + exp(x, -2.0)) - 1


@inner
def clear(matrix: np.ndarray) -> None:
    for i in range(len(matrix)):
        for j in range(0, matrix.shape[1], LANES):
            store(0, matrix, i, j)


@inner
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """Slice assignment would need an allocator, to guard against overlap."""
    for i in range(len(source)):
        target[i] = source[i]


@inner
def dot(a: np.ndarray, b: np.ndarray) -> float:
    products = zeros(0)
    for i in range(0, len(a), LANES):
        products += load(a, i) * load(b, i)
    return total(products)


@inner
def clip_norm(vector: np.ndarray, limit: float) -> None:
    """A limit of 0 is none."""
    norm = math.sqrt(dot(vector, vector)) if limit > 0 else 0.0
    if norm > limit:
        for i in range(0, len(vector), LANES):
            store(load(vector, i) * (limit / norm), vector, i)


@inner
def multiply_rows(source: np.ndarray, rows: np.ndarray, panels: np.ndarray, out: np.ndarray) -> None:
    """out[:len(rows)] = source[rows] @ matrix, for a matrix stored as (panels, inputs, PANEL).

    BLAS would repack the weights at every time step. `out` needs three spare rows.
    """
    last = len(rows) - 1
    for panel in range(len(panels)):
        for i in range(0, len(rows), 4):
            chosen = rows[i], rows[min(i + 1, last)], rows[min(i + 2, last)], rows[min(i + 3, last)]
            sums = zeros(chosen, panel_from(0))
            for k in range(panels.shape[1]):
                sums += splat(source, chosen, k) * load(panels, panel, k, panel_from(0))
            store(sums, out, (i, i + 1, i + 2, i + 3), panel_from(panel * PANEL))


@inner
def add_outer_products(left: np.ndarray, right: np.ndarray, panels: np.ndarray) -> None:
    """matrix += left.T @ right, for a matrix stored as (panels, inputs, PANEL)."""
    for first in range(0, len(left), _TERMS_IN_CACHE):
        for panel in range(len(panels)):
            for i in range(0, panels.shape[1], 4):
                inputs = i, i + 1, i + 2, i + 3
                sums = zeros(inputs, panel_from(0))
                for k in range(first, min(first + _TERMS_IN_CACHE, len(left))):
                    sums += splat(left, k, inputs) * load(right, k, panel_from(panel * PANEL))
                add_to(sums, panels, panel, inputs, panel_from(0))
