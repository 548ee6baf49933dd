"""The DNC's step in plain torch, and its unroll over a batch of sequences on any device."""

import copy
import functools
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from .interface import activate, split_interface
from .memory import MemoryState, memory_step
from .tokens import Tokens

# Autograd keeps several link matrices a step. Longer sequences than this are recomputed a segment at a time.
_LONG, _SEGMENT = 256, 64


def to_device(array: np.ndarray, like: Tensor) -> Tensor:
    """Without waiting for the device's queue."""
    return torch.from_numpy(np.ascontiguousarray(array)).to(like.device, non_blocking=True)


class Controller(NamedTuple):
    """The weights of the recurrent part. `features` are the LSTM's output and the reads."""

    inputs: Tensor  # (input rows, 4 * units + interface): a token's term is the sum of three rows
    gates: Tensor  # (features, 4 * units)
    interface: Tensor  # (features, interface)
    units: int
    heads: int
    width: int
    step_clip: float = 0.0  # see `clip_gradient`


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


def dnc_step(weights: Controller, state: State, rows: Tensor, temperature: float) -> State:
    from_input = F.embedding(rows, weights.inputs).sum(1)
    reads = state.memory.reads.flatten(1)  # the previous step's

    gates = from_input[:, : 4 * weights.units] + torch.cat([state.hidden, reads], 1) @ weights.gates
    forget, admit, emit, candidate = clip_gradient(gates, weights.step_clip).chunk(4, 1)
    lstm_cell = forget.sigmoid() * state.lstm_cell + admit.sigmoid() * candidate.tanh()
    hidden = emit.sigmoid() * lstm_cell.tanh()

    raw = from_input[:, 4 * weights.units :] + torch.cat([hidden, reads], 1) @ weights.interface
    ask = activate(split_interface(clip_gradient(raw, weights.step_clip), weights.heads, weights.width))
    return State(hidden, lstm_cell, memory_step(state.memory, ask, temperature))


def dnc_features(state: State) -> Tensor:
    return torch.cat([state.hidden, state.memory.reads.flatten(1)], 1)


class Recurrence(NamedTuple):
    """A controller and its memory in plain torch."""

    step: Callable[[Any, State, Tensor, float], State]
    features: Callable[[State], Tensor]  # what the output layer sees
    weights: Any
    temperature: float


def _masked_step(model: Recurrence, state: State, rows: Tensor, running: Tensor | None) -> State:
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
    return torch.compile(_masked_step, mode="reduce-overhead" if on_cuda else None, fullgraph=True)


class PlainUnroll:
    """Lengths and phases stay on the host, so nothing here waits for the device."""

    def __init__(self, model: Recurrence, state: State, compiled: bool) -> None:
        self.model, self.state, self.compiled = model, state, compiled
        self.step = _compiled_step(state.hidden.is_cuda) if compiled else _masked_step
        if compiled:  # every step must look alike, the first included, or it is compiled again
            torch.compiler.cudagraph_mark_step_begin()
            for tensor in state.hidden, state.lstm_cell, *state.memory:
                tensor.requires_grad_(torch.is_grad_enabled())

    def advance(self, rows: np.ndarray, tokens: Tokens) -> Tensor:
        duration, unmasked = rows.shape[1], 0 if self.compiled else tokens.lengths.min()
        inputs, running = (to_device(x.swapaxes(0, 1), self.state.hidden) for x in (rows, tokens.real))

        def run(state: State, times: range) -> tuple[State, Tensor]:
            features = []
            for t in times:
                state = self.step(self.model, state, inputs[t], None if t < unmasked else running[t])
                features.append(self.model.features(state))
            return state, torch.stack(features, 1)

        recompute = duration > _LONG and torch.is_grad_enabled()
        segments = []
        for first in range(0, duration, _SEGMENT):
            arguments = self.state, range(first, min(first + _SEGMENT, duration))
            self.state, features = checkpoint(run, *arguments, use_reentrant=False) if recompute else run(*arguments)
            segments.append(features)
        return torch.cat(segments, 1).flatten(0, 1).index_select(0, to_device(np.flatnonzero(tokens.answering), inputs))

    def fork(self) -> Self:
        return copy.copy(self)  # steps replace the state and never change it

    def weightings(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.state.memory.usage, self.state.memory.write_weights, self.state.memory.read_weights
