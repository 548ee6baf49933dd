"""A DNC with uniform writing (Le et al. 2019): during the description it uses its memory only at equal gaps."""

import numpy as np
import torch
from torch import Tensor, nn

from dnc_src.models.architecture import Architecture
from dnc_src.models.devices import to_device
from dnc_src.models.memory import MemoryState, activate, empty_memory, interface_sizes, memory_step, split_interface
from dnc_src.tasks.tokens import DESCRIBE, Tokens

from .recurrent import Episodes, Recurrent, State, lstm_cell


class UniformWriting(Recurrent):
    """The first call of `advance` must hold the whole description."""

    any_cells = True
    variants: tuple[str, ...] = ("regular",)  # it writes at every step, as the DNC does
    longest_gap = 10**6

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        units, width, heads = architecture.units, architecture.width, architecture.heads
        super().__init__(architecture, units + heads * width)
        self.cell = lstm_cell(width + heads * width, architecture)
        self.to_interface = nn.Linear(units, sum(interface_sizes(heads, width)))
        nn.init.constant_(split_interface(self.to_interface.bias, heads, width).allocation_gate, 2)

    def first_state(self, cells: int) -> State:
        shape = self.architecture
        memory = empty_memory(1, cells, shape.width, shape.heads, self.rows)
        return self.zeros(shape.units), self.zeros(shape.units), *(x[0] for x in memory)

    def schedule(self, tokens: Tokens, cells: int) -> np.ndarray:
        """For each token, 0 if the memory is left alone, and else the steps since it was last used."""
        describing = tokens.real & (tokens.values[..., 2] == DESCRIBE)
        longest = 1 if self.architecture.has("regular") else self.longest_gap
        gap = ((describing.sum(1, keepdims=True) + 1) // (cells + 1)).clip(1, longest)
        return np.where(describing, gap * (describing.cumsum(1) % gap == 0), 1)

    def step(self, x: Tensor, hidden: Tensor, cell: Tensor, *parts: Tensor) -> State:
        """The input's last entry is from `schedule`."""
        x, due, memory = x[:, :-1], x[:, -1].detach() > 0, MemoryState(*parts)
        hidden, cell = self.cell(torch.cat([x, memory.reads.flatten(1)], 1), (hidden, cell))
        if not due.any():
            return hidden, cell, *memory
        raw = split_interface(self.to_interface(hidden), self.architecture.heads, self.architecture.width)
        new = memory_step(memory, activate(raw))
        if due.all():
            return hidden, cell, *new
        return hidden, cell, *(a.where(due.view(-1, *[1] * (a.ndim - 1)), b) for a, b in zip(new, memory, strict=True))

    def features(self, *state: Tensor) -> Tensor:
        return torch.cat([state[0], state[-1].flatten(1)], 1)

    def inputs(self, state: Episodes, tokens: Tokens) -> Tensor:
        cells = state.state[-len(MemoryState._fields)].shape[1]
        return torch.cat([self.embed(tokens), to_device(self.schedule(tokens, cells)[..., None], self.rows)], 2)
