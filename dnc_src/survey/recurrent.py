"""What the survey's recurrent models share: the input and output layers, and an unroll that runs no padding."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dnc_src.errors import InputError
from dnc_src.models.architecture import Architecture, check_memory_settings
from dnc_src.models.devices import to_device
from dnc_src.models.processor import Processor
from dnc_src.tasks.tokens import NUMBERS, PHASES, Tokens

State = tuple[Tensor, ...]  # each with the batch first
_NUMBER_GAIN = 2.0


@dataclass
class Episodes:
    state: State
    prompt: Tokens | None = None  # for models that look back at it


def unroll(
    step: Callable[..., State],
    read_out: Callable[..., Tensor],
    state: State,
    inputs: Tensor,  # (batch, time, width)
    lengths: np.ndarray,
    wanted: np.ndarray,  # (batch, time)
) -> tuple[State, Tensor]:
    """The final state, and what is read out at the wanted steps, one sequence's after another's.

    Sequences run longest first, so that those still running are always the top of the batch.
    """

    def taken(parts: State, rows: np.ndarray) -> State:
        return parts if (np.diff(rows) > 0).all() else tuple(x.index_select(0, to_device(rows, x)) for x in parts)

    order = np.argsort(-lengths, kind="stable")
    inputs, *parts = taken((inputs, *state), order)
    state, finished, outputs, places = tuple(parts), [], [], []
    for t, now in enumerate(inputs[:, : lengths.max()].unbind(1)):
        if (running := np.count_nonzero(lengths > t)) < len(state[0]):
            state, ended = zip(*(x.split([running, len(x) - running]) for x in state), strict=True)
            finished.append(ended)
        state = step(now[:running], *state)
        if len(rows := np.flatnonzero(wanted[order[:running], t])):
            output = read_out(*state)
            outputs.append(output if len(rows) == running else output[to_device(rows, output)])
            places.append(order[rows] * wanted.shape[1] + t)
    if finished:
        state = tuple(map(torch.cat, zip(state, *reversed(finished), strict=True)))
    (read,) = taken((torch.cat(outputs),), np.concatenate(places).argsort()) if outputs else (inputs.new_empty(0),)
    return taken(state, order.argsort()), read


class Recurrent(Processor):
    """A subclass gives its first state, its step, and the features that the output layer sees."""

    any_cells = False  # whether the weights serve a memory of any size

    def __init__(self, architecture: Architecture, features: int) -> None:
        super().__init__(architecture)
        self.classes = architecture.labels + 1
        self.rows = nn.Parameter(torch.randn(2 * self.classes + len(PHASES), architecture.width) * 0.5)
        self.from_numbers = nn.Parameter(torch.randn(NUMBERS, architecture.width) * 0.5)
        if features:
            self.output = nn.Linear(features, 2 * self.classes)

    @abstractmethod
    def first_state(self, cells: int) -> State:
        """Of one episode, without the batch's axis."""

    step: Callable[..., State]  # from an input and the parts of a state

    def features(self, *state: Tensor) -> Tensor:
        return state[0].flatten(1)

    def logits(self, *state: Tensor) -> Tensor:
        return self.output(self.features(*state))

    def zeros(self, *shape: int) -> Tensor:
        return self.rows.new_zeros(shape)

    def embed(self, tokens: Tokens) -> Tensor:
        rows = to_device(tokens.values + np.array([0, self.classes, 2 * self.classes]), self.rows)
        inputs = F.embedding_bag(rows.flatten(0, 1), self.rows, mode="sum").unflatten(0, rows.shape[:2])
        if tokens.numbers is None:
            return inputs
        return inputs + to_device(tokens.numbers, inputs).to(inputs) @ self.from_numbers * _NUMBER_GAIN

    def start(
        self, batch: int, steps: np.ndarray | None = None, cells: int | None = None, temperature: float = 1.0
    ) -> Episodes:
        cells = self.architecture.cells if cells is None else cells
        check_memory_settings(cells, temperature)
        if temperature != 1 or not (self.any_cells or cells == self.architecture.cells):
            raise InputError("this processor has no temperature" + " and no cells" * (not self.any_cells) + " to set")
        return Episodes(tuple(x.expand(batch, *x.shape) for x in self.first_state(cells)))

    def inputs(self, state: Episodes, tokens: Tokens) -> Tensor:
        """What `step` is given."""
        return self.embed(tokens)

    def advance(self, state: Episodes, tokens: Tokens) -> Tensor:
        inputs = self.inputs(state, tokens)
        state.state, logits = unroll(self.step, self.logits, state.state, inputs, tokens.lengths, tokens.answering)
        return logits.view(-1, 2, self.classes)

    def fork(self, state: Episodes) -> Any:
        return replace(state)  # steps replace the state and never change it


def lstm_cell(inputs: int, architecture: Architecture) -> nn.LSTMCell:
    cell = nn.LSTMCell(inputs, architecture.units)
    nn.init.constant_(cell.bias_hh.chunk(4)[1], architecture.forget_bias)
    return cell
