"""The Recurrent Entity Network (Henaff et al. 2017): slots with learned keys, each gated by its match to the input."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dnc_src.models.architecture import Architecture

from .recurrent import Recurrent, State


class EntNet(Recurrent):
    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        width = architecture.width
        super().__init__(architecture, width)
        self.keys = nn.Parameter(torch.randn(architecture.cells, width) / width**0.5)
        self.from_slot, self.from_key, self.from_input, self.from_read = (
            nn.Linear(width, width, bias=False) for _ in range(4)
        )
        self.activation, self.output_activation = nn.PReLU(), nn.PReLU()

    def first_state(self, cells: int) -> State:
        return self.keys, self.zeros(self.architecture.width)

    def step(self, x: Tensor, slots: Tensor, _: Tensor) -> State:
        gates = ((slots + self.keys) * x[:, None]).sum(2, keepdim=True).sigmoid()
        candidates = self.activation(self.from_slot(slots) + self.from_key(self.keys) + self.from_input(x)[:, None])
        return F.normalize(slots + gates * candidates, dim=2), x

    def features(self, *state: Tensor) -> Tensor:
        """The latest input serves as the question."""
        slots, question = state
        read = ((slots * question[:, None]).sum(2, keepdim=True).softmax(1) * slots).sum(1)
        return self.output_activation(question + self.from_read(read) * slots.shape[2] ** 0.5)
