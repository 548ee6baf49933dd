"""A record of what the memory does at every step of one episode."""

from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from dnc_src.models.processor import Halting, Processor, Traceable
from dnc_src.tasks.tokens import DESCRIBE, Tokens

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
        self.parts: list[Trace] = []

    def start(self, *arguments: Any, **options: Any) -> Any:
        return self.traced.start(*arguments, **options)

    def advance(self, state: Any, tokens: Tokens) -> Tensor:
        shown = tokens.values[0, : tokens.lengths[0]]
        if not isinstance(self.traced, Traceable):  # nothing to record, and it may want its prompt whole
            self.parts.append(Trace(shown, empty := np.empty((len(shown), 0)), empty, empty[:, None]))
            return self.traced.advance(state, tokens)
        # Keeping each step's own small tensors would fragment the heap: gigabytes over a long plan.
        logits: list[Tensor] = []
        arrays: list[np.ndarray] = []
        for t, token in enumerate(shown):
            output = self.traced.advance(state, Tokens(token[None, None], np.ones(1, np.int64)))
            logits += [output] if len(output) or not t else []
            weightings = [x[0].cpu().numpy() for x in self.traced.weightings(state)]
            arrays = arrays or [np.empty((len(shown), *x.shape), np.float32) for x in weightings]
            for array, x in zip(arrays, weightings, strict=True):
                array[t] = x
        self.parts.append(Trace(shown, *arrays))
        return torch.cat(logits)

    def halting(self, state: Any) -> Tensor:
        return cast(Halting, self.traced).halting(state)

    def trace(self) -> Trace:
        return Trace(*map(np.concatenate, zip(*self.parts, strict=True)))
