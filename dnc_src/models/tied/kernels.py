"""Sequences through a per-label controller and the DNC's fused memory, forward and back.

A row of the tape holds arrays of shape (entries, labels). `features` are a step's views, then its raw reads and keys.
The next step writes what it is shown over them, and so finds its LSTM's input in place.
"""

from typing import NamedTuple

import numpy as np

from dnc_src.jit import inner, kernel
from dnc_src.models.fused.addressing import READ, SQUARED_NORM, WRITE_VECTOR, place_of_least
from dnc_src.models.fused.arithmetic import clear, clip_norm, copy, sigmoid, tanh
from dnc_src.models.fused.memory_backward import memory_backward
from dnc_src.models.fused.memory_forward import memory_forward
from dnc_src.models.fused.slots import slots_in
from dnc_src.models.fused.sparsity import list_all
from dnc_src.models.fused.tape import OUTPUT, Carried, Shape, Tape
from dnc_src.models.fused.tiles import LANES, add_to, align_stack, load, store, where_equal, where_less
from dnc_src.tasks.tokens import QUERY

from .layer_kernels import add_own_gradient, labels_from, layer_backward, layer_forward, view_read, view_read_backward
from .step import DEAD_ZONE, LABEL_BLOCK, NOISE_PERIOD, NOISY, PAIR_OFFSET, SHOWN, STALLED, Switches


class Packed(NamedTuple):
    """The two layers, padded, without the rows for entries of a view that they do not see."""

    gates_own: np.ndarray
    gates_shared: np.ndarray
    interface_own: np.ndarray
    interface_shared: np.ndarray


