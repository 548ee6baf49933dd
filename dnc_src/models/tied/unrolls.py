"""A per-label controller's two unrolls. Beyond `Unroll`, they show their features and memory, and cut gradients."""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from dnc_src.models.fused.buffers import borrow, borrow_zeros, round_up
from dnc_src.models.fused.driver import Driver
from dnc_src.models.fused.slots import SPLIT_OFF
from dnc_src.models.fused.sparsity import room_for_filled
from dnc_src.models.fused.tape import Carried, Shape, empty_tape
from dnc_src.models.memory import empty_memory
from dnc_src.models.unroll import PlainUnroll, Recurrence, State

from . import kernels
from .layer_kernels import BLOCK
from .step import LABEL_BLOCK, NOISE, SHOWN, Layer, Weights, per_label_features, per_label_step

_NOISE = np.resize(NOISE, len(NOISE) + LABEL_BLOCK)  # a vector may run past the end


def first_state(weights: Weights, batch: int, cells: int) -> State:
    like, labels = weights.gates.own, weights.labels
    views, lstm_cell = (like.new_zeros(batch, size, labels) for size in (like.shape[-2], like.shape[-1] // 4))
    return State(views, lstm_cell, empty_memory(batch, cells, labels, weights.heads, like, weights.links))


class Plain(PlainUnroll):
    def __init__(self, weights: Weights, batch: int, cells: int, temperature: float, compiled: bool) -> None:
        state = first_state(weights, batch, cells)
        super().__init__(Recurrence(per_label_step, per_label_features, weights, temperature), state, compiled)

    def latest(self) -> Tensor:
        return per_label_features(self.state)

    def contents(self) -> Tensor:
        return self.state.memory.memory

    def detach(self) -> None:
        self.state = self.state.detach()


def _packed(layer: Layer, seen: Tensor) -> tuple[Tensor, Tensor]:
    """The rows that are seen and the outputs in whole blocks, and the shared columns in whole vectors."""
    (size, outputs), scalars = layer.own.shape, layer.shared.shape[1] - layer.own.shape[1]
    more_rows, more_outputs = -len(seen) % BLOCK, -outputs % BLOCK
    per_label, own_scalars = layer.shared.split([outputs, scalars], 1)
    shared = torch.cat([F.pad(per_label, (0, more_outputs)), own_scalars], 1)
    shared = torch.cat([F.pad(shared[seen], (0, 0, 0, more_rows)), shared[size:]])
    return F.pad(layer.own[seen], (0, more_outputs, 0, more_rows)), F.pad(shared, (0, -shared.shape[1] % 16))


def _arrays(*tensors: Tensor) -> kernels.Packed:
    return kernels.Packed(*(tensor.detach().contiguous().numpy() for tensor in tensors))


class Fused(Driver):
    def __init__(self, weights: Weights, batch: int, cells: int, temperature: float, steps: np.ndarray | None) -> None:
        size, labels = round_up(len(weights.gains), BLOCK), weights.labels
        seen = weights.gains[:, 0].nonzero()[:, 0]
        self.order = np.append(seen.numpy(), np.delete(np.arange(size), seen.numpy()))
        packed = *_packed(weights.gates, seen), *_packed(weights.interface, seen)
        super().__init__(packed, batch, steps)
        self.weights, self.switches, self.since = _arrays(*packed), weights.switches, np.zeros(batch, np.int64)
        heads, units = weights.heads, weights.gates.own.shape[1] // 4
        self.shape = Shape((0,) * heads, units, cells, float(temperature), self.row_mask, weights.step_clip)
        interface = round_up(heads + 3 + round_up(5 * heads + 3, labels) // labels, BLOCK)  # with rows for the scalars
        entries = packed[0].shape[1], interface, units, size + 2 * heads, size
        self.tape = empty_tape(self.shape, [(count, labels) for count in entries], labels, weights.links, self.capacity)
        if weights.switches.last_cell_as_reference:  # what it holds depends on the order of nearly equal usages
            self.tape.sheets[self.tape.first_row, SPLIT_OFF] = cells - 1
        self.output_shape = SHOWN + 2 * heads + 2 * units, labels
        self.most_terms = max(size, packed[1].shape[1], packed[3].shape[1])
        self.tie_to_autograd(packed)

    def forward(
        self, groups: list[np.ndarray], steps: np.ndarray, lengths: np.ndarray, outputs: np.ndarray, first_output: int
    ) -> None:
        space = room_for_filled(*self.tape.memory.shape[1:]), *borrow((self.most_terms,), self.scratch_shape())
        kernels.forward(
            self.shape, self.switches, self.weights, self.order, self.tape, np.concatenate(groups), steps, lengths,
            outputs, first_output, _NOISE, *space,
        )  # fmt: skip

    def backward(self, d_outputs: np.ndarray) -> Callable[[list[np.ndarray]], kernels.Packed]:
        weights, tape = self.weights, self.tape
        transposed = weights._replace(
            gates_own=weights.gates_own.T.copy(), interface_own=weights.interface_own.T.copy()
        )

        def work(groups: list[np.ndarray]) -> kernels.Packed:
            d_weights = kernels.Packed(*map(np.zeros_like, weights))
            carried = Carried(*borrow(*(getattr(tape, name).shape[1:] for name in Carried._fields)))
            space = borrow_zeros(tape.interface.shape[1:], (3, self.most_terms), self.scratch_shape())
            sequences = np.concatenate(groups), self.since
            kernels.backward(
                self.shape,
                self.switches,
                transposed,
                d_weights,
                self.order,
                tape,
                *sequences,
                d_outputs,
                carried,
                *space,
            )
            return d_weights

        return work

    def latest(self) -> Tensor:
        views = self.tape.features[self.latest_rows, : self.output_shape[0] - self.shape.units]
        return torch.from_numpy(np.concatenate([views, self.tape.lstm_cell[self.latest_rows]], 1))

    def contents(self) -> Tensor:
        return self.by_cell(torch.from_numpy(self.tape.memory), 2).mT.contiguous()

    def detach(self) -> None:
        self.since[:] = self.tape.time
