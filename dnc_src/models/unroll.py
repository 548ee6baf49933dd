"""Runs a step in plain torch over a batch of sequences, on any device."""

import copy
import functools
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from dnc_src.tasks.tokens import Tokens

from .devices import to_device
from .memory import MemoryState

# Autograd keeps several link matrices a step. Longer sequences than this are recomputed a segment at a time.
_LONG, _SEGMENT = 256, 64
_MOST_VERSIONS = 128  # of the compiled step; further ones run uncompiled


class Unroll(Protocol):
    """The state of a batch of episodes."""

    def advance(self, rows: np.ndarray, tokens: Tokens) -> Tensor:
        """Run `tokens`, given also as their `rows` of the input table. Return the features of answer steps."""

    def fork(self) -> Self:
        """An independent copy, for evaluation."""

    def weightings(self) -> tuple[Tensor, Tensor, Tensor]:
        """The latest usage, write weights (batch, cells) and read weights (batch, heads, cells)."""


class State(NamedTuple):
    hidden: Tensor  # (batch, units)
    lstm_cell: Tensor  # (batch, units)
    memory: MemoryState

    def detach(self) -> State:
        """The same values, from which no gradient goes further back."""
        return State(self.hidden.detach(), self.lstm_cell.detach(), MemoryState(*(x.detach() for x in self.memory)))


class _ClipGradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, limit: float) -> Tensor:
        context.limit = limit
        return values.view_as(values)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        return gradient.renorm(2, 0, context.limit), None


def clip_gradient(values: Tensor, limit: float) -> Tensor:
    """The same values, but going back, each episode's gradient is cut to this norm. A limit of 0 is none."""
    return _ClipGradient.apply(values, limit) if limit else values


class Recurrence(NamedTuple):
    """A controller and its memory in plain torch."""

    step: Callable[[Any, State, Tensor, float], State]
    features: Callable[[State], Tensor]  # what the output layer sees
    weights: Any
    temperature: float


def masked_step(model: Recurrence, state: State, rows: Tensor, running: Tensor | None) -> State:
    """Sequences that are not `running` keep their state, so padding adds no planning."""
    new = model.step(model.weights, state, rows, model.temperature)
    if running is None:
        return new

    def choose(after: Tensor, before: Tensor) -> Tensor:
        return torch.where(running.view(-1, *[1] * (after.ndim - 1)), after, before)

    memory = MemoryState(*map(choose, new.memory, state.memory))
    return State(choose(new.hidden, state.hidden), choose(new.lstm_cell, state.lstm_cell), memory)


@functools.cache
def _compiled_step(on_cuda: bool) -> Callable[..., State]:
    """Each model, temperature and grad mode compiles anew, so torch's limit of 8 versions is far too low."""
    options: dict[str, Any] = {"recompile_limit": _MOST_VERSIONS}  # torch's type stubs lack it
    return torch.compile(masked_step, mode="reduce-overhead" if on_cuda else None, **options)


class PlainUnroll:
    """Lengths and phases stay on the host, so nothing here waits for the device."""

    def __init__(self, model: Recurrence, state: State, compiled: bool) -> None:
        self.model, self.state, self.compiled = model, state, compiled
        self.step = _compiled_step(state.hidden.is_cuda) if compiled else masked_step
        if compiled:  # every step must look alike, the first included, or it is compiled again
            torch.compiler.cudagraph_mark_step_begin()
            for tensor in state.hidden, state.lstm_cell, *state.memory:
                tensor.requires_grad_(torch.is_grad_enabled())

    def advance(self, rows: np.ndarray, tokens: Tokens) -> Tensor:
        duration, unmasked = rows.shape[1], 0 if self.compiled else tokens.lengths.min()
        inputs, running = (to_device(x.swapaxes(0, 1), self.state.hidden) for x in (rows, tokens.real))

        wanted = tokens.answering.any(0) | (np.arange(duration) == duration - 1)  # the last, so that there is one

        def run(state: State, times: range) -> tuple[State, list[Tensor]]:
            features = []
            for t in times:
                state = self.step(self.model, state, inputs[t], None if t < unmasked else running[t])
                features += [self.model.features(state)] if wanted[t] else []
            return state, features

        recompute = duration > _LONG and torch.is_grad_enabled()
        kept = []
        for first in range(0, duration, _SEGMENT):
            arguments = self.state, range(first, min(first + _SEGMENT, duration))
            self.state, features = checkpoint(run, *arguments, use_reentrant=False) if recompute else run(*arguments)
            kept += features
        answers = to_device(np.flatnonzero(tokens.answering[:, wanted]), inputs)
        return torch.stack(kept, 1).flatten(0, 1).index_select(0, answers)

    def fork(self) -> Self:
        return copy.copy(self)  # steps replace the state and never change it

    def weightings(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.state.memory.usage, self.state.memory.write_weights, self.state.memory.read_weights
