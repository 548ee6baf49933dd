"""The DNC's kernels behind the `Unroll` interface."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from dnc_src.models.architecture import Architecture
from dnc_src.tasks.tokens import Tokens

from . import kernels
from .buffers import borrow, borrow_zeros, round_up
from .driver import GROUP_SIZES, Driver
from .packing import Weights, as_weights, to_panels, without_padding
from .tape import Carried, Shape, empty_tape
from .tiles import PANEL


class FusedUnroll(Driver):
    def __init__(
        self,
        padded: tuple[Tensor, Tensor, Tensor],
        sizes: Architecture,
        step_clip: float,
        batch: int,
        cells: int,
        temperature: float,
        steps: np.ndarray | None,
        first_state: Sequence[Tensor] = (),  # what else a subclass gives gradients for
    ) -> None:
        inputs, self.gates, self.interface = padded
        packed = inputs, to_panels(self.gates), to_panels(self.interface)
        super().__init__([*packed, *first_state], batch, steps)
        self.weights, self.sizes = as_weights(*packed), sizes
        units, features = round_up(sizes.units), len(self.gates)
        self.shape = Shape((0,) * sizes.heads, units, cells, float(temperature), self.row_mask, step_clip)
        columns = 4 * units, len(self.weights.interface) * PANEL, units, features, features
        # An odd number of cache lines per row spreads a column over the cache's sets.
        row_shapes: list[tuple[int, ...]] = [(round_up(size, 32) + 16,) for size in columns]
        self.tape = empty_tape(self.shape, row_shapes, round_up(sizes.width), True, self.capacity)
        self.output_shape = (features,)
        self.tie_to_autograd([*packed, *first_state])

    def advance(self, rows: np.ndarray, tokens: Tokens) -> Tensor:
        return without_padding(super().advance(rows, tokens), self.sizes)

    def forward(
        self, groups: list[np.ndarray], steps: np.ndarray, lengths: np.ndarray, outputs: np.ndarray, first_output: int
    ) -> None:
        products = GROUP_SIZES[1] + 3, self.weights.inputs.shape[1]
        space = np.empty((2, GROUP_SIZES[1]), np.int64), *borrow(products, self.scratch_shape())
        for group in groups:
            kernels.forward(self.shape, self.weights, self.tape, group, steps, lengths, outputs, first_output, *space)

    def backward(self, d_outputs: np.ndarray) -> Callable[[list[np.ndarray]], Weights]:
        gates, interface = self.gates.detach(), self.interface.detach()
        transposed = as_weights(torch.empty(0, 0), to_panels(gates.T), to_panels(interface.T))

        def work(groups: list[np.ndarray]) -> Weights:
            tape, size = self.tape, len(groups[0])
            d_weights = Weights(*borrow_zeros(*(array.shape for array in self.weights)))
            features = size + 3, round_up(len(gates), PANEL)
            per_sequence = [
                (size, *array.shape[1:]) for array in (tape.lstm_cell, tape.sheets, tape.memory, tape.links)
            ]
            carried = Carried(*borrow(features, features, *per_sequence))
            space = np.empty(size, np.int64), *borrow_zeros(tape.interface.shape[1:], self.scratch_shape())
            for group in groups:
                self.start_group(carried, group)
                kernels.backward(self.shape, transposed, d_weights, tape, group, d_outputs, carried, *space)
                self.end_group(carried, group)
            return d_weights

        return work

    def start_group(self, carried: Carried, group: np.ndarray) -> None:
        """Set the gradients of the sequences' last states."""
        for array in carried.lstm_cell, carried.sheets, carried.memory, carried.links:
            array.fill(0)

    def end_group(self, carried: Carried, group: np.ndarray) -> None:
        """`carried` now holds those of their first states."""
