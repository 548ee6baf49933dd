"""The DNC's kernels from any state, with the gradients of the first state and through the last."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dnc_src.models.architecture import Architecture
from dnc_src.models.memory import MemoryState
from dnc_src.models.unroll import State

from .addressing import PRECEDENCE, READ, SQUARED_NORM, USAGE, WRITE
from .packing import without_padding
from .slots import SPLIT_OFF
from .tape import Carried
from .unroll import FusedUnroll


class Kept(NamedTuple):
    """The parts of a state that are not among a step's features."""

    lstm_cell: Tensor
    memory: Tensor
    usage: Tensor
    links: Tensor
    precedence: Tensor
    write_weights: Tensor
    read_weights: Tensor


_CELL_AXES = (), (1,), (1,), (1, 2), (1,), (1,), (2,)  # of each part


def _views(
    sizes: Architecture, lstm_cell: np.ndarray, sheets: np.ndarray, memory: np.ndarray, links: np.ndarray
) -> Kept:
    """Of arrays in the kernels' layout."""
    rows, cells = torch.from_numpy(sheets)[..., : sizes.cells], slice(sizes.cells)
    return Kept(
        lstm_cell=torch.from_numpy(lstm_cell)[:, : sizes.units],
        memory=torch.from_numpy(memory)[:, : sizes.width, cells].mT,
        usage=rows[:, USAGE],
        links=torch.from_numpy(links)[:, cells, cells],
        precedence=rows[:, PRECEDENCE],
        write_weights=rows[:, WRITE],
        read_weights=rows[:, READ : READ + sizes.heads],
    )


class CarryingUnroll(FusedUnroll):
    """For one call of `advance`. In a first state that is given, every cell may differ, so each has its own slot."""

    def __init__(
        self, padded: tuple[Tensor, Tensor, Tensor], sizes: Architecture, lengths: np.ndarray, first: State | None
    ) -> None:
        self.sizes, self.gradients, parts = sizes, dict[int, Tensor](), []  # of the last state, by field
        if first:
            parts.append(torch.cat([first.hidden, first.memory.reads.flatten(1)], 1))
            for part, axes in zip((first.lstm_cell, *first.memory[:-1]), _CELL_AXES, strict=True):
                parts.append(part.roll([1] * len(axes), axes) if axes else part)  # the last cell goes into slot 0
        self.first_gradients = [torch.zeros_like(each) if each.requires_grad else None for each in parts]
        super().__init__(padded, sizes, 0.0, len(lengths), sizes.cells, 1.0, lengths, parts)
        if parts:
            self._start_from(*(part.detach() for part in parts))

    def _start_from(self, features: Tensor, *kept: Tensor) -> None:
        tape, rows = self.tape, self.tape.first_row
        lstm_cell, sheets = tape.lstm_cell[rows], tape.sheets[rows]
        for view, values in zip(_views(self.sizes, lstm_cell, sheets, tape.memory, tape.links), kept, strict=True):
            view.copy_(values)
        sheets[:, SQUARED_NORM], sheets[:, SPLIT_OFF] = np.square(tape.memory).sum(1), self.sizes.cells - 1
        tape.lstm_cell[rows], tape.sheets[rows] = lstm_cell, sheets
        columns = without_padding(torch.arange(len(self.gates))[None], self.sizes)
        tape.features[rows[:, None], columns.numpy()] = features.numpy()

    def last_state(self, features: Tensor) -> State:
        """Given each sequence's last features."""
        tape, rows, sizes = self.tape, self.latest_rows, self.sizes
        views = _views(sizes, tape.lstm_cell[rows], tape.sheets[rows], tape.memory, tape.links)
        kept = Kept._make(
            reduce(self.by_cell, axes, self.tied(view, self.gradients, field))
            for field, (view, axes) in enumerate(zip(views, _CELL_AXES, strict=True))
        )
        kept.links.diagonal(0, 1, 2).zero_()
        reads = features[:, sizes.units :].unflatten(1, (sizes.heads, sizes.width))
        return State(features[:, : sizes.units], kept.lstm_cell.clone(), MemoryState(*kept[1:], reads))

    def start_group(self, carried: Carried, group: np.ndarray) -> None:
        super().start_group(carried, group)
        views = _views(self.sizes, *carried[2:])
        for field, gradient in self.gradients.items():
            views[field][: len(group)] = gradient[group]

    def end_group(self, carried: Carried, group: np.ndarray) -> None:
        carried.features[:, self.shape.units :] += carried.interface_input[:, self.shape.units :]
        features = without_padding(torch.from_numpy(carried.features)[:, : len(self.gates)], self.sizes)
        found = features, *_views(self.sizes, *carried[2:])
        for gradient, values in zip(self.first_gradients, found, strict=False):  # none without a first state
            if gradient is not None:
                gradient[group] = values[: len(group)]

    def rewind(self) -> tuple[Tensor | None, ...]:
        return *super().rewind(), *self.first_gradients
