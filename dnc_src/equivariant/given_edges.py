"""A description that goes straight into memory, an edge to a cell. The controller first steps at the query.

An episode then costs its planning steps alone, and all the work on a graph falls within its budget.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dnc_src.models.devices import to_device
from dnc_src.models.fused.addressing import SQUARED_NORM, USAGE, WRITE
from dnc_src.models.fused.slots import SPLIT_OFF
from dnc_src.models.tied.step import NOISE, NOISE_PERIOD
from dnc_src.models.tied.unrolls import Fused, Plain
from dnc_src.tasks.tokens import DESCRIBE, Tokens

_UNIT_OFFSET = 257  # between the places in `NOISE` of one node's marks


class _Writes(NamedTuple):
    """Each has a row for each end of each edge."""

    episode: np.ndarray
    cell: np.ndarray
    entry: np.ndarray  # of the cell: its label, counted from 0
    latest: np.ndarray  # whether it is the episode's last edge so far


class _GivenEdges(ABC):
    """Half of a node's LSTM starts with random marks, which are the values that then diffuse.

    They follow from where the node was last named, so they do not depend on its label.
    """

    described: np.ndarray | int = 0  # edges of each episode
    stepped: np.ndarray | bool = False  # whether its controller has run; later edges are then shown to that

    @abstractmethod
    def sizes(self) -> tuple[int, int, int]:
        """Of the memory and the LSTM: cells, labels and units."""

    @abstractmethod
    def store(self, writes: _Writes, marks: np.ndarray) -> None:
        """`marks` is (batch, units, labels), and zero where the LSTM stays as it is."""

    def advance(self, rows: np.ndarray, tokens: Tokens) -> Tensor:
        describing = tokens.real & (tokens.values[..., 2] == DESCRIBE) & ~np.reshape(self.stepped, (-1, 1))
        given = np.logical_and.accumulate(describing, 1)
        lengths = tokens.lengths - (counts := given.sum(1))
        self.stepped = self.stepped | (lengths > 0)
        if counts.any():
            self._describe(tokens.values[..., :2] * given[..., None], counts)
            later = np.minimum(counts[:, None] + np.arange(max(1, lengths.max())), given.shape[1] - 1)[..., None]
            rows, values = (np.take_along_axis(each, later, 1) for each in (rows, tokens.values))
            tokens = Tokens(values, lengths)
        return super().advance(rows, tokens)  # type: ignore[misc]

    def _describe(self, edges: np.ndarray, counts: np.ndarray) -> None:
        """One cell stays empty, as the reference for reads. Edges that find no room are lost."""
        (cells, labels, units), earlier = self.sizes(), np.broadcast_to(self.described, len(counts))
        episode, time, end = np.nonzero(edges * (earlier[:, None] + np.arange(edges.shape[1]) < cells - 1)[..., None])
        cell, entry = earlier[episode] + time, edges[episode, time, end] - 1
        self.described = np.minimum(earlier + counts, cells - 1)
        places = np.full((len(counts), 1, labels), -1)
        np.maximum.at(places, (episode, 0, entry), 2 * cell + end)
        unit = np.arange(units)[:, None]
        marks = NOISE[(places + _UNIT_OFFSET * unit) % NOISE_PERIOD] * ((places >= 0) & (unit < units // 2))
        self.store(_Writes(episode, cell, entry, cell == self.described[episode] - 1), marks)


class GivenPlain(_GivenEdges, Plain):
    def sizes(self) -> tuple[int, int, int]:
        return self.state.memory.memory.shape[1], self.state.memory.memory.shape[2], self.state.lstm_cell.shape[1]

    def store(self, writes: _Writes, marks: np.ndarray) -> None:
        memory, like = self.state.memory, self.state.hidden
        episode, cell, entry, latest = (to_device(each, like) for each in writes)
        one, new = like.new_ones(()), to_device(marks, like).to(like)
        memory = memory._replace(
            memory=memory.memory.index_put((episode, cell, entry), one),
            usage=memory.usage.index_put((episode, cell), one),
            write_weights=(0 * memory.write_weights).index_put((episode, cell), latest.to(like)),
        )
        self.state = self.state._replace(memory=memory, lstm_cell=torch.where(new != 0, new, self.state.lstm_cell))


class GivenFused(_GivenEdges, Fused):
    def sizes(self) -> tuple[int, int, int]:
        return self.shape.cells, self.tape.memory.shape[1], self.shape.units

    def store(self, writes: _Writes, marks: np.ndarray) -> None:
        tape, rows, slot = self.tape, self.latest_rows, writes.cell + 1
        tape.memory[writes.episode, writes.entry, slot] = 1
        tape.sheets[rows, SPLIT_OFF, 0], tape.sheets[rows, WRITE] = self.described, 0
        for field, value in (USAGE, 1), (WRITE, writes.latest):
            tape.sheets[rows[writes.episode], field, slot] = value
        tape.sheets[rows, SQUARED_NORM] = tape.memory.sum(1)
        tape.lstm_cell[rows] = np.where(marks != 0, marks, tape.lstm_cell[rows])
