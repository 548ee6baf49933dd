"""The kernels behind the `Unroll` interface: padding, tapes, threads and the tie to autograd."""

import copy
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..tokens import Tokens
from ..unroll import Controller
from . import kernels
from .addressing import READ, USAGE, WEAR_LIMIT, WRITE
from .buffers import borrow, borrow_zeros, round_up
from .kernels import Carried, Shape, Tape, Weights
from .tiles import LANES, PANEL

T = TypeVar("T")

# A group of sequences goes through all its steps before the next starts, so that its state stays in cache.
_CACHE_BYTES = 8 << 20
_GROUP_SIZES = 4, 16


def _pad_blocks(matrix: Tensor, dim: int, sizes: list[int]) -> Tensor:
    """Pad each block along `dim` to whole vectors. Zero weights keep the added units and entries at zero."""
    blocks = matrix.split(sizes, dim)
    if all(size % LANES == 0 for size in sizes[:-1]):
        blocks = (matrix,)
    return torch.cat([F.pad(block, (0, 0) * (1 - dim) + (0, -block.shape[dim] % LANES)) for block in blocks], dim)


def _to_panels(matrix: Tensor) -> Tensor:
    return F.pad(matrix, (0, -matrix.shape[1] % PANEL)).unflatten(1, (-1, PANEL)).transpose(0, 1)


def _aligned(*tensors: Tensor) -> Weights:
    arrays = borrow(*(tuple(tensor.shape) for tensor in tensors))
    for array, tensor in zip(arrays, tensors, strict=True):
        torch.from_numpy(array).copy_(tensor.detach())
    return Weights(*arrays)


