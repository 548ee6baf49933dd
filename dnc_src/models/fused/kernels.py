"""The two compiled entry points: a group of sequences through the LSTM and the memory, forward and back."""

from typing import Any

import numpy as np

from dnc_src.jit import inner, kernel

from .arithmetic import add_outer_products, clear, clip_norm, multiply_rows, sigmoid, tanh
from .memory_backward import memory_backward
from .memory_forward import memory_forward
from .packing import Weights
from .tape import OUTPUT, Carried, Shape, Tape
from .tiles import LANES, PANEL, add_to, align_stack, load, store


@inner
def _input_term(table: np.ndarray, step: np.ndarray, column: int) -> Any:
    return load(table, step[0], column) + load(table, step[1], column) + load(table, step[2], column)


@inner
def _lstm_forward(tape: Tape, table: np.ndarray, recurrent: np.ndarray, previous: int, row: int, units: int) -> None:
    step, gates = tape.steps[row], tape.gates[row]
    for j in range(0, 3 * units, LANES):
        store(sigmoid(load(recurrent, j) + _input_term(table, step, j)), gates, j)
    for j in range(3 * units, 4 * units, LANES):
        store(tanh(load(recurrent, j) + _input_term(table, step, j)), gates, j)
    for j in range(0, units, LANES):
        cell = load(gates, j) * load(tape.lstm_cell, previous, j) + load(gates, units + j) * load(gates, 3 * units + j)
        hidden = load(gates, 2 * units + j) * tanh(cell)
        store(cell, tape.lstm_cell, row, j)
        store(hidden, tape.features, row, j)
        store(hidden, tape.interface_input, row, j)


@inner
def _lstm_backward(
    tape: Tape, row: int, units: int, d_features: np.ndarray, d_mixed: np.ndarray, d_cell: np.ndarray
) -> None:
    gates = tape.gates[row]
    for j in range(0, units, LANES):
        forget, admit = load(gates, j), load(gates, units + j)
        emit, candidate = load(gates, 2 * units + j), load(gates, 3 * units + j)
        squashed, d_hidden = tanh(load(tape.lstm_cell, row, j)), load(d_features, j) + load(d_mixed, j)
        d_new = load(d_cell, j) + d_hidden * emit * (1 - squashed * squashed)
        store(d_new * load(tape.lstm_cell, row - 1, j) * forget * (1 - forget), gates, j)
        store(d_new * candidate * admit * (1 - admit), gates, units + j)
        store(d_hidden * squashed * emit * (1 - emit), gates, 2 * units + j)
        store(d_new * admit * (1 - candidate * candidate), gates, 3 * units + j)
        store(d_new * forget, d_cell, j)


@kernel
def forward(
    shape: Shape,
    weights: Weights,
    tape: Tape,
    group: np.ndarray,  # sequence numbers, longest first
    steps: np.ndarray,  # (batch, time, 4), as in `Tape.steps`
    lengths: np.ndarray,
    outputs: np.ndarray,
    first_output: int,
    row_numbers: np.ndarray,  # the rest is space to work in
    products: np.ndarray,
    scratch: np.ndarray,
) -> None:
    align_stack()
    units, heads, width = shape.units, len(shape.head_tuple), tape.memory.shape[1]
    size = units + heads * width
    previous, rows = row_numbers[0], row_numbers[1]
    active = len(group)
    for t in range(lengths[group[0]]):
        while lengths[group[active - 1]] <= t:
            active -= 1
        for i in range(active):
            b = group[i]
            previous[i] = tape.first_row[b] + (tape.time[b] & shape.row_mask)
            tape.time[b] += 1
            rows[i] = tape.first_row[b] + (tape.time[b] & shape.row_mask)
            for k in range(4):
                tape.steps[rows[i], k] = steps[b, t, k]

        multiply_rows(tape.features, previous[:active], weights.gates, products)
        for i in range(active):
            _lstm_forward(tape, weights.inputs, products[i], previous[i], rows[i], units)
            for j in range(units, size, LANES):
                store(load(tape.features, previous[i], j), tape.interface_input, rows[i], j)

        multiply_rows(tape.interface_input, rows[:active], weights.interface, products)
        for i in range(active):
            b, row = group[i], rows[i]
            for j in range(0, len(weights.interface) * PANEL, LANES):
                term = _input_term(weights.inputs, tape.steps[row], 4 * units + j)
                store(load(products, i, j) + term, tape.interface, row, j)
            tape.logged[b] = memory_forward(
                tape.interface[row], tape.sheets[previous[i]], tape.sheets[row], tape.memory[b], tape.links[b],
                tape.features[row, units:size].reshape(heads, width),
                tape.log[tape.log_start[b] : tape.log_start[b + 1]], tape.logged[b],
                scratch, shape.head_tuple, shape.cells, shape.temperature, True, None,
            )  # fmt: skip
            if steps[b, t, OUTPUT] >= 0:
                for j in range(0, size, LANES):
                    store(load(tape.features, row, j), outputs, steps[b, t, OUTPUT] - first_output, j)


