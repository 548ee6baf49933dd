"""What training does to the equivariant model's steps, so that only a method that works at any depth pays."""

import zlib

import numpy as np

from dnc_src.models.architecture import Architecture
from dnc_src.models.tied.step import NOISE_PERIOD, NOISY, STALLED
from dnc_src.tasks.tokens import PLAN, Tokens

_FEWEST_LIVE = 4  # planning steps that do read: enough for the longest path in training


def stalls(tokens: Tokens, rng: np.random.Generator) -> np.ndarray:
    """A run of planning steps whose reads are withheld. A search then goes on late, as a deep one does at test."""
    planning = tokens.real & (tokens.values[..., 2] == PLAN)
    steps, time = planning.sum(1, keepdims=True), planning.cumsum(1) - 1
    live, first = rng.integers(np.minimum(steps, _FEWEST_LIVE), steps + 1), rng.integers(0, _FEWEST_LIVE, steps.shape)
    return planning & (first <= time) & (time < first + steps - live)


def disturbed(tokens: Tokens, shape: Architecture) -> np.ndarray:
    """The tokens' values, with marks in the phase's column."""
    rng = np.random.default_rng(zlib.crc32(tokens.values.tobytes()))  # so that a resumed run repeats exactly
    rows = tokens.values.copy()
    if not shape.has("no stalls"):
        rows[..., 2] += STALLED * stalls(tokens, rng)
    if not shape.has("no noise"):  # it leaves room for about a bit in a key, which then cannot spell out a distance
        rows[..., 2] += NOISY * rng.integers(1, NOISE_PERIOD, rows.shape[:2])
    return rows
