"""The DNC as an ordinary torch layer, for sequences of your own."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .errors import InputError, require_count
from .models.architecture import Architecture
from .models.devices import to_device
from .models.dnc import Controller, dnc_features, dnc_step
from .models.fused.carrying import CarryingUnroll
from .models.fused.packing import padded
from .models.memory import empty_memory, interface_sizes, split_interface
from .models.unroll import Recurrence, State, masked_step
from .tasks.tokens import ANSWER, Tokens


class DNC(nn.Module):
    """An LSTM controller on a memory of `cells` by `width`, called like `nn.LSTM(batch_first=True)`.

    In float32 on a CPU it runs the fused kernels, unless `fused` is false. Anywhere else it runs the plain equations.
    """

    def __init__(
        self, input_size: int, output_size: int, units: int = 128, cells: int = 200, width: int = 64, heads: int = 2
    ) -> None:
        super().__init__()
        for name, size in ("input_size", input_size), ("output_size", output_size):
            require_count(name, size, 1, 10**6)
        self.sizes, self.fused = Architecture(1, cells, width, heads, units), True
        features, interface = units + heads * width, sum(interface_sizes(heads, width))
        self.from_input = nn.Linear(input_size, 4 * units + interface)
        self.gates = nn.Parameter(torch.randn(features, 4 * units) * 0.5 / features**0.5)
        self.interface = nn.Parameter(torch.randn(features, interface) * 0.3 / features**0.5)
        self.output = nn.Linear(features, output_size)
        with torch.no_grad():  # start near "write each input to a new cell, and keep it"
            self.from_input.bias.zero_()[:units] = self.sizes.forget_bias
            asked = split_interface(self.from_input.bias[4 * units :], heads, width)
            asked.allocation_gate.fill_(3)
            asked.free_gates.fill_(-3)

    def forward(
        self, inputs: Tensor, state: State | None = None, lengths: Sequence[int] | Tensor | None = None
    ) -> tuple[Tensor, State]:
        """From inputs (batch, time, features): outputs, zero past each length, and each sequence's last state."""
        if inputs.ndim != 3 or inputs.shape[2] != self.from_input.in_features or not inputs.numel():
            expected = f"(batch, time, {self.from_input.in_features}), and not empty"
            raise InputError(f"inputs must have the shape {expected}; got {tuple(inputs.shape)}")
        (batch, time, _), sizes = inputs.shape, self.sizes
        steps = np.full(batch, time) if lengths is None else torch.as_tensor(lengths).cpu().numpy()
        if steps.shape != (batch,) or steps.dtype.kind not in "iu" or steps.min() < 1 or steps.max() > time:
            raise InputError(f"lengths must be {batch} whole numbers from 1 to {time}")
        shapes = (batch, sizes.units), (batch, sizes.cells, sizes.width), (batch, sizes.heads, sizes.width)
        if state and (state.hidden.shape, state.memory.memory.shape, state.memory.reads.shape) != shapes:
            raise InputError(f"the state must come from a layer of this size, with a batch of {batch}")

        tokens = Tokens(np.full((batch, time, 3), ANSWER), steps.astype(np.int64))  # every step gives an output
        real = to_device(np.flatnonzero(tokens.real), inputs)
        shown = inputs.flatten(0, 1).index_select(0, real)
        fused = self.fused and self.gates.device.type == "cpu" and self.gates.dtype == torch.float32
        with torch.autocast("cpu", enabled=False):  # the kernels read float32
            features, state = (self._fused if fused else self._plain)(shown, state, tokens)
        outputs = self.output(features)
        return outputs.new_zeros(batch * time, outputs.shape[1]).index_copy(0, real, outputs).view(
            batch, time, -1
        ), state

    def _fused(self, shown: Tensor, state: State | None, tokens: Tokens) -> tuple[Tensor, State]:
        """The kernels sum three rows of a table for each step: here its input's term, the bias, and zeros."""
        weights = torch.cat([self.from_input.weight.T, self.from_input.bias[None]])
        weights, gates, interface = padded(weights, self.gates, self.interface, self.sizes)
        table = torch.block_diag(shown, shown.new_tensor([[0], [1]])) @ weights
        rows = np.full(tokens.values.shape, (0, len(shown), len(shown) + 1))
        rows[tokens.real, 0] = np.arange(len(shown))
        unroll = CarryingUnroll((table, gates, interface), self.sizes, tokens.lengths, state)
        features = unroll.advance(rows, tokens)
        return features, unroll.last_state(features[tokens.lengths.cumsum() - 1])

    def _plain(self, shown: Tensor, state: State | None, tokens: Tokens) -> tuple[Tensor, State]:
        places = tokens.real.cumsum().reshape(tokens.real.shape) - 1
        terms, features = F.embedding(to_device(places.T, shown), self.from_input(shown)), []
        sizes, hidden = self.sizes, self.gates.new_zeros(len(places), self.sizes.units)
        state = state or State(hidden, hidden, empty_memory(len(places), sizes.cells, sizes.width, sizes.heads, hidden))
        own_row = torch.arange(len(places), device=shown.device)[:, None]
        for term, running in zip(terms, to_device(tokens.real.T, shown), strict=True):
            controller = Controller(term, self.gates, self.interface, sizes, 0.0)
            state = masked_step(Recurrence(dnc_step, dnc_features, controller, 1.0), state, own_row, running)
            features.append(dnc_features(state))
        real = to_device(np.flatnonzero(tokens.real), shown)
        return torch.stack(features, 1).flatten(0, 1).index_select(0, real), state
