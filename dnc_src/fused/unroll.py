"""The kernels behind the `Unroll` interface: groups, threads and the tie to autograd."""

import copy
import functools
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

import numpy as np
import torch
from torch import Tensor

from ..tokens import Tokens
from ..unroll import Controller
from . import kernels
from .addressing import READ, USAGE, WRITE
from .buffers import borrow, borrow_zeros, round_up
from .packing import Weights, aligned, padded, real_features, to_panels
from .tape import OUTPUT, Carried, Shape, copy_tape, empty_tape
from .tiles import PANEL

T = TypeVar("T")

# A group of sequences goes through all its steps before the next starts, so that its state stays in cache.
_CACHE_BYTES = 8 << 20
_GROUP_SIZES = 4, 16


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count())


class FusedUnroll:
    def __init__(
        self, weights: Controller, batch: int, cells: int, temperature: float, steps: np.ndarray | None
    ) -> None:
        self.padded = padded(weights)
        packed = self.padded.inputs, to_panels(self.padded.gates), to_panels(self.padded.interface)
        self.weights, self.real_features = aligned(*packed), real_features(weights)
        self.recording = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in packed)
        if self.recording and steps is None:
            raise ValueError("gradients need `steps`; without them, start under torch.no_grad()")
        self.shape = Shape(
            (0,) * weights.heads, self.padded.units, cells, float(temperature), -1 if self.recording else 1
        )
        self.capacity = np.broadcast_to(steps if self.recording and steps is not None else 1, batch).astype(np.int64)
        self.tape = empty_tape(self.shape, self.weights, self.capacity)
        self.output_count = np.zeros((), np.int64)  # an array, so that the copy below sees it grow
        self.output_gradients: dict[int, Tensor] = {}
        # The graph gets a shallow copy without `tie`: a reference cycle would hold on to the tape.
        self.tie = _Rewind.apply(copy.copy(self), *packed) if self.recording else None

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

        others = [_pool(os.getpid()).submit(run, order[i::threads]) for i in range(1, threads)]
        return [run(order[::threads]), *(other.result() for other in others)]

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
        steps[answering, OUTPUT] = np.arange(first, first + count)
        self.output_count += count
        outputs = np.empty((count, len(self.padded.gates)), np.float32)

        def work(groups: list[np.ndarray]) -> None:
            products = _GROUP_SIZES[1] + 3, self.weights.inputs.shape[1]
            space = np.empty((2, _GROUP_SIZES[1]), np.int64), *borrow(products, self._scratch_shape())
            for group in groups:
                kernels.forward(self.shape, self.weights, self.tape, group, steps, lengths, outputs, first, *space)

        self._over_threads(lengths, work)
        features = torch.from_numpy(outputs)
        if self.recording:
            features = _Outputs.apply(self.tie, features, self.output_gradients, first)
        return features if len(self.real_features) == len(self.padded.gates) else features[:, self.real_features]

    def rewind(self) -> tuple[Tensor, ...]:
        """The weights' gradients, from those of all outputs so far. This uses up the tape."""
        gates, interface = self.padded.gates.detach(), self.padded.interface.detach()
        transposed = aligned(torch.empty(0, 0), to_panels(gates.T), to_panels(interface.T))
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
            carried = Carried(*borrow(features, features, *per_sequence))
            space = np.empty(size, np.int64), *borrow_zeros(tape.interface.shape[1:], self._scratch_shape())
            for group in groups:
                kernels.backward(self.shape, transposed, d_weights, tape, group, d_outputs, carried, *space)
            return d_weights

        per_thread = self._over_threads(self.tape.time, work)
        self.capacity[:] = 0
        return tuple(torch.from_numpy(sum(parts)) for parts in zip(*per_thread, strict=True))

    def fork(self) -> Self:
        if self.recording:
            raise RuntimeError("fork needs a state that was started under torch.no_grad()")
        twin = copy.copy(self)
        twin.output_count = self.output_count.copy()
        twin.tape = copy_tape(self.tape)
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