@kernel
def backward(
    shape: Shape,
    transposed: Weights,
    d_weights: Weights,  # added to
    tape: Tape,
    group: np.ndarray,  # sequence numbers, longest first
    d_outputs: np.ndarray,
    d: Carried,  # of the last state on entry, and of the first on return; its features start as zeros
    rows: np.ndarray,  # the rest is space to work in
    d_interface: np.ndarray,
    scratch: np.ndarray,
) -> None:
    align_stack()
    units, heads, width = shape.units, len(shape.head_tuple), tape.memory.shape[1]
    size, interface_size = units + heads * width, len(d_weights.interface) * PANEL
    active = 0
    for t in range(tape.time[group[0]], 0, -1):
        while active < len(group) and tape.time[group[active]] >= t:
            for carried in d.features, d.interface_input:
                clear(carried[active:])
            active += 1
        for i in range(active):
            b = group[i]
            rows[i] = row = tape.first_row[b] + t
            for j in range(units, size, LANES):
                add_to(load(d.interface_input, i, j), d.features, i, j)
            if tape.steps[row, OUTPUT] >= 0:
                for j in range(0, size, LANES):
                    add_to(load(d_outputs, tape.steps[row, OUTPUT], j), d.features, i, j)
            tape.logged[b] = memory_backward(
                tape.interface[row], d_interface, tape.sheets[row - 1], tape.sheets[row], d.sheets[i],
                tape.memory[b], d.memory[i], tape.links[b], d.links[i],
                d.features[i, units:size].reshape(heads, width),
                tape.log[tape.log_start[b] : tape.log_start[b + 1]], tape.logged[b],
                scratch, shape.head_tuple, shape.cells, shape.temperature, True,
            )  # fmt: skip
            clip_norm(d_interface[:interface_size], shape.step_clip)
            for j in range(0, interface_size, LANES):
                store(load(d_interface, j), tape.interface, row, j)

        multiply_rows(tape.interface, rows[:active], transposed.interface, d.interface_input)
        for i in range(active):
            _lstm_backward(tape, rows[i], units, d.features[i], d.interface_input[i], d.lstm_cell[i])
            clip_norm(tape.gates[rows[i], : 4 * units], shape.step_clip)
            for k in range(3):
                source = tape.steps[rows[i], k]
                for j in range(0, 4 * units, LANES):
                    add_to(load(tape.gates, rows[i], j), d_weights.inputs, source, j)
                for j in range(0, interface_size, LANES):
                    add_to(load(tape.interface, rows[i], j), d_weights.inputs, source, 4 * units + j)
        multiply_rows(tape.gates, rows[:active], transposed.gates, d.features)

    for b in group:
        first, end = tape.first_row[b] + 1, tape.first_row[b] + 1 + tape.time[b]
        add_outer_products(tape.features[first - 1 : end - 1], tape.gates[first:end], d_weights.gates)
        add_outer_products(tape.interface_input[first:end], tape.interface[first:end], d_weights.interface)