@inner
def _copy_rows(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(len(source)):
        for j in range(0, source.shape[1], LANES):
            store(load(source, k, j), target, k, j)


@inner
def _add_rows(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(len(source)):
        for j in range(0, source.shape[1], LANES):
            add_to(load(source, k, j), target, k, j)


@inner
def _reference_slot(sheet: np.ndarray, on: Switches) -> int:
    if on.last_cell_as_reference or not on.relative_reads:
        return 0
    return place_of_least(sheet[SQUARED_NORM], slots_in(sheet))


@inner
def _lstm_forward(gates: np.ndarray, before: np.ndarray, cells: np.ndarray, hidden: np.ndarray) -> None:
    units = len(cells)
    for u in range(units):
        three = u, units + u, 2 * units + u
        for j in range(0, cells.shape[1], LANES):
            store(sigmoid(load(gates, three, j)), gates, three, j)
            store(tanh(load(gates, 3 * units + u, j)), gates, 3 * units + u, j)
    for u in range(units):
        for first in range(0, cells.shape[1], LABEL_BLOCK):
            j = labels_from(first)
            cell = load(gates, u, j) * load(before, u, j) + load(gates, units + u, j) * load(gates, 3 * units + u, j)
            store(cell, cells, u, j)
            store(load(gates, 2 * units + u, j) * tanh(cell), hidden, u, j)


@inner
def _lstm_backward(
    gates: np.ndarray, before: np.ndarray, cells: np.ndarray, d_hidden: np.ndarray, d_cells: np.ndarray
) -> None:
    units = len(cells)
    for u in range(units):
        for j in range(0, cells.shape[1], LANES):
            forget, admit = load(gates, u, j), load(gates, units + u, j)
            emit, candidate = load(gates, 2 * units + u, j), load(gates, 3 * units + u, j)
            squashed, d_out = tanh(load(cells, u, j)), load(d_hidden, u, j)
            d_new = load(d_cells, u, j) + d_out * emit * (1 - squashed * squashed)
            store(d_new * load(before, u, j) * forget * (1 - forget), gates, u, j)
            store(d_new * candidate * admit * (1 - admit), gates, units + u, j)
            store(d_out * squashed * emit * (1 - emit), gates, 2 * units + u, j)
            store(d_new * admit * (1 - candidate * candidate), gates, 3 * units + u, j)
            store(d_new * forget, d_cells, u, j)


@kernel
def forward(
    shape: Shape,
    on: Switches,
    weights: Packed,
    order: np.ndarray,  # of a view's entries, with those that are seen first
    tape: Tape,
    group: np.ndarray,
    steps: np.ndarray,  # (batch, time, 4): a token, and its place among the outputs or -1
    lengths: np.ndarray,
    outputs: np.ndarray,
    first_output: int,
    noise: np.ndarray,
    filled: np.ndarray,  # the rest is space to work in
    terms: np.ndarray,
    scratch: np.ndarray,
) -> None:
    align_stack()
    heads, labels, size = len(shape.head_tuple), tape.memory.shape[1], len(order)
    first_unit = SHOWN + 2 * heads
    end = first_unit + shape.units
    for b in group:
        for block in range(len(filled)):
            list_all(filled[block])
        for t in range(lengths[b]):
            previous = tape.first_row[b] + (tape.time[b] & shape.row_mask)
            tape.time[b] += 1
            row, phase = tape.first_row[b] + (tape.time[b] & shape.row_mask), steps[b, t, 2] % STALLED
            copy(steps[b, t], tape.steps[row])
            before, between, after = tape.features[previous], tape.interface_input[row], tape.features[row]
            clear(before[:2])
            for k in range(2):
                if steps[b, t, k]:
                    before[k, steps[b, t, k] - 1] = 1
            if phase == QUERY:
                _copy_rows(before[:2], before[2:])

            layer_forward(
                weights.gates_own, weights.gates_shared, before, order, phase, on.max_pooling, tape.gates[row], terms
            )
            _copy_rows(before[:size], between)
            _lstm_forward(tape.gates[row], tape.lstm_cell[previous], tape.lstm_cell[row], between[first_unit:])

            vectors, interface = tape.interface[row], tape.interface[row].reshape(-1)
            layer_forward(
                weights.interface_own, weights.interface_shared, between, order, phase, on.max_pooling, vectors, terms
            )
            copy(terms[weights.interface_own.shape[1] :][: 5 * heads + 3], interface[(heads + 3) * labels :])
            if on.dead_zone:
                for j in range(0, labels, LANES):
                    x = load(vectors, heads + WRITE_VECTOR, j)
                    shrunk = where_less(DEAD_ZONE, x, x - DEAD_ZONE, where_less(x, -DEAD_ZONE, x + DEAD_ZONE, 0))
                    store(shrunk, vectors, heads + WRITE_VECTOR, j)
            place = steps[b, t, 2] // NOISY
            for head in range(heads * on.squashed_keys):
                for j in range(0, labels, LANES):
                    added = load(noise, (place + head // 2 * PAIR_OFFSET + j) % NOISE_PERIOD)
                    key = sigmoid(load(vectors, head, j) + min(place, 1) * added)
                    store(key, after, size + heads + head, j)
                    store(key, vectors, head, j)
            tape.logged[b] = memory_forward(
                interface, tape.sheets[previous], tape.sheets[row], tape.memory[b], tape.links[b], after[size:],
                tape.log[tape.log_start[b] : tape.log_start[b + 1]], tape.logged[b],
                scratch, shape.head_tuple, shape.cells, shape.temperature, not on.strength_by_norm, filled,
            )  # fmt: skip

            _copy_rows(between, after)
            reference = _reference_slot(tape.sheets[row], on)
            for head in range(heads if steps[b, t, 2] % NOISY < STALLED else 0):
                empty = tape.sheets[row, READ + head, reference]
                view_read(after[size + head], empty, on, after[SHOWN + head], after[SHOWN + heads + head])
            if steps[b, t, OUTPUT] >= 0:
                _copy_rows(after[:end], outputs[steps[b, t, OUTPUT] - first_output])
                _copy_rows(tape.lstm_cell[row], outputs[steps[b, t, OUTPUT] - first_output, end:])


@kernel
def backward(
    shape: Shape,
    on: Switches,
    transposed: Packed,  # only its own weights are transposed
    d_weights: Packed,  # added to
    order: np.ndarray,
    tape: Tape,
    group: np.ndarray,
    since: np.ndarray,  # the steps of each sequence that get no gradient
    d_outputs: np.ndarray,
    d: Carried,  # of one sequence; the rest is space to work in, and starts as zeros
    d_vectors: np.ndarray,
    terms: np.ndarray,
    scratch: np.ndarray,
) -> None:
    align_stack()
    heads, labels, size = len(shape.head_tuple), tape.memory.shape[1], len(order)
    first_unit = SHOWN + 2 * heads
    end, d_interface, d_reads = first_unit + shape.units, d_vectors.reshape(-1), d.features[size:]
    for b in group:
        for carried in d.features, d.lstm_cell, d.sheets, d.memory, d.links:
            clear(carried)
        first, last = tape.first_row[b] + since[b], tape.first_row[b] + tape.time[b]
        for row in range(last, first, -1):
            (stalled, phase), vectors = divmod(tape.steps[row, 2] % NOISY, STALLED), tape.interface[row]
            if tape.steps[row, OUTPUT] >= 0:
                _add_rows(d_outputs[tape.steps[row, OUTPUT], :end], d.features)
                _add_rows(d_outputs[tape.steps[row, OUTPUT], end:], d.lstm_cell)
            clear(d_reads)
            reference = _reference_slot(tape.sheets[row], on)
            for head in range(0 if stalled else heads):
                d_linear, d_relative = d.features[SHOWN + head], d.features[SHOWN + heads + head]
                read, empty = tape.features[row, size + head], tape.sheets[row, READ + head, reference]
                d_empty = view_read_backward(read, empty, on, d_linear, d_relative, d_reads[head])
                d.sheets[READ + head, reference] += d_empty
            tape.logged[b] = memory_backward(
                vectors.reshape(-1), d_interface, tape.sheets[row - 1], tape.sheets[row], d.sheets,
                tape.memory[b], d.memory, tape.links[b], d.links, d_reads,
                tape.log[tape.log_start[b] : tape.log_start[b + 1]], tape.logged[b],
                scratch, shape.head_tuple, shape.cells, shape.temperature, not on.strength_by_norm,
            )  # fmt: skip
            if on.dead_zone:
                for j in range(0, labels, LANES):
                    written, d_written = (
                        load(vectors, heads + WRITE_VECTOR, j),
                        load(d_vectors, heads + WRITE_VECTOR, j),
                    )
                    store(where_equal(written, 0, 0, d_written), d_vectors, heads + WRITE_VECTOR, j)
            for head in range(heads * on.squashed_keys):
                for j in range(0, labels, LANES):
                    soft = load(tape.features, row, size + heads + head, j)
                    store(load(d_vectors, head, j) * soft * (1 - soft), d_vectors, head, j)
            clip_norm(d_interface, shape.step_clip)
            _copy_rows(d_vectors, vectors)

            copy(d_interface[(heads + 3) * labels :][: 5 * heads + 3], terms[0, len(transposed.interface_own) :])
            layer_backward(
                transposed.interface_own, transposed.interface_shared, d_weights.interface_shared,
                tape.interface_input[row], order, phase, on.max_pooling, vectors, terms[0], d.interface_input, terms[2],
            )  # fmt: skip
            if stalled:
                _add_rows(d.features[SHOWN:first_unit], d.interface_input[SHOWN:])
            d_hidden = d.features[first_unit:end]
            _add_rows(d.interface_input[first_unit:end], d_hidden)
            _lstm_backward(tape.gates[row], tape.lstm_cell[row - 1], tape.lstm_cell[row], d_hidden, d.lstm_cell)
            clip_norm(tape.gates[row].reshape(-1), shape.step_clip)
            layer_backward(
                transposed.gates_own, transposed.gates_shared, d_weights.gates_shared,
                tape.features[row - 1], order, phase, on.max_pooling, tape.gates[row], terms[1], d.features, terms[2],
            )  # fmt: skip
            _add_rows(d.interface_input[:first_unit], d.features)

        taken = slice(first + 1, last + 1)
        add_own_gradient(tape.features[first:last], order, tape.gates[taken], d_weights.gates_own)
        add_own_gradient(tape.interface_input[taken], order, tape.interface[taken], d_weights.interface_own)
