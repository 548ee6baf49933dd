"""Models with one LSTM for the description and query, and another that plans and answers while looking back."""

from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from dnc_src.models.architecture import Architecture
from dnc_src.models.devices import to_device
from dnc_src.tasks.tokens import QUERY, Tokens

from .recurrent import Episodes, Recurrent, State, lstm_cell, unroll


class EncoderDecoder(Recurrent):
    """The first call of `advance` must hold the whole description and query."""

    def __init__(self, architecture: Architecture, features: int, scores: int) -> None:
        super().__init__(architecture, features)
        units, width = architecture.units, architecture.width
        self.encoder = lstm_cell(width, architecture)
        self.to_keys, self.to_query = nn.Linear(units, units, bias=False), nn.Linear(units, units)
        self.to_scores = nn.Linear(units, scores, bias=False)

    def first_state(self, cells: int) -> State:
        return self.zeros(self.architecture.units), self.zeros(self.architecture.units)

    def scores(self, keys: Tensor, hidden: Tensor) -> Tensor:
        """Bahdanau's v^T tanh(W1 e + W2 d), as (batch, positions, scores)."""
        return self.to_scores((keys + self.to_query(hidden)[:, None]).tanh())

    @abstractmethod
    def looking_back(self, encoded: Tensor, prompt: Tokens) -> State:
        """The rest of the decoder's state, from the encoder's outputs (batch, positions, units)."""

    def advance(self, state: Episodes, tokens: Tokens) -> Tensor:
        if state.prompt is None:
            shown = (tokens.real & (tokens.values[..., 2] <= QUERY)).sum(1)
            numbers = None if tokens.numbers is None else tokens.numbers[:, : shown.max()]
            state.prompt = prompt = Tokens(tokens.values[:, : shown.max()], shown, numbers)
            last, rows = unroll(
                lambda x, *both: self.encoder(x, both),
                lambda h, _: h,
                state.state,
                self.embed(prompt),
                shown,
                prompt.real,
            )
            encoded = self.zeros(prompt.real.size, rows.shape[1])
            encoded = encoded.index_copy(0, to_device(np.flatnonzero(prompt.real), rows), rows)
            state.state = *last, *self.looking_back(encoded.unflatten(0, prompt.real.shape), prompt)
            later = (shown[:, None] + np.arange((tokens.lengths - shown).max())).clip(max=tokens.values.shape[1] - 1)
            tokens = Tokens(np.take_along_axis(tokens.values, later[..., None], 1), tokens.lengths - shown)
        if not tokens.lengths.any():
            return self.zeros(0, 2, self.classes)
        return super().advance(state, self.completed(tokens, state.prompt))

    def completed(self, tokens: Tokens, prompt: Tokens) -> Tokens:
        """What the decoder is shown."""
        return tokens

    def barred(self, allowed: np.ndarray) -> Tensor:
        """To add to scores before a softmax."""
        return torch.where(to_device(allowed, self.rows), 0.0, -torch.inf).to(self.rows)
