"""The two-memory model STM (Le et al. 2020): items in one matrix, and their relations in a matrix for each head."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dnc_src.models.architecture import Architecture

from .recurrent import Recurrent, State


def outer_product_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """For each query q, the sum over j of tanh(q * k_j) times v_j transposed. Inputs are (batch, heads, width)."""
    scores = (queries[:, None] * keys[:, :, None]).tanh()  # (batch, keys, queries, width)
    return (scores.flatten(2).mT @ values).unflatten(1, queries.shape[1:])


class STM(Recurrent):
    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        width, heads, units = architecture.width, architecture.heads, architecture.units
        super().__init__(architecture, 2 * units)
        self.from_input = nn.Linear(width, 4 * width + heads)  # an item, a key, two gates' terms, a choice of head
        nn.init.constant_(self.from_input.bias[2 * width : 3 * width], architecture.forget_bias)
        self.items_to_gates, self.to_attention = nn.Linear(width, 2 * width, bias=False), nn.Linear(width, 3 * heads)
        self.transfer = nn.Linear(heads * width, width, bias=False)
        self.kept, self.recalled, self.transferred = (nn.Parameter(torch.zeros(())) for _ in range(3))
        self.first_items = nn.Parameter(torch.randn(1, width, width) / width)
        self.summarise = nn.Linear(width * width, units)
        self.mlp = nn.Sequential(nn.Linear(heads * units, 2 * units), nn.ReLU())

    def first_state(self, cells: int) -> State:
        return self.zeros(self.architecture.heads, *self.first_items.shape[1:]), self.first_items[0]

    def step(self, x: Tensor, relations: Tensor, items: Tensor) -> State:
        width, heads = x.shape[1], self.architecture.heads
        item, key, gate_terms, choice = self.from_input(x).split([width, width, 2 * width, heads], 1)
        forget, admit = (gate_terms[:, None] + self.items_to_gates(items.tanh())).sigmoid().chunk(2, 2)
        items = forget * items + admit * (item[:, :, None] * item[:, None]).tanh()

        read = (choice.softmax(1)[:, :, None] * key[:, None]).flatten(1)[:, None] @ relations.flatten(1, 2)
        projected = self.to_attention(items + self.recalled * read.mT * key[:, None])
        new = outer_product_attention(*F.layer_norm(projected, projected.shape[1:]).mT.contiguous().chunk(3, 1))
        return torch.addcmul(new, self.kept, relations), items + self.transferred * self.transfer(new.flatten(1, 2).mT)

    def features(self, *state: Tensor) -> Tensor:
        return self.mlp(self.summarise(state[0].flatten(2)).flatten(1))
