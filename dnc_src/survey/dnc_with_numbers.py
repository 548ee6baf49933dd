"""The paper's DNC, which also takes the numbers that come with a token."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from dnc_src.models.architecture import Architecture
from dnc_src.models.devices import to_device
from dnc_src.models.dnc import DNC, Controller
from dnc_src.models.unroll import Unroll
from dnc_src.tasks.tokens import DESCRIBE, NUMBERS, PHASES, Tokens


@dataclass
class Waiting:
    """The kernels look a token's terms up in a table, so the unroll starts only once the numbers are known."""

    begin: Callable[[Controller], Unroll]
    unroll: Unroll | None = None


class DNCWithNumbers(DNC):
    """The first call of `advance` must hold all the numbers."""

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture, seed)
        self.from_numbers = nn.Parameter(
            torch.randn(NUMBERS, self.gates_bias.shape[1] + self.interface_bias.shape[1]) * 0.3
        )

    def start(
        self, batch: int, steps: np.ndarray | None = None, cells: int | None = None, temperature: float = 1.0
    ) -> Waiting:
        return Waiting(partial(self.begin, batch=batch, steps=steps, cells=cells, temperature=temperature))

    def advance(self, state: Waiting, tokens: Tokens) -> Tensor:  # type: ignore[override]
        self.check_tokens(tokens._replace(numbers=None))
        rows = self.rows_of(tokens)
        if state.unroll is None:
            weights = self.controller()
            table = weights.inputs
            if tokens.numbers is not None:  # each token with numbers gets a row of its own in place of its phase's
                shown = tokens.real & (tokens.values[..., 2] == DESCRIBE)
                rows[shown, 2] = len(table) + np.arange(shown.sum())
                numbers = 2 * to_device(tokens.numbers[shown], table).to(table)
                table = torch.cat([table, torch.addmm(table[DESCRIBE - len(PHASES)], numbers, self.from_numbers)])
            state.unroll = state.begin(weights._replace(inputs=table))
        return self.logits(state.unroll, rows, tokens)

    def fork(self, state: Waiting) -> Waiting:
        return replace(state, unroll=state.unroll and state.unroll.fork())

    def weightings(self, state: Waiting) -> tuple[Tensor, Tensor, Tensor]:
        assert state.unroll is not None
        return state.unroll.weightings()
