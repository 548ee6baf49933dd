"""The Neural Turing Machine (Graves et al. 2014), with one head that writes and one that reads."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dnc_src.models.architecture import Architecture
from dnc_src.models.memory import content_weights, write

from .recurrent import Recurrent, State, lstm_cell

_SMALLEST_WEIGHT = 1e-12


def address(memory: Tensor, previous: Tensor, raw: Tensor) -> Tensor:
    """Look up, interpolate, shift and sharpen. `raw` is (batch, heads, width + 6)."""
    key, strength, gate, shift, sharpness = raw.split([memory.shape[2], 1, 1, 3, 1], 2)
    by_content = content_weights(memory, key, F.softplus(strength[..., 0]))
    gated = torch.lerp(previous, by_content, gate.sigmoid())
    back, stay, on = shift.softmax(2).chunk(3, 2)
    shifted = back * gated.roll(-1, 2) + stay * gated + on * gated.roll(1, 2)
    return ((1 + F.softplus(sharpness)) * (shifted + _SMALLEST_WEIGHT).log()).softmax(2)


class NTM(Recurrent):
    any_cells = True

    def __init__(self, architecture: Architecture, seed: int = 0, programs: int = 1) -> None:
        units, width = architecture.units, architecture.width
        super().__init__(architecture, units + width)
        self.cell = lstm_cell(2 * width, architecture)
        self.sizes = [2 * width, width + 6, width + 6]  # erase and add, then the addresses to write and to read
        self.to_interface = nn.Linear(units, programs * sum(self.sizes))
        # The heads start sharp, the reader staying put and the writer moving on. Otherwise the memory goes unused.
        starts = torch.tensor([[0, -3, -2, 0, 2, 2], [0, -3, -2, 0, 0, 2]])
        self.to_interface.bias.detach().view(programs, -1)[:, 2 * width :].unflatten(1, (2, -1))[..., width:] = starts

    def first_state(self, cells: int) -> State:
        units, width = self.architecture.units, self.architecture.width
        on_the_first_cell = F.pad(self.zeros(2, 1) + 1, (0, cells - 1))
        return self.zeros(units), self.zeros(width), self.zeros(units), self.zeros(cells, width), on_the_first_cell

    def interface(self, hidden: Tensor) -> Tensor:
        return self.to_interface(hidden)

    def step(self, x: Tensor, hidden: Tensor, read: Tensor, cell: Tensor, memory: Tensor, weights: Tensor) -> State:
        hidden, cell = self.cell(torch.cat([x, read], 1), (hidden, cell))
        erase, add, addresses = self.interface(hidden).split([x.shape[1], x.shape[1], sum(self.sizes[1:])], 1)
        weights = address(memory, weights, addresses.unflatten(1, (2, -1)))
        writing, reading = weights.unbind(1)
        memory = write(memory, writing, erase.sigmoid(), add)
        return hidden, (reading[:, None] @ memory)[:, 0], cell, memory, weights

    def features(self, *state: Tensor) -> Tensor:
        return torch.cat(state[:2], 1)
