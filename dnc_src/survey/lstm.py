"""The LSTM (Hochreiter and Schmidhuber 1997), with no other memory."""

from torch import Tensor

from dnc_src.models.architecture import Architecture

from .recurrent import Recurrent, State, lstm_cell


class LSTM(Recurrent):
    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture, architecture.units)
        self.cell = lstm_cell(architecture.width, architecture)

    def first_state(self, cells: int) -> State:
        return self.zeros(self.architecture.units), self.zeros(self.architecture.units)

    def step(self, x: Tensor, hidden: Tensor, cell: Tensor) -> State:
        return self.cell(x, (hidden, cell))
