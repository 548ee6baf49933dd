"""An LSTM with attention (Bahdanau et al. 2015). Each step's context feeds the next, so planning can look around."""

import torch
from torch import Tensor

from dnc_src.models.architecture import Architecture
from dnc_src.tasks.tokens import Tokens

from .encoder_decoder import EncoderDecoder
from .recurrent import State, lstm_cell


class AttentionLSTM(EncoderDecoder):
    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture, 2 * architecture.units, scores=1)
        self.decoder = lstm_cell(architecture.width + architecture.units, architecture)

    def looking_back(self, encoded: Tensor, prompt: Tokens) -> State:
        return self.zeros(len(encoded), encoded.shape[2]), encoded, self.to_keys(encoded), self.barred(prompt.real)

    def step(self, x: Tensor, hidden: Tensor, cell: Tensor, context: Tensor, *looked_at: Tensor) -> State:
        encoded, keys, barred = looked_at
        hidden, cell = self.decoder(torch.cat([x, context], 1), (hidden, cell))
        weights = (self.scores(keys, hidden)[..., 0] + barred).softmax(1)
        return hidden, cell, (weights[:, None] @ encoded)[:, 0], *looked_at

    def features(self, *state: Tensor) -> Tensor:
        return torch.cat([state[0], state[2]], 1)