class FusedUnroll:
    def __init__(
        self, weights: Controller, batch: int, cells: int, temperature: float, steps: np.ndarray | None
    ) -> None:
        units, heads, width = weights.units, weights.heads, weights.width
        features, gates = [units] + [width] * heads, [units] * 4
        interface = [width] * (heads + 3) + [5 * heads + 3]
        self.gates = _pad_blocks(_pad_blocks(weights.gates, 0, features), 1, gates)
        self.interface = _pad_blocks(_pad_blocks(weights.interface, 0, features), 1, interface)
        inputs = F.pad(_pad_blocks(weights.inputs, 1, gates + interface), (0, -self.interface.shape[1] % PANEL))
        packed = inputs, _to_panels(self.gates), _to_panels(self.interface)
        self.weights = _aligned(*packed)
        self.real_features = _pad_blocks(torch.ones(1, sum(features)), 1, features)[0].nonzero()[:, 0]

        self.recording = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in packed)
        if self.recording and steps is None:
            raise ValueError("gradients need `steps`; without them, start under torch.no_grad()")
        self.shape = Shape((0,) * heads, round_up(units), cells, float(temperature), -1 if self.recording else 1)
        self.capacity = np.broadcast_to(steps if self.recording and steps is not None else 1, batch).astype(np.int64)
        self.tape = self._empty_tape(round_up(width))
        self.output_count = np.zeros((), np.int64)  # an array, so that the copy below sees it grow
        self.output_gradients: dict[int, Tensor] = {}
        # The graph gets a shallow copy without `tie`: a reference cycle would hold on to the tape.
        self.tie = _Rewind.apply(copy.copy(self), *packed) if self.recording else None

    def _empty_tape(self, width: int) -> Tape:
        batch, heads, units, cells = (
            len(self.capacity),
            len(self.shape.head_tuple),
            self.shape.units,
            round_up(self.shape.cells),
        )
        first_row = np.concatenate([[0], np.cumsum(self.capacity + 1)])
        most_saves = (self.capacity / WEAR_LIMIT * 1.01 + 1).astype(np.int64) * self.recording
        log_start = np.concatenate([[0], np.cumsum(most_saves)])
        rows, features, link_rows = int(first_row[-1]), len(self.gates), round_up(self.shape.cells, 4)
        # An odd number of cache lines per row spreads a column over the cache's sets.
        columns = 4 * units, len(self.weights.interface) * PANEL, units, features, features
        *per_step, memory, links, log = borrow(
            *((rows, round_up(size, 32) + 16) for size in columns),
            (rows, READ + 2 * heads, cells),
            (batch, width, cells),
            (batch, link_rows, cells),
            (int(log_start[-1]), 2 * link_rows + width),
        )
        for array in per_step:
            array[first_row[:-1]] = 0
        memory.fill(0)
        links.fill(0)
        steps, time, logged = np.empty((rows, 4), np.int64), np.zeros(batch, np.int64), np.zeros(batch, np.int64)
        return Tape._make([steps, *per_step, first_row[:-1], time, memory, links, log, log_start, logged])

    def _over_threads(self, lengths: np.ndarray, work: Callable[[list[np.ndarray]], T]) -> list[T]:
        """Deal the sequences to torch's number of threads, and call `work` with each thread's groups."""
        order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        threads = max(1, min(torch.get_num_threads(), len(order)))
        state_bytes = 2 * (self.tape.memory[0].nbytes + self.tape.links[0].nbytes)
        size = int(np.clip(_CACHE_BYTES // state_bytes // 4 * 4, *_GROUP_SIZES))

        def run(share: np.ndarray) -> T:
            was_flushing = sys.float_info.min / 2 == 0
            torch.set_flush_denormal(True)  # weights decay through the subnormal range, which is slow
            try:
                return work([share[i : i + size].copy() for i in range(0, len(share), size)])
            finally:
                torch.set_flush_denormal(was_flushing)

        if threads == 1:
            return [run(order)]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(run, [order[i::threads] for i in range(threads)]))

    def _scratch_shape(self) -> tuple[int, int]:
        return 3 + 3 * len(self.shape.head_tuple), self.tape.memory.shape[2]

    def advance(self, rows: np.ndarray, tokens: Tokens) -> Tensor:
        lengths = tokens.lengths.astype(np.int64)
        if (
            lengths.shape != self.capacity.shape
            or len(rows) != len(lengths)
            or not 0 <= lengths.min() <= lengths.max() <= rows.shape[1]
        ):
            raise ValueError(f"expected {len(self.capacity)} sequences, none longer than its tokens")
        if self.recording and (self.tape.time + lengths > self.capacity).any():
            raise ValueError("a sequence ran past the `steps` that it was started with")
        answering, first = tokens.answering, int(self.output_count)
        count = np.count_nonzero(answering)
        steps = np.full((*answering.shape, 4), -1, np.int64)
        steps[..., :3] = rows
        steps[answering, kernels.OUTPUT] = np.arange(first, first + count)
        self.output_count += count
        outputs = np.empty((count, len(self.gates)), np.float32)

        def work(groups: list[np.ndarray]) -> None:
            row_numbers = np.empty((2, _GROUP_SIZES[1]), np.int64)
            products, scratch = borrow((_GROUP_SIZES[1] + 3, self.weights.inputs.shape[1]), self._scratch_shape())
            for group in groups:
                kernels.forward(
                    self.shape,
                    self.weights,
                    self.tape,
                    group,
                    steps,
                    lengths,
                    outputs,
                    first,
                    row_numbers,
                    products,
                    scratch,
                )

        self._over_threads(lengths, work)
        features = torch.from_numpy(outputs)
        if self.recording:
            features = _Outputs.apply(self.tie, features, self.output_gradients, first)
        return features if len(self.real_features) == len(self.gates) else features[:, self.real_features]

    def rewind(self) -> tuple[Tensor, ...]:
        """The weights' gradients, from those of all outputs so far. This uses up the tape."""
        gates, interface = self.gates.detach(), self.interface.detach()
        transposed = _aligned(torch.empty(0, 0), _to_panels(gates.T), _to_panels(interface.T))
        d_outputs = np.zeros((int(self.output_count), len(gates)), np.float32)
        for first, gradient in self.output_gradients.items():
            d_outputs[first : first + len(gradient)] = gradient.numpy()

        def work(groups: list[np.ndarray]) -> Weights:
            tape, size = self.tape, len(groups[0])
            d_weights = Weights(*borrow_zeros(*(array.shape for array in self.weights)))
            features = size + 3, round_up(len(gates), PANEL)
            per_sequence = [
                (size, *array.shape[1:]) for array in (tape.lstm_cell, tape.sheets, tape.memory, tape.links)
            ]
            for group in groups:
                *carried, d_interface, scratch = borrow_zeros(
                    features, features, *per_sequence, tape.interface.shape[1:], self._scratch_shape()
                )
                kernels.backward(
                    self.shape,
                    transposed,
                    d_weights,
                    tape,
                    group,
                    d_outputs,
                    Carried(*carried),
                    np.empty_like(group),
                    d_interface,
                    scratch,
                )
                del carried, d_interface, scratch  # so that the next group gets the same block
            return d_weights

        per_thread = self._over_threads(self.tape.time, work)
        self.capacity[:] = 0
        return tuple(torch.from_numpy(sum(parts)) for parts in zip(*per_thread, strict=True))

    def fork(self) -> Self:
        if self.recording:
            raise RuntimeError("fork needs a state that was started under torch.no_grad()")
        twin = copy.copy(self)
        twin.output_count = self.output_count.copy()
        floats = {name: array for name, array in self.tape._asdict().items() if array.dtype == np.float32}
        copies = dict(zip(floats, borrow(*(array.shape for array in floats.values())), strict=True))
        for name, array in floats.items():
            copies[name][...] = array
        twin.tape = self.tape._replace(time=self.tape.time.copy(), steps=self.tape.steps.copy(), **copies)
        return twin

    def weightings(self) -> tuple[Tensor, Tensor, Tensor]:
        latest = self.tape.first_row + (self.tape.time & self.shape.row_mask)
        sheets = torch.from_numpy(self.tape.sheets[latest, :, : self.shape.cells])
        return sheets[:, USAGE], sheets[:, WRITE], sheets[:, READ : READ + len(self.shape.head_tuple)]


class _Outputs(torch.autograd.Function):
    """Collects the gradient of one call's outputs. Autograd reaches `_Rewind` after all of these."""

    @staticmethod
    def forward(context: Any, tie: Tensor, features: Tensor, gradients: dict[int, Tensor], first: int) -> Tensor:
        context.gradients, context.first = gradients, first
        return features.view_as(features)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        context.gradients[context.first] = gradient.detach()
        return torch.zeros(()), None, None, None


class _Rewind(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, unroll: FusedUnroll, *weights: Tensor) -> Tensor:
        context.unroll = unroll
        return torch.zeros(())

    @staticmethod
    def backward(context: Any, _: Tensor) -> Any:
        unroll, context.unroll = context.unroll, None  # a loss that is kept must not keep the tape
        if unroll is None:
            raise RuntimeError("the fused path can run backward only once")
        return None, *unroll.rewind()
