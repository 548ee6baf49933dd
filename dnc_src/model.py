"""The DNC: its weights, their start values, and the layers around the recurrent part."""

import os

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .errors import InputError
from .fused.unroll import FusedUnroll
from .interface import interface_sizes, split_interface
from .memory import empty_memory
from .processor import Architecture, Processor, check_memory_settings
from .tokens import PHASES, Tokens
from .unroll import Controller, PlainUnroll, Recurrence, State, Unroll, dnc_features, dnc_step, to_device

BACKENDS = "fused", "plain", "compiled"


class MemoryNetwork(Processor):
    """A controller on the DNC's memory. Its state is an `Unroll`, in plain torch or fused."""

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture)
        self.backend = os.environ.get("DNC_BACKEND")  # None: fused on a CPU, plain elsewhere

    def choose_backend(self, weights: Tensor) -> str:
        can_fuse = weights.device.type == "cpu" and weights.dtype == torch.float32
        backend = self.backend or ("fused" if can_fuse else "plain")
        if backend not in BACKENDS or (backend == "fused" and not can_fuse):
            raise InputError(f"the backend must be plain, compiled or (float32 on a CPU) fused, not {backend!r}")
        return backend

    def check_tokens(self, tokens: Tokens) -> None:
        classes = self.architecture.labels + 1
        if tokens.numbers is not None:
            raise InputError("this task shows numbers, and this processor reads only labels; try 'dnc_with_numbers'")
        if tokens.values.size and not (tokens.values.min() >= 0 and (tokens.values < [classes, classes, 4]).all()):
            raise InputError(f"a token is two labels from 0 to {classes - 1} and a phase from 0 to 3")

    def fork(self, state: Unroll) -> Unroll:
        return state.fork()

    def weightings(self, state: Unroll) -> tuple[Tensor, Tensor, Tensor]:
        return state.weightings()


class DNC(MemoryNetwork):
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

    def input_table(self) -> Tensor:
        """A token's terms in the gates and the interface are the sum of its three `rows_of`."""
        from_labels = self._label_rows(torch.cat([self.labels_to_gates, self.labels_to_interface], 1))
        return torch.cat([from_labels, torch.cat([self.gates_bias, self.interface_bias], 1)])

    def rows_of(self, tokens: Tokens) -> np.ndarray:
        return tokens.values + (self.architecture.labels + 1) * np.arange(3)

    def start(
        self, batch: int, steps: np.ndarray | None = None, cells: int | None = None, temperature: float = 1.0
    ) -> Unroll:
        return self.begin(self.input_table(), batch, steps, cells, temperature)

    def begin(
        self, inputs: Tensor, batch: int, steps: np.ndarray | None, cells: int | None, temperature: float
    ) -> Unroll:
        shape = self.architecture
        cells = shape.cells if cells is None else cells
        check_memory_settings(cells, temperature)
        matrices = inputs, self.features_to_gates, self.features_to_interface
        weights = Controller(*matrices, shape.units, shape.heads, shape.width, self.step_clip)
        if (backend := self.choose_backend(inputs)) == "fused":
            return FusedUnroll(weights, batch, cells, temperature, steps)
        hidden, lstm_cell = (inputs.new_zeros(batch, shape.units) for _ in range(2))
        state = State(hidden, lstm_cell, empty_memory(batch, cells, shape.width, shape.heads, hidden))
        return PlainUnroll(Recurrence(dnc_step, dnc_features, weights, temperature), state, backend == "compiled")

    def advance(self, state: Unroll, tokens: Tokens) -> Tensor:
        self.check_tokens(tokens)
        return self.logits(state, self.rows_of(tokens), tokens)

    def logits(self, state: Unroll, rows: np.ndarray, tokens: Tokens) -> Tensor:
        features = state.advance(rows, tokens)
        shown = to_device(rows[tokens.answering][:, :2], features)
        output = features @ self.features_to_output + F.embedding(shown, self._label_rows(self.labels_to_output)).sum(1)
        return output.unflatten(1, (2, self.architecture.labels + 1)) * (self.architecture.labels**0.5 / 4)
