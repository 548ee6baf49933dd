"""A record of what the memory does at every step of one episode."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .processor import Processor
from .tokens import DESCRIBE, Tokens

_STORED = 0.1  # the least write weight that counts as storing an edge


class Trace(NamedTuple):
    tokens: np.ndarray  # (steps, 3): two labels and the phase
    usage: np.ndarray  # (steps, cells)
    write_weights: np.ndarray  # (steps, cells)
    read_weights: np.ndarray  # (steps, heads, cells)

    def per_edge(self, weights: np.ndarray) -> np.ndarray:
        """From weights per cell to weights per edge shown. A cell belongs to the edge that wrote to it most."""
        writes = self.write_weights[self.tokens[:, 2] == DESCRIBE]  # (edges, cells)
        owns = (writes.argmax(0) == np.arange(len(writes))[:, None]) & (writes >= _STORED)
        return weights @ owns.T


class Tracer(Processor):
    """Runs one episode through another processor, a step at a time."""

    def __init__(self, traced: Processor) -> None:
        super().__init__(replace(traced.architecture, variant=""))
        self.traced = traced
        self.steps: list[tuple[np.ndarray, ...]] = []

    def start(self, *arguments: Any, **options: Any) -> Any:
        return self.traced.start(*arguments, **options)

    def advance(self, state: Any, tokens: Tokens) -> Tensor:
        if type(self.traced).weightings is Processor.weightings:  # nothing to record, and it may want its prompt whole
            nothing = [x[0].numpy() for x in self.weightings(state)]
            self.steps += [(token, *nothing) for token in tokens.values[0, : tokens.lengths[0]]]
            return self.traced.advance(state, tokens)
        logits = []
        for t in range(tokens.lengths[0]):
            logits.append(self.traced.advance(state, Tokens(tokens.values[:, [t]], np.ones(1, np.int64))))
            self.steps.append((tokens.values[0, t], *(x[0].cpu().numpy() for x in self.traced.weightings(state))))
        return torch.cat(logits)

    def halting(self, state: Any) -> Tensor:
        return self.traced.halting(state)

    def trace(self) -> Trace:
        return Trace(*map(np.stack, zip(*self.steps, strict=True)))
