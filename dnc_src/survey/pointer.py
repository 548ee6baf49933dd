"""The Pointer Network (Vinyals et al. 2015). Each half of the output points at a label in the input, or at the end."""

import numpy as np
import torch
from torch import Tensor, nn

from dnc_src.models.architecture import Architecture
from dnc_src.models.devices import to_device
from dnc_src.tasks.tokens import BLANK, END, Tokens

from .encoder_decoder import EncoderDecoder
from .recurrent import State, lstm_cell

_SMALLEST_CHANCE = 1e-20  # of a label that was never shown


class PointerNetwork(EncoderDecoder):
    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture, features=0, scores=4)  # two halves, and a token's two labels
        self.decoder = lstm_cell(architecture.width, architecture)
        self.end_key = nn.Parameter(torch.randn(architecture.units))

    def looking_back(self, encoded: Tensor, prompt: Tokens) -> State:
        keys = torch.cat([self.end_key.expand(len(encoded), 1, -1), self.to_keys(encoded)], 1)
        labels, first = prompt.values[..., :2], ((0, 0), (1, 0), (0, 0))
        allowed = np.pad((labels != BLANK) & prompt.real[..., None], first, constant_values=True)
        return keys, to_device(np.pad(labels, first, constant_values=END), keys), self.barred(allowed)

    def completed(self, tokens: Tokens, prompt: Tokens) -> Tokens:
        """With the numbers of the token that was pointed at, such as its coordinates."""
        if prompt.numbers is None:
            return tokens
        same = (tokens.values[:, :, None, :2] == prompt.values[:, None, :, :2]).all(3)
        return tokens._replace(numbers=same.astype(np.float32) @ prompt.numbers)

    def step(self, x: Tensor, hidden: Tensor, cell: Tensor, *looked_at: Tensor) -> State:
        return *self.decoder(x, (hidden, cell)), *looked_at

    def logits(self, *state: Tensor) -> Tensor:
        hidden, _, keys, labels, barred = state
        scores = self.scores(keys, hidden).unflatten(2, (2, 2)).transpose(1, 2) + barred[:, None]
        pointers = scores.flatten(2).softmax(2)  # (batch, halves, labels shown)
        chances = self.zeros(len(keys), 2, self.classes).scatter_add(
            2, labels.flatten(1)[:, None].expand(-1, 2, -1), pointers
        )
        return (chances + _SMALLEST_CHANCE).log()
