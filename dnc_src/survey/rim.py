"""Recurrent Independent Mechanisms (Goyal et al. 2021): `cells` small LSTMs, of which `heads` run at each step."""

import torch
from torch import Tensor, nn

from dnc_src.errors import InputError
from dnc_src.models.architecture import Architecture

from .recurrent import Recurrent, State

_KEY = 16


class EachModule(nn.Module):
    """A linear layer for each module, on (modules, batch, inputs). One matrix holds all, as the optimiser expects."""

    def __init__(self, modules: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(modules * inputs, outputs) / (3 * inputs) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(modules, 1, outputs))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x, self.weight.unflatten(0, (len(x), -1)))


class RIM(Recurrent):
    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        modules, units, width = architecture.cells, architecture.units, architecture.width
        if architecture.heads > modules:
            raise InputError("a RIM's heads, its active modules, cannot outnumber its cells")
        super().__init__(architecture, modules * units)
        self.to_key_and_value = nn.Linear(width, _KEY + width, bias=False)
        self.to_query, self.to_gates = EachModule(modules, units, _KEY), EachModule(modules, width + units, 4 * units)
        self.to_message = EachModule(modules, units, 2 * _KEY + units)
        nn.init.constant_(self.to_gates.bias[..., :units], architecture.forget_bias)

    def first_state(self, cells: int) -> State:
        return self.zeros(cells, self.architecture.units), self.zeros(cells, self.architecture.units)

    def step(self, x: Tensor, *state: Tensor) -> State:
        hidden, cell = (each.transpose(0, 1) for each in state)  # (modules, batch, units)
        key, value = self.to_key_and_value(x).split([_KEY, x.shape[1]], 1)
        match = (self.to_query(hidden) * key).sum(2, keepdim=True) / _KEY**0.5
        active = torch.zeros_like(match).scatter(
            0, match.argsort(dim=0, descending=True, stable=True)[: self.architecture.heads], 1
        )
        attended = match.sigmoid() * value  # a softmax over the input and a row of zeros

        gates, candidate = self.to_gates(torch.cat([attended, hidden], 2)).tensor_split([3 * hidden.shape[2]], 2)
        forget, admit, emit = gates.sigmoid().chunk(3, 2)
        new_cell = forget * cell + admit * candidate.tanh()
        new = torch.lerp(hidden, emit * new_cell.tanh(), active)

        queries, keys, values = self.to_message(new).transpose(0, 1).tensor_split([_KEY, 2 * _KEY], 2)
        heard = (keys @ queries.mT / _KEY**0.5).softmax(1).mT @ values
        return new.transpose(0, 1) + active.transpose(0, 1) * heard, torch.lerp(cell, new_cell, active).transpose(0, 1)
