"""The DNC with dense weights: an LSTM controller on the memory of memory.py.

Its features are the LSTM's output and the vectors that it read. One step is

    hidden    = LSTM(token, previous features)
    interface = linear(token, hidden, previous reads)
    memory    = memory_step(memory, interface)
    output    = linear(token, features)
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dnc_src.tasks.tokens import PHASES, Tokens

from .architecture import Architecture
from .backends import MemoryNetwork
from .devices import to_device
from .fused.packing import padded
from .fused.unroll import FusedUnroll
from .memory import activate, empty_memory, interface_sizes, memory_step, split_interface
from .unroll import PlainUnroll, Recurrence, State, Unroll, clip_gradient


class Controller(NamedTuple):
    """The weights of the recurrent part."""

    inputs: Tensor  # (input rows, 4 * units + interface): a token's term is the sum of three rows
    gates: Tensor  # (features, 4 * units)
    interface: Tensor  # (features, interface)
    shape: Architecture
    step_clip: float  # see `clip_gradient`

    def with_matrices(self, new: Callable[[Tensor], Tensor]) -> Self:
        return self._replace(inputs=new(self.inputs), gates=new(self.gates), interface=new(self.interface))


def dnc_step(weights: Controller, state: State, rows: Tensor, temperature: float) -> State:
    shape, from_input = weights.shape, F.embedding(rows, weights.inputs).sum(1)
    reads = state.memory.reads.flatten(1)  # the previous step's

    gates = from_input[:, : 4 * shape.units] + torch.cat([state.hidden, reads], 1) @ weights.gates
    forget, admit, emit, candidate = clip_gradient(gates, weights.step_clip).chunk(4, 1)
    lstm_cell = forget.sigmoid() * state.lstm_cell + admit.sigmoid() * candidate.tanh()
    hidden = emit.sigmoid() * lstm_cell.tanh()

    raw = from_input[:, 4 * shape.units :] + torch.cat([hidden, reads], 1) @ weights.interface
    ask = activate(split_interface(clip_gradient(raw, weights.step_clip), shape.heads, shape.width))
    return State(hidden, lstm_cell, memory_step(state.memory, ask, temperature))


def dnc_features(state: State) -> Tensor:
    return torch.cat([state.hidden, state.memory.reads.flatten(1)], 1)


class DNC(MemoryNetwork):
    step = staticmethod(dnc_step)

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture)
        labels, width, heads, units = architecture.labels, architecture.width, architecture.heads, architecture.units
        features, interface = units + heads * width, sum(interface_sizes(heads, width))
        generator = torch.Generator().manual_seed(seed)

        def matrix(inputs: int, outputs: int, gain: float) -> nn.Parameter:
            return nn.Parameter(torch.randn(inputs, outputs, generator=generator) * gain / inputs**0.5)

        self.labels_to_gates = matrix(2 * labels, 4 * units, 0.5)
        self.labels_to_interface = matrix(2 * labels, interface, 0.3)
        self.labels_to_output = matrix(2 * labels, 2 * (labels + 1), 0.0)
        self.features_to_gates = matrix(features, 4 * units, 0.5)
        self.features_to_interface = matrix(features, interface, 0.3)
        self.features_to_output = matrix(features, 2 * (labels + 1), 1.0)
        self.gates_bias = nn.Parameter(torch.zeros(len(PHASES), 4 * units))
        self.interface_bias = nn.Parameter(torch.zeros(len(PHASES), interface))
        self.start_by_storing_edges()

    @torch.no_grad()
    def start_by_storing_edges(self) -> None:
        """Start near 'write each edge to a new cell, read by content'. From neutral values training stalls."""
        shape = self.architecture
        self.gates_bias[:, : shape.units] = shape.forget_bias
        bias = split_interface(self.interface_bias, shape.heads, shape.width)
        bias.allocation_gate.fill_(4)
        bias.free_gates.fill_(-5)
        bias.write_gate[:, 0] = torch.tensor([3, 0, shape.write_bias, shape.write_bias])
        bias.read_modes[..., 1] = 3
        from_labels = split_interface(self.labels_to_interface, shape.heads, shape.width)
        from_labels.write_vector.add_(0.7 * torch.eye(shape.labels, shape.width).repeat(2, 1))

    def _label_rows(self, weights: Tensor) -> Tensor:
        """The product with each one-hot label, scaled to unit variance. The blank's rows are zero."""
        return F.pad(weights.unflatten(0, (2, -1)), (0, 0, 1, 0)).flatten(0, 1) * self.architecture.labels**0.5

    def controller(self) -> Controller:
        from_labels = self._label_rows(torch.cat([self.labels_to_gates, self.labels_to_interface], 1))
        inputs = torch.cat([from_labels, torch.cat([self.gates_bias, self.interface_bias], 1)])
        return Controller(inputs, self.features_to_gates, self.features_to_interface, self.architecture, self.step_clip)

    def rows_of(self, tokens: Tokens) -> np.ndarray:
        """Each token's rows of `Controller.inputs`: for its first label, its second label and its phase."""
        return tokens.values + (self.architecture.labels + 1) * np.arange(3)

    def plain(self, weights: Controller, batch: int, cells: int, temperature: float, compiled: bool) -> Unroll:
        shape = self.architecture
        hidden, lstm_cell = (weights.gates.new_zeros(batch, shape.units) for _ in range(2))
        state = State(hidden, lstm_cell, empty_memory(batch, cells, shape.width, shape.heads, hidden))
        return PlainUnroll(Recurrence(dnc_step, dnc_features, weights, temperature), state, compiled)

    def fused(
        self, weights: Controller, batch: int, cells: int, temperature: float, steps: np.ndarray | None
    ) -> Unroll:
        return FusedUnroll(padded(*weights[:4]), weights.shape, weights.step_clip, batch, cells, temperature, steps)

    def advance(self, state: Unroll, tokens: Tokens) -> Tensor:
        self.check_tokens(tokens)
        return self.logits(state, self.rows_of(tokens), tokens)

    def logits(self, state: Unroll, rows: np.ndarray, tokens: Tokens) -> Tensor:
        features = state.advance(rows, tokens)
        shown = to_device(rows[tokens.answering][:, :2], features)
        output = features @ self.features_to_output + F.embedding(shown, self._label_rows(self.labels_to_output)).sum(1)
        return output.unflatten(1, (2, self.architecture.labels + 1)) * (self.architecture.labels**0.5 / 4)
