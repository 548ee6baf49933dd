"""The state of a batch of sequences, and the record of their steps that the backward pass needs."""

from typing import NamedTuple

import numpy as np

from .addressing import READ, WEAR_LIMIT
from .buffers import borrow, round_up

OUTPUT = 3  # the column of `Tape.steps` after the three input rows


class Shape(NamedTuple):
    head_tuple: tuple[int, ...]  # one item per read head, so that their number is known when compiling
    units: int  # padded
    cells: int  # not padded
    temperature: float
    row_mask: int  # step t of a sequence lives in its row t & row_mask: -1 keeps every step, 1 the last two
    step_clip: float


class Tape(NamedTuple):
    """A row per step, each sequence's rows together after one of zeros; then what each sequence has once."""

    steps: np.ndarray  # three rows of `Weights.inputs`, and the step's place among the outputs or -1
    gates: np.ndarray  # the backward pass overwrites these two with their gradients
    interface: np.ndarray
    lstm_cell: np.ndarray
    features: np.ndarray  # LSTM output and reads
    interface_input: np.ndarray  # LSTM output and the previous reads
    sheets: np.ndarray

    first_row: np.ndarray
    time: np.ndarray
    memory: np.ndarray
    links: np.ndarray
    log: np.ndarray
    log_start: np.ndarray  # one more entry than sequences
    logged: np.ndarray


class Carried(NamedTuple):
    """Gradients that each sequence of a group carries back in time."""

    features: np.ndarray
    interface_input: np.ndarray
    lstm_cell: np.ndarray
    sheets: np.ndarray
    memory: np.ndarray
    links: np.ndarray


def empty_tape(shape: Shape, row_shapes: list[tuple[int, ...]], width: int, links: bool, capacity: np.ndarray) -> Tape:
    """With room for `capacity` steps of each sequence. `row_shapes` are those of the fields from `gates` on."""
    batch, heads = len(capacity), len(shape.head_tuple)
    cells, link_rows = round_up(shape.cells), round_up(shape.cells, 4) * links
    first_row = np.concatenate([[0], np.cumsum(capacity + 1)])
    most_saves = (1.01 * capacity / WEAR_LIMIT + 1).astype(np.int64) * (shape.row_mask < 0)
    log_start = np.concatenate([[0], np.cumsum(most_saves)])
    rows = int(first_row[-1])
    *per_step, memory, link_matrices, log = borrow(
        *((rows, *row_shape) for row_shape in row_shapes),
        (rows, READ + 2 * heads, cells),
        (batch, width, cells),
        (batch, link_rows, cells),
        (int(log_start[-1]), 2 * link_rows + width),
    )
    for array in per_step:
        array[first_row[:-1]] = 0
    memory.fill(0)
    link_matrices.fill(0)
    steps, time, logged = np.empty((rows, 4), np.int64), np.zeros(batch, np.int64), np.zeros(batch, np.int64)
    return Tape._make([steps, *per_step, first_row[:-1], time, memory, link_matrices, log, log_start, logged])


def copy_tape(tape: Tape) -> Tape:
    floats = iter(borrow(*(array.shape for array in tape if array.dtype == np.float32)))
    twin = Tape._make(next(floats) if array.dtype == np.float32 else np.empty_like(array) for array in tape)
    for target, source in zip(twin, tape, strict=True):
        target[...] = source
    return twin
