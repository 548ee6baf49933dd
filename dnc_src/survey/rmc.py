"""The Relational Memory Core (Santoro et al. 2018): a few slots that attend to each other and to the input."""

import torch
from torch import Tensor, nn

from dnc_src.errors import InputError
from dnc_src.models.architecture import Architecture

from .recurrent import Recurrent, State


class RMC(Recurrent):
    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        width, units = architecture.width, architecture.units
        if width % architecture.heads:
            raise InputError("the RMC's width must be a multiple of its heads")
        super().__init__(architecture, architecture.cells * width)
        self.to_queries, self.to_keys_and_values = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.mlp = nn.Sequential(nn.Linear(width, units), nn.ReLU(), nn.Linear(units, width))
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.input_to_gates, self.memory_to_gates = nn.Linear(width, 2 * width), nn.Linear(width, 2 * width, bias=False)
        nn.init.constant_(self.input_to_gates.bias[:width], architecture.forget_bias)

    def first_state(self, cells: int) -> State:
        return (torch.eye(cells, self.architecture.width).to(self.rows),)

    def attend(self, memory: Tensor, x: Tensor) -> Tensor:
        rows = self.to_keys_and_values(torch.cat([memory, x[:, None]], 1))
        queries, keys, values = (
            each.unflatten(2, (self.architecture.heads, -1)).transpose(1, 2)
            for each in (self.to_queries(memory), *rows.chunk(2, 2))
        )
        weights = (keys @ queries.mT * keys.shape[3] ** -0.5).softmax(2)  # torch's softmax is slow on a short last axis
        return (weights.mT @ values).transpose(1, 2).flatten(2)

    def step(self, x: Tensor, memory: Tensor) -> State:
        attended = self.first_norm(memory + self.attend(memory, x))
        candidate = self.second_norm(attended + self.mlp(attended))
        forget, admit = (self.input_to_gates(x)[:, None] + self.memory_to_gates(memory.tanh())).sigmoid().chunk(2, 2)
        return (forget * memory + admit * candidate.tanh(),)
